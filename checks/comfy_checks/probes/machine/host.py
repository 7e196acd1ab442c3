"""The operating system, the reader's shell, and the variables that steer compilers."""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from ...core.quoting import Shell
from ...core.text import read_text
from ...evidence.machine import Host, System
from ..system import windows

# Nothing else of the environment enters a snapshot: the rest may hold secrets.
KEPT = re.compile(
    r"CUDA_(HOME|PATH|VISIBLE_DEVICES|DEVICE_ORDER)|CC|CXX|TRITON_(PTXAS[\w.-]*_PATH|OVERRIDE_ARCH)"
    r"|TORCH_CUDA_ARCH_LIST|PYTORCH_(CUDA_)?ALLOC_CONF"
)
_PCI_VENDORS = {"10de": "nvidia", "1002": "amd", "8086": "intel"}
_SHELLS: dict[str, Shell] = {
    "cmd.exe": "cmd",
    "powershell.exe": "powershell",
    "pwsh.exe": "powershell",
    "bash.exe": "posix",
}


def this_system() -> System:
    return "windows" if os.name == "nt" else "macos" if sys.platform == "darwin" else "linux"


def probe_host(env: Mapping[str, str]) -> Host:
    system = this_system()
    return Host(
        system=system,
        shell=current_shell(),
        wine=windows.is_wine(),
        wsl=sys.platform == "linux"
        and os.uname().release.endswith(("-Microsoft", "microsoft-standard-WSL2")),
        code_page=windows.code_page(),
        adapters=_adapters(),
        env={name: value for name, value in sorted(env.items()) if KEPT.fullmatch(name) and value},
    )


def own_command() -> list[str]:
    """Give the command that starts this program again, from any folder."""
    if archive := getattr(__spec__.loader, "archive", None):
        return [sys.executable, "-s", str(Path(archive).absolute())]
    on_path = shutil.which("comfy-checks")
    # A nox session's PATH is gone when the reader types the next command.
    if on_path and "NOX_CURRENT_SESSION" not in os.environ:
        return ["comfy-checks"]
    return [sys.executable, "-m", "comfy_checks"]


def current_shell() -> Shell:
    """Find the reader's shell. On Windows that is the nearest one among this process's ancestors."""
    if os.name != "nt":
        return "posix"
    running = windows.processes()
    pid = os.getpid()
    while pid in running:
        pid, name = running.pop(pid)
        if name.lower() in _SHELLS:
            return _SHELLS[name.lower()]
    return "cmd"


def _adapters() -> list[str]:
    if os.name == "nt":
        ids = re.findall(r"ven_(\w{4})", " ".join(windows.display_adapter_ids()).lower())
    else:
        ids = [
            (read_text(device / "vendor") or "").strip().removeprefix("0x")
            for device in Path("/sys/bus/pci/devices").glob("*")
            if (read_text(device / "class") or "").startswith("0x03")
        ]
    return sorted({_PCI_VENDORS[vendor] for vendor in ids if vendor in _PCI_VENDORS})
