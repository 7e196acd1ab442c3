"""The folders that downloads and results go to, and the room that is left there. Nothing is written."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from ...evidence.downloads import Disk
from ..engine.named_paths import data_folder, hub_path
from ..engine.probe import ProbeContext


def _examine(disk: Disk) -> Disk:
    path = Path(disk.path)
    nearest = next(filter(os.path.exists, [path, *path.parents]), None)
    # cmd's `set` keeps quotes in the value, and no folder on Windows can have one in its name.
    valid = os.name != "nt" or '"' not in disk.path
    if nearest and valid and nearest.is_dir() and (nearest == path or os.access(nearest, os.W_OK)):
        disk.free = shutil.disk_usage(nearest).free
    return disk


def probe(ctx: ProbeContext) -> None:
    s = ctx.s
    if not (s.install and s.paths):
        return
    disks = [
        Disk("models", s.paths.models[0]),
        Disk("output", str(data_folder(ctx, "output"))),
        *([Disk("packages", s.python.site_packages)] if s.python else []),
        Disk("hub", str(hub_path(ctx, "hub", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"))),
    ]
    s.disks = list(map(_examine, disks))
