"""The folders that downloads and results go to, and the room that is left there. Nothing is written."""

from __future__ import annotations

import os
import re
import shutil
import string
from pathlib import Path

from ..evidence.downloads import Disk
from ..knowledge.variables import expand_percent
from .probe import Visit


def expand(path: str, v: Visit) -> Path:
    """As huggingface_hub expands it, with ComfyUI's environment and from ComfyUI's folder."""
    env = v.target.env
    home = env.get("USERPROFILE" if os.name == "nt" else "HOME") or os.path.expanduser("~")  # noqa: PTH111
    path = string.Template(re.sub(r"^~(?=$|[\\/])", lambda _tilde: home, path)).safe_substitute(env)
    return (v.target.folder or Path.cwd()) / (expand_percent(path, env) if os.name == "nt" else path)


def hub_home(v: Visit) -> Path:
    env = v.target.env
    return expand(env.get("HF_HOME") or f"{env.get('XDG_CACHE_HOME') or '~/.cache'}/huggingface", v)


def _examine(disk: Disk) -> Disk:
    path = Path(disk.path)
    nearest = next(filter(os.path.exists, [path, *path.parents]), None)
    spellable = os.name != "nt" or '"' not in disk.path
    if nearest and spellable and nearest.is_dir() and (nearest == path or os.access(nearest, os.W_OK)):
        disk.free = shutil.disk_usage(nearest).free
    return disk


def probe(v: Visit) -> None:
    s, env = v.s, v.target.env
    if not (s.install and s.paths and v.target.folder):
        return
    named = env.get("HF_HUB_CACHE") or env.get("HUGGINGFACE_HUB_CACHE")
    output = v.target.folder / s.given.get("--output-directory", [Path(s.install.base, "output")])[0]
    disks = [
        Disk("models", s.paths.models[0]),
        Disk("output", str(output)),
        *([Disk("packages", s.python.site_packages)] if s.python else []),
        Disk("hub", str(expand(named, v) if named else hub_home(v) / "hub")),
    ]
    s.disks = list(map(_examine, disks))
