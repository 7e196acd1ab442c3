"""Which processes run an install's ComfyUI, and with which arguments."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from .command_line import script_index
from .process_list import Process, from_proc, from_windows, python_processes


@dataclass
class Running:
    pid: int
    args: list[str]
    # The folder that it was started in, and the interpreters of its processes: a venv on Windows has two.
    folder: Path
    pythons: list[Path]


def same_file(one: Path | None, other: Path | None) -> bool:
    try:
        return bool(one and other and one.samefile(other))
    except (OSError, ValueError):
        return False


def _is_main(script: Path, root: Path) -> bool:
    """Whether a script is this install's main.py. Folders are compared too, as a copy may use hard links."""
    return same_file(script, root / "main.py") and same_file(
        *(Path(os.path.realpath(path)).parent for path in (script, root / "main.py"))
    )


def _scripts(process: Process) -> list[Path]:
    """List each main.py on a process's command line, even behind a debugger or a profiler."""
    named = [Path(process.folder or os.devnull, word) for word in process.words or []]
    return [path for path in named if path.name.lower() == "main.py"]


def _uses(process: Process, python: Path | None) -> bool:
    # The folders are compared, because the python of every venv is a link to the same file.
    return (
        python is not None
        and process.program.is_absolute()
        and same_file(process.program.parent, python.parent)
    )


def runs_main(pid: int, root: Path | None) -> bool:
    """Whether a process was started with this install's main.py."""
    process = from_windows(pid) if os.name == "nt" else from_proc(pid)
    if not (process and root):
        return False
    return any(_is_main(path, root) for path in _scripts(process)) or bool(_as_comfyui(process, root))


def comfyui_process(root: Path, python: Path | None, *, packages: bool = False) -> int | None:
    """The id of a process that may run this ComfyUI. With `packages`, also another ComfyUI on its Python."""
    for process in python_processes():
        ours = _uses(process, python)
        if process.words is None and ours:
            return process.pid
        for script in _scripts(process):
            # If the script's path does not exist, the process has changed its working folder since it
            # started.
            moved = not os.path.exists(script)  # noqa: PTH110
            sibling = packages and os.path.isdir(script.parent / "comfy")  # noqa: PTH112
            if _is_main(script, root) or (ours and (moved or sibling)):
                return process.pid
    return None


def _as_comfyui(process: Process, root: Path) -> Running | None:
    index = script_index(process.words or [])
    if index is None or not (process.words and process.exact and process.folder):
        return None
    script, folders = process.words[index], [process.folder]
    own_python = any(map(process.program.is_relative_to, [root, *root.parent.glob("python_embed*")]))
    if own_python and not os.path.exists(process.folder / script):  # noqa: PTH110
        # A node pack has changed the working folder.
        folders = [root, root.parent]
    folder = next((folder for folder in folders if _is_main(folder / script, root)), None)
    return Running(process.pid, process.words[index + 1 :], folder, [process.program]) if folder else None


def running_comfyui(root: Path) -> Running | None:
    """A process that certainly runs this ComfyUI and whose arguments can be read. Of several, the first."""
    found = [running for process in python_processes() if (running := _as_comfyui(process, root))]
    if not found:
        return None
    first = min(found, key=lambda running: running.pid)
    first.pythons = [python for running in found if running.args == first.args for python in running.pythons]
    return first
