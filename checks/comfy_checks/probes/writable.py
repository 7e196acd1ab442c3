"""Whether a folder can be written to, and which temporary folder can."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from ..core.text import spellable
from ..evidence.machine import Folder
from . import windows


def _can_create_in(path: Path) -> bool:
    """Not with tempfile: on Windows it takes a denied folder for a taken name, and tries for hours."""
    probe = path / f"comfy-checks-{os.urandom(16).hex()}"
    try:
        probe.touch(exist_ok=False)
        probe.unlink()
    except OSError:
        return False
    return True


def examine(folder: Folder) -> Folder:
    path = Path(folder.path).absolute()
    nearest = next(filter(os.path.exists, [path, *path.parents]), None)
    folder.exists = nearest == path
    folder.spellable = os.name != "nt" or spellable(folder.path, windows.code_page())
    if nearest is None or not nearest.is_dir():
        folder.writable = False
        return folder
    # A cache may be inside the install, where even a passing file is a change.
    folder.writable = _can_create_in(path) if folder.role == "temp" else os.access(nearest, os.W_OK)
    folder.free = shutil.disk_usage(nearest).free
    return folder


def temp_folders(env: Mapping[str, str]) -> list[Folder]:
    """On Windows, Python prefers TEMP and most other programs TMP. A build uses both."""
    names = ("TEMP", "TMP") if os.name == "nt" else ("TMPDIR",)
    paths = dict.fromkeys(env[name] for name in names if env.get(name)) or [tempfile.gettempdir()]
    return [examine(Folder("temp", path)) for path in paths]


def python_temp(env: Mapping[str, str]) -> str:
    """Where a Python with this environment keeps its temporary files."""
    return next((folder.path for folder in temp_folders(env) if folder.writable), tempfile.gettempdir())
