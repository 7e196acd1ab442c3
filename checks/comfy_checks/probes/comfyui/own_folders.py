"""Find out whether ComfyUI can write to its user, temp and output folders. Nothing is written."""

from __future__ import annotations

import os
from pathlib import Path

from ..engine.named_paths import data_folder, from_start
from ..engine.probe import ProbeContext


def _obstacle(folder: Path) -> str | None:
    """What keeps a folder from being made or written to: itself, or a place above it."""
    nearest = next(filter(os.path.lexists, [folder, *folder.parents]), Path(folder.anchor))
    return None if os.path.isdir(nearest) and os.access(nearest, os.W_OK) else str(nearest)  # noqa: PTH112


def probe(ctx: ProbeContext) -> None:
    if ctx.s.install:
        given = ctx.s.given.get("--temp-directory")
        temp = (from_start(ctx, given[0]) if given else Path(ctx.s.install.base)) / "temp"
        folders = {"user": data_folder(ctx, "user"), "temp": temp, "output": data_folder(ctx, "output")}
        ctx.s.unwritable = {name: place for name, folder in folders.items() if (place := _obstacle(folder))}
