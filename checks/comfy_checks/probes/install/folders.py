"""Find ComfyUI's folder."""

from __future__ import annotations

import ctypes
import os
import re
import string
import sys
from collections.abc import Iterable
from pathlib import Path

from ..system.processes import same_file
from .apps import ManagedInstall, home, local_data, managed_at

_NAMES = re.compile("comfy|stability.?matrix|pinokio", re.I)


def is_comfyui(folder: Path) -> bool:
    marks = (folder / "comfy", folder / "comfyui_version.py")
    return os.path.isfile(folder / "main.py") and any(map(os.path.exists, marks))  # noqa: PTH113


def _children(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except (OSError, ValueError):
        return []


def _named_children(folder: Path) -> list[Path]:
    return [child for child in _children(folder) if _NAMES.search(child.name)]


def unique(folders: Iterable[Path]) -> list[Path]:
    found: dict[str, Path] = {}
    for folder in folders:
        found.setdefault(os.path.normcase(os.path.realpath(folder)), folder)
    return list(found.values())


def installs_at(folder: Path, managed: list[ManagedInstall]) -> list[Path]:
    """The folder itself if it is ComfyUI, or else the ComfyUI folder inside it, as in a portable install."""
    inner = [folder, folder / "ComfyUI", folder / "resources" / "ComfyUI"]
    inner += [app.folder for app in managed if app.base == folder]
    found = [path for path in inner if is_comfyui(path)][:1]
    return found or [app.folder for app in managed_at(folder) if is_comfyui(app.folder)]


def app_of(root: Path, managed: list[ManagedInstall]) -> ManagedInstall | None:
    """The app that starts this ComfyUI."""
    nearby = [app for folder in (root, *root.parents[:2]) for app in managed_at(folder)]
    for app in (*nearby, *managed):
        if any(same_file(folder, root) for folder in installs_at(app.folder, managed)):
            return app
    return None


def installs_in(folder: Path, managed: list[ManagedInstall], depth: int = 2) -> list[Path]:
    """Find the installs at a folder, or in subfolders named after ComfyUI or its apps, as unpacking leaves them."""
    if (found := installs_at(folder, managed)) or depth == 0:
        return found
    return [path for child in _named_children(folder) for path in installs_in(child, managed, depth - 1)]


def installs_around(folder: Path, managed: list[ManagedInstall]) -> list[Path]:
    """The install that a folder is part of, such as custom_nodes or python_embeded."""
    for parent in (folder, *folder.parents):
        # A ComfyUI directly in the home folder or a drive's root does not own everything else in there.
        if parent != home() and parent != parent.parent and (found := installs_at(parent, managed)):
            return found
    return []


def _fixed_drives() -> list[Path]:
    if sys.platform == "win32":
        drives = [f"{letter}:\\" for letter in string.ascii_uppercase]
        return [Path(drive) for drive in drives if ctypes.windll.kernel32.GetDriveTypeW(drive) == 3]
    else:
        return [Path("/workspace"), Path("/opt")]


def usual_installs(managed: list[ManagedInstall]) -> list[Path]:
    places = [app.folder for app in managed]
    for desktop in (local_data() / "Comfy-Desktop", home()):
        places += _children(desktop / "ComfyUI-Installs")
    shared = [home() / name for name in ("", "Desktop", "Downloads", "Documents")]
    shared += [drive / name for drive in _fixed_drives() for name in ("", "AI")]
    # Search each child separately, or the search would stop at one called ComfyUI and miss its siblings.
    places += [child for folder in shared for child in _named_children(folder)]
    return unique(path for place in places for path in installs_in(place, managed))
