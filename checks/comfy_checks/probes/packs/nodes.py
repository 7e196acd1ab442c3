"""The node packs that ComfyUI would load, and what they ask for. None of their code is run."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...evidence.contents import NodePack, PackIdentity
from ...evidence.snapshot import Snapshot
from ..comfyui.git import read_checkout
from ..engine.probe import ProbeContext
from ..install.folders import unique
from .requirement_files import Installed, read_pyproject, read_requirements

_NOT_SOURCE = {".git", "__pycache__", "node_modules", "web", "js", "venv", ".venv", "models", "ckpts"}


def _loadable(folder: Path) -> list[Path]:
    try:
        children = sorted(folder.iterdir())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        if os.path.lexists(folder):
            raise
        return []
    return [
        pack
        for pack in children
        if os.path.isdir(pack)  # noqa: PTH112
        and not (pack.name == "__pycache__" or pack.name.startswith(".") or pack.name.endswith(".disabled"))
    ]


def node_folders(folders: Sequence[str]) -> list[Path] | None:
    """The packs that are not turned off by their name, or None if a custom_nodes folder cannot be listed."""
    try:
        return [pack for folder in unique(map(Path, folders)) for pack in _loadable(folder)]
    except OSError:
        return None


def folders_of(s: Snapshot, names: Iterable[str]) -> list[Path]:
    """Find the folders of the packs with these names."""
    wanted = set(names)
    return [pack for pack in node_folders(s.paths.nodes if s.paths else []) or [] if pack.name in wanted]


def source_files(pack: Path, *endings: str) -> Iterator[Path]:
    for folder, children, names in os.walk(pack):
        children[:] = sorted(set(children) - _NOT_SOURCE)
        yield from (Path(folder, name) for name in sorted(names) if name.endswith(endings))


def _allowed(name: str, given: Mapping[str, list[str]]) -> bool:
    return "--disable-all-custom-nodes" not in given or name in given.get("--whitelist-custom-nodes", [])


def loadable_names(folders: Sequence[str], given: Mapping[str, list[str]]) -> list[str] | None:
    """All that ComfyUI would try to load, single Python files and hidden folders included."""
    try:
        paths = [path for folder in filter(os.path.lexists, folders) for path in Path(folder).iterdir()]
        names = {path.name for path in paths if path.suffix == ".py" or path.is_dir()} - {"__pycache__"}
    except OSError:
        return None
    return sorted(name for name in names if _allowed(name, given) and not name.endswith(".disabled"))


def _field(table: Any, *keys: str) -> str | None:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table.strip()[:100] or None if isinstance(table, str) else None


def _identity(folder: Path) -> PackIdentity:
    file = folder / "pyproject.toml"
    table = read_pyproject(file) if file.exists() else {}
    return PackIdentity(
        _field(table, "project", "name"),
        _field(table, "project", "version"),
        _field(table, "tool", "comfy", "requires-comfyui"),
        read_checkout(folder),
        whole=table is not None,
    )


def _has_init(folder: Path) -> bool:
    return os.path.isfile(folder / "__init__.py")  # noqa: PTH113


def _examine(folder: Path, installed: Installed | None) -> NodePack:
    pack = NodePack(folder.name, has_init=_has_init(folder), identity=PackIdentity())
    if pack.has_init:
        read_requirements(folder, pack, installed)
        pack.identity = _identity(folder)
        return pack
    try:
        inner = [child.name for child in folder.iterdir() if _has_init(child)]
    except OSError:
        inner, pack.unread = [], ["."]
    pack.nested = inner[0] if len(inner) == 1 else None
    return pack


def probe(ctx: ProbeContext) -> None:
    s = ctx.s
    if s.paths and (packs := node_folders(s.paths.nodes)) is not None:
        installed = Installed(s.python) if s.python else None
        s.nodes = [_examine(pack, installed) for pack in packs if _allowed(pack.name, s.recognised)]
