"""Find what would keep a launcher from starting this ComfyUI with this Python. The launcher is not run."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Mapping
from pathlib import Path

from ...core.text import guess_encoding, wide_encoding
from ...evidence.install import LauncherFault, LauncherTest
from ..system import windows
from ..system.processes import same_file
from .activation import moved_venv
from .launchers import Launcher, read_launcher, scripts_in
from .pythons import kind_of, prefix_of, python_file
from .scripts.shell import script_text

# The launchers that this system runs.
OWN_SUFFIXES = (".bat", ".cmd", ".ps1") if os.name == "nt" else (".sh",)
_REMARK = re.compile(
    r"(^|\s)[\s@]*(#|::|(rem|echo|printf|title|color|cls|mode|chcp|pause)(?![\w\\/-])).*", re.I
)
_READ_AS_UTF8 = re.compile(r"chcp(\.com)?\s+65001", re.I)
_CURLY = "[\u2018\u2019\u201c\u201d]"
_NAMES_A_PATH = re.compile(r"^[\s@]*(cd|pushd)\b|activate|main\.py", re.I)
_MAKES_A_VENV = re.compile(r"-m\s+venv|\bvirtualenv\s|\buv\s+(venv|sync)")


def _commands(text: str) -> dict[int, str]:
    """Give the lines that do something, by number, without their comments and messages."""
    lines = (_REMARK.sub("", line) for line in text.split("\n"))
    return {number: line for number, line in enumerate(lines, 1) if line.strip()}


def _file_fault(path: Path, text: str) -> LauncherFault | None:
    """Find an encoding or line ends that the shell cannot read."""
    data, posix = path.read_bytes(), path.suffix.lower() == ".sh"
    save_as = "UTF-8" if posix or _READ_AS_UTF8.search(text) else "ANSI"
    if wide_encoding(data[:4096]):
        return LauncherFault("utf-16", save_as)
    if posix and re.search(rb"(?m)^(#!.*|[ \t]*[^#\s][^#\n]*)\r$", data):
        return LauncherFault("line-ends")
    first = _commands(text).get(1, "")
    if data.startswith(codecs.BOM_UTF8) and (first or text.startswith("#!")):
        # The shell reports the first line as unknown, and runs the rest.
        return LauncherFault("mark", save_as, certain="main.py" in first or "activate" in first)
    return None


def _line_fault(launcher: Launcher, text: str) -> LauncherFault | None:
    """Find characters that the shell would misread, in a line that names a path or gives flags."""
    data = launcher.path.read_bytes()
    # A byte order mark spoils a chcp in the first line.
    switched = _READ_AS_UTF8.search(text.partition("\n")[2] if data.startswith(codecs.BOM_UTF8) else text)
    misread = launcher.path.suffix.lower() != ".sh" and guess_encoding(data).startswith("utf-8")
    misread = misread and not switched and windows.code_page() != 65001
    paths, flags = f"{launcher.python} {launcher.activated} {launcher.moved_to}", " ".join(launcher.args)
    for number, line in _commands(text).items():
        value = line.partition("=")[2].strip(' "')
        if not (_NAMES_A_PATH.search(line) or (re.search(r"[-/\\]", value) and value in paths + flags)):
            continue
        if re.search(rf"(^|[\s=]){_CURLY}", re.sub(r""""[^"]*"|'[^']*'""", "", line)):
            return LauncherFault("quotes", line=number)
        words = re.findall(r"[^\x00-\x7f]+", re.sub(r'(?i)\bstart\s+"[^"]*"', "", line)) if misread else []
        if any(word in paths + flags for word in words):
            return LauncherFault("code-page", line=number, certain=any(word in paths for word in words))
    return None


def _path_fault(launcher: Launcher, root: Path, python: Path | None, text: str) -> LauncherFault | None:
    """Find a folder or file that the launcher names, and that is not there or belongs to another install."""
    if launcher.main and not same_file(launcher.main.parent, root):
        if os.path.exists(launcher.main):  # noqa: PTH110
            return LauncherFault("other-main", str(launcher.main), certain=False)
        return LauncherFault("no-main", str(launcher.main))
    if launcher.moved_to and not os.path.isdir(launcher.moved_to):  # noqa: PTH112
        return LauncherFault("no-folder", str(launcher.moved_to))
    if any(map(_MAKES_A_VENV.search, _commands(text).values())):
        return None
    if launcher.python_path:
        # A link that leads nowhere is a broken Python, which has a check of its own.
        there = python_file(launcher) or os.path.lexists(launcher.python_path)
        return None if there else LauncherFault("no-python", str(launcher.python_path))
    if not (script := _activate_script(launcher)):
        return None
    if os.path.isfile(script):  # noqa: PTH113
        return moved_venv(script)
    # A ComfyUI that lives in the system's Python starts without it.
    return None if python and kind_of(python) == "source" else LauncherFault("no-activate", str(script))


def _activate_script(launcher: Launcher) -> Path | None:
    """The activate script that decides which Python the launcher runs, if there is one."""
    script = Path(launcher.activated or "")
    if not launcher.python_from_path or launcher.python_file or script.stem.lower() != "activate":
        return None
    implied = {".bat": ".bat", ".cmd": ".bat", ".ps1": ".ps1"}.get(launcher.path.suffix.lower(), "")
    return script.with_suffix(script.suffix or implied)


def _python_run_by(launcher: Launcher) -> Path | None:
    """Find the Python that a launcher runs, if the launcher alone decides that."""
    if not (script := _activate_script(launcher)):
        return python_file(launcher)
    # On Windows, conda keeps python.exe above its scripts.
    files = (folder / f"{launcher.python}{end}" for folder in script.parents[:2] for end in ("", ".exe"))
    return next(filter(os.path.isfile, files), None)


def try_launcher(launcher: Launcher, root: Path, python: Path | None) -> LauncherTest:
    """Work out whether a launcher would start the ComfyUI in `root` with this Python."""
    path, text = str(launcher.path), script_text(launcher.path) or ""
    if launcher.path.suffix.lower() == ".txt":
        return LauncherTest(path, fault=LauncherFault("text-file"))
    # PowerShell reads every encoding, and takes curly quotes for straight ones, which the doctor does not follow.
    if path.lower().endswith(".ps1"):
        if re.search(_CURLY, "".join(_commands(text).values())):
            return LauncherTest(path)
    elif fault := _file_fault(launcher.path, text) or _line_fault(launcher, text):
        return LauncherTest(path, fault=fault)
    if fault := _path_fault(launcher, root, python, text):
        return LauncherTest(path, fault=fault)
    runs = _python_run_by(launcher)
    if python and runs and not same_file(prefix_of(runs), prefix_of(python)):
        fault = LauncherFault("other-python", str(runs), certain=False)
    elif python and not runs and launcher.python_from_path and "PATH" not in launcher.unknown:
        # A venv may be activated by hand before the launcher is run. A bundled Python cannot be.
        bundled = kind_of(python) in ("portable", "aki") and not launcher.activated
        # A venv on Windows has no python3, so that name finds some other Python.
        script = _activate_script(launcher)
        lacking = script and script.parent == python.parent and kind_of(python) == "venv" and python.exists()
        if bundled or lacking:
            fault = LauncherFault("other-python", launcher.python or "", certain=False)
    return LauncherTest(path, str(runs) if runs else None, fault)


def _find_stray(
    root: Path, env: Mapping[str, str], in_use: Launcher | None, wrapped: bool
) -> Launcher | None:
    """Find a script that was meant to start this ComfyUI, and is too broken to count as its launcher."""
    for folder in dict.fromkeys([root, root.parent]):
        own = wrapped or folder == root
        for suffix in OWN_SUFFIXES:
            for path in scripts_in(folder, f"{suffix}.txt") if own else ():
                # One that is older than the launcher is a spare copy.
                newest = not in_use or path.stat().st_mtime > in_use.path.stat().st_mtime
                if newest and read_launcher(path.with_suffix(""), env, script_text(path) or ""):
                    return Launcher(path, [])
            for path in [] if in_use else scripts_in(folder, suffix):
                found = read_launcher(path, env)
                # Outside the install, only a script for a ComfyUI that is gone may be this one's.
                lost = found and "comfy" in (script_text(path) or "").lower() and found.main
                if found and (own or (lost and not os.path.exists(lost))):  # noqa: PTH110
                    return found
    return None


def try_start(
    root: Path, python: Path | None, launcher: Launcher | None, env: Mapping[str, str], *, wrapped: bool
) -> LauncherTest | None:
    """Try the launcher of an install that no app starts, or else the activate script that the reader runs by hand."""
    in_use = launcher if launcher and launcher.path.suffix.lower() in OWN_SUFFIXES else None
    test = try_launcher(in_use, root, python) if in_use else None
    if not (test and test.fault) and (stray := _find_stray(root, env, in_use, wrapped)):
        test = try_launcher(stray, root, python)
        if test.fault and in_use:
            test.fault.certain = False
    if python and not (test and (test.fault or test.python)):
        script = python.with_name("activate.bat" if os.name == "nt" else "activate")
        if fault := moved_venv(script):
            fault.certain = False
            return LauncherTest(str(script), fault=fault)
    return test
