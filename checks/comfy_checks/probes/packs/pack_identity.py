"""Which node pack a folder holds, and in which version."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ...evidence.contents import PackIdentity
from ..comfyui.git import read_checkout
from .requirement_files import read_pyproject


def _field(table: Any, *keys: str) -> str | None:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table.strip()[:100] or None if isinstance(table, str) else None


def read_identity(folder: Path) -> PackIdentity:
    file = folder / "pyproject.toml"
    table = read_pyproject(file) if file.exists() else {}
    return PackIdentity(
        _field(table, "project", "name"),
        _field(table, "project", "version"),
        _field(table, "tool", "comfy", "requires-comfyui"),
        read_checkout(folder),
        whole=table is not None,
    )
