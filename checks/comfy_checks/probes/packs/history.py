"""When each part of an install last changed, from the traces that pip, git and the repairs leave."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from ...core.errors import InputError
from ...evidence.changes import Change, Kind
from ...evidence.journal import History
from ...evidence.snapshot import Snapshot
from ..comfyui.git import read_reflog
from ..python.packages import info_folders
from .nodes import node_folders


def _written(path: Path) -> float | None:
    try:
        status = path.stat()
    except OSError:
        return None
    # Unpacking keeps a file's old date, but Windows also notes when it was created.
    return max(status.st_mtime, status.st_ctime) if os.name == "nt" else status.st_mtime


def _replaced_by_repairs(s: Snapshot) -> dict[tuple[str, str | None], str | None]:
    """Map each package and version that a repair installed to the version before it."""
    before = {}
    for entry in History(s.install).entries() if s.install else ():
        with contextlib.suppress(InputError, OSError):
            if entry.state in ("done", "forgotten"):
                before.update({(c.name, c.after): c.before for c in entry.read().packages})
    return before


def _packages(s: Snapshot) -> Iterator[Change]:
    before = _replaced_by_repairs(s)
    for name, folder in info_folders(Path(s.python.site_packages)) if s.python else ():
        if (version := s.version_of(name)) and (time := _written(folder / "RECORD")):
            yield Change("packages", name, before.get((name, version)), version, time)


def _code(kind: Kind, name: str, file: Path, version: str | None) -> list[Change]:
    """List the moves of a git checkout. Without one, use the date of a file that each update rewrites."""
    if moves := read_reflog(file.parent):
        return [Change(kind, name, old, new, time) for time, old, new in moves]
    time = _written(file)
    return [Change(kind, name, None, version, time)] if time else []


def read_history(s: Snapshot) -> list[Change]:
    assert s.install is not None
    root = Path(s.install.root)
    version = s.facts.version if s.facts and s.facts.version != "unknown" else None
    changes = [*_packages(s), *_code("comfyui", "ComfyUI", root / "comfyui_version.py", version)]
    versions = {pack.name: pack.identity.version for pack in s.nodes or [] if pack.identity}
    for folder in node_folders(s.paths.nodes if s.paths else []) or []:
        changes += _code("packs", folder.name, folder / "__init__.py", versions.get(folder.name))
    launcher = Path(s.launch.source or "")
    if launcher.is_absolute() and (time := _written(launcher)):
        changes.append(Change("flags", launcher.name, None, None, time))
    return changes
