"""Read the command line and variables out of a launcher script, without running it."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from ...core.errors import InputError
from ...core.i18n import _
from ...evidence.install import Unread
from ..system.command_line import split_windows
from ..system.processes import same_file
from .scripts import SHELLS, SUFFIXES
from .scripts.shell import Shell, script_text
from .scripts.starts import Start
from .scripts.state import UNKNOWN
from .scripts.tree import NotFollowed

T = TypeVar("T")
_SHIPPED_VARIANT = re.compile(
    r"run_(cpu|nvidia_gpu_(fast|fast_fp16_accumulation|disable_api_nodes)|amd_gpu_\w+)\.bat"
)
_MAIN = re.compile(r"(?:.*[\\/])?main\.py", re.I)
_CALLS_OR_STARTS = re.compile(r"main\.py|\.(bat|cmd|sh)\b|\bcall\b", re.I)


@dataclass
class Launcher:
    """A script that starts ComfyUI. With `unread`, its flags are not known and `args` means nothing."""

    path: Path
    args: list[str]
    python: str | None = None
    # Variables that the script sets before it starts ComfyUI; None removes one.
    env: dict[str, str | None] = field(default_factory=dict)
    # The name or folder of the conda environment that it activates, or the activate script that it runs.
    activated: str | None = None
    # The working folder when ComfyUI starts, if the script changes it.
    moved_to: Path | None = None
    # The main.py that it starts, if that is known, and whether it leaves the start to another script.
    main: Path | None = None
    indirect: bool = False
    unread: Unread | None = None
    # The file that a bare `python` stands for, if the script decides that by PATH or its working folder.
    python_file: Path | None = None
    # The Python that it gives a path to, whether that is there or not.
    python_path: Path | None = None
    # Whether it runs a bare `python`, which PATH decides.
    python_from_path: bool = False
    # Variables whose value only running it would give. `env` holds none of them but the known part of PATH.
    unknown: list[str] = field(default_factory=list)

    @property
    def folder(self) -> Path:
        return self.moved_to if self.moved_to and os.path.isdir(self.moved_to) else self.path.parent  # noqa: PTH112


def split_flags(text: str) -> list[str]:
    """Split the reader's --args. A whole pasted command line is cut after main.py."""
    try:
        words = (
            split_windows(text) if os.name == "nt" or re.search(r"\w\\\w|:\\", text) else shlex.split(text)
        )
    except ValueError as error:
        raise InputError(_("The launch flags have a quote that is never closed.")) from error
    return after_main(words)


def after_main(words: list[str]) -> list[str]:
    main = next((index for index, word in enumerate(words) if _MAIN.fullmatch(word)), None)
    return words if main is None or words[0].startswith("-") else words[main + 1 :]


def _agreed(values: Iterable[T]) -> T | None:
    first, *others = values
    return first if all(other == first for other in others) else None


def _known_path(start: Start, shell: Shell) -> str:
    """PATH, with the inherited folders in place of those that are not known."""
    inherited, between = shell.inherited.get("PATH", ""), shell.path_separator
    entries = (start.env.get("PATH", inherited) or "").split(between)
    known = between.join(inherited if UNKNOWN in entry else entry for entry in entries)
    return between.join(dict.fromkeys(filter(None, known.split(between))))


def _variables(shell: Shell) -> tuple[dict[str, str | None], list[str]]:
    """The variables that are known whichever way the script goes, and the names of the others."""
    env, unknown = {}, []
    for name in dict.fromkeys(name for start in shell.starts for name in start.env):
        value, *others = {start.env.get(name, shell.inherited.get(name)) for start in shell.starts}
        if others or UNKNOWN in (value or ""):
            unknown.append(name)
        else:
            env[name] = value
    if "PATH" in unknown and (path := _agreed(_known_path(start, shell) for start in shell.starts)):
        env["PATH"] = path
    return env, sorted(unknown)


def _common_to_starts(path: Path, shell: Shell) -> Launcher:
    """Describe a launcher by what is the same in every way that it can start ComfyUI."""
    starts = shell.starts
    launcher = Launcher(path, starts[0].args, _agreed(start.python for start in starts))
    launcher.env, launcher.unknown = _variables(shell)
    launcher.python_file = _agreed(start.python_file for start in starts)
    if launcher.python and not any(start.python_picked for start in starts):
        if re.search(r"[\\/]", launcher.python):
            launcher.python_path = _agreed(start.state.path(start.python) for start in starts)
        else:
            launcher.python_from_path = launcher.python.lower().startswith("python")
    activated = _agreed(start.state.activated for start in starts)
    launcher.activated = None if UNKNOWN in (activated or "") else activated
    launcher.moved_to = _agreed(start.state.folder for start in starts)
    launcher.main = _agreed(start.main for start in starts)
    launcher.indirect = all(start.file != path for start in starts)
    if computed := next((start for start in starts if UNKNOWN in "".join(start.args)), None):
        launcher.args, launcher.unread = [], Unread(str(computed.file), "value", computed.line)
    elif _agreed(start.args for start in starts) is None:
        launcher.args, launcher.unread = [], Unread(str(path), "choice")
    return launcher


def read_launcher(path: Path, env: Mapping[str, str], text: str | None = None) -> Launcher | None:
    """Work out how a script starts ComfyUI. None if it does not. `text` replaces what the file holds."""
    text = script_text(path) if text is None else text
    if not text or not _CALLS_OR_STARTS.search(text):
        return None
    # A script that stops at a missing file still tells the flags that it would pass.
    for trust_files in (True, False):
        shell = SHELLS[path.suffix.lower()](path, env, trust_files=trust_files)
        try:
            shell.read(text)
        except (NotFollowed, RecursionError) as error:
            if not (shell.mentioned or shell.starts):
                return None
            line = getattr(error, "line", 0) or shell.line
            return Launcher(path, [], unread=Unread(str(shell.file), "syntax", line or None))
        if shell.starts:
            return _common_to_starts(path, shell)
    return None


def _starts(launcher: Launcher, root: Path, *, own_folder: bool) -> bool:
    """Whether a launcher starts this ComfyUI. One outside the install's own folders has to name it."""
    if launcher.main and os.path.isfile(launcher.main):  # noqa: PTH113
        return same_file(launcher.main, root / "main.py")
    if own_folder or launcher.main:
        return own_folder
    # The folder's name as a word or as part of a path, which may begin with %~dp0.
    named = rf"""(?im)[\s"'=\\/0]{re.escape(root.name)}(["'\\/]|\s*($|[&|;]))"""
    return bool(re.search(named, script_text(launcher.path) or ""))


def scripts_in(folder: Path, endings: str | tuple[str, ...] = SUFFIXES) -> list[Path]:
    try:
        return [path for path in sorted(folder.iterdir()) if path.name.lower().endswith(endings)]
    except OSError:
        return []


def find_launchers(root: Path, env: Mapping[str, str], *, wrapped: bool = False) -> list[Launcher]:
    """The scripts in ComfyUI's folder and the one above that start it, the most likely first.

    `wrapped` says that the folder above is the install's own, as in a portable install. In order of weight:
    written for this operating system, not --cpu, edited most recently, understood, starting ComfyUI itself,
    and not one of the variants that ship with the portable install.
    """
    found = [
        launcher
        for folder in dict.fromkeys([root.parent, root] if wrapped else [root, root.parent])
        for path in scripts_in(folder)
        if (launcher := read_launcher(path, env))
        and _starts(launcher, root, own_folder=wrapped or folder == root)
    ]
    unpacked = min((script.path.stat().st_mtime for script in found), default=0)

    def rank(script: Launcher) -> tuple[bool | float, ...]:
        changed = script.path.stat().st_mtime
        # Files unpacked from one archive have almost the same time, so only a later time counts as an edit.
        return (
            (script.path.suffix == ".sh") == (os.name == "nt"),
            "--cpu" in script.args,
            -changed if changed - unpacked > 60 else 0,
            script.unread is not None,
            script.indirect,
            bool(_SHIPPED_VARIANT.fullmatch(script.path.name)),
        )

    return sorted(found, key=rank)
