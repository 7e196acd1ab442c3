"""One command for each kind of install and shell, quoted by the doctor's own code."""

from __future__ import annotations

from collections.abc import Sequence

from comfy_checks.core import quoting
from comfy_checks.core.i18n import N_, _
from comfy_checks.core.quoting import Shell

from .markup import fence, tabs

_PORTABLE = N_("In the folder that holds `python_embeded`:")
SETUPS: list[tuple[str, str, Shell, list[str]]] = [
    (N_("Portable, cmd"), _PORTABLE, "cmd", [r"python_embeded\python.exe", "-s"]),
    (N_("Portable, PowerShell"), _PORTABLE, "powershell", [r"python_embeded\python.exe", "-s"]),
    (N_("Desktop"), N_("In the folder that holds `.venv`:"), "powershell", [r".venv\Scripts\python.exe"]),
    (
        N_("aki pack"),
        N_("In the pack's folder. Some packs have `.ext` in place of `python`:"),
        "cmd",
        [r"python\python.exe"],
    ),
    (N_("venv or conda, bash"), N_("With ComfyUI's environment activated:"), "posix", ["python"]),
]
# The shell that a reader has named by choosing a tab.
SHELLS = {label: shell for label, _where, shell, _python in SETUPS}
_FENCES = {"cmd": "bat", "powershell": "powershell", "posix": "bash"}


def for_each_setup(windows: Sequence[str | list[str]], linux: Sequence[str | list[str]]) -> str:
    """Make one tab for each install and shell. A part is a paragraph, or the arguments for ComfyUI's Python."""
    bodies = []
    for label, where, kind, (program, *options) in SETUPS:
        parts = linux if kind == "posix" else windows
        start = f".\\{program}" if kind == "powershell" else program
        blocks = [_(where)] if any(isinstance(part, list) for part in parts) else []
        for part in parts:
            if isinstance(part, list):
                blocks.append(fence(_FENCES[kind], f"{start} {quoting.join([*options, *part], kind)}"))
            else:
                blocks.append(part)
        bodies.append((_(label), "\n\n".join(blocks)))
    return tabs(bodies)


def python_command(*words: str) -> str:
    return for_each_setup([list(words)], [list(words)])


def pip_command(*words: str) -> str:
    return python_command("-m", "pip", *words)
