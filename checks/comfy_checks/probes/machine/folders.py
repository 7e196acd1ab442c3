"""The temporary folder and the three caches that compilers write to."""

from __future__ import annotations

import getpass
import os
import re
import shutil
import time
from collections.abc import Mapping
from pathlib import Path

from ...core.text import read_text, spellable
from ...evidence.machine import Folder
from ..engine.named_paths import from_start, home_of
from ..engine.probe import ProbeContext
from ..install.pythons import prefix_of
from ..system import windows
from ..system.writable import TEMP_VARIABLES, can_create_in, python_temp, temp_folders
from .compile_caches import written_by

_LOCK_IS_STALE_AFTER = 3600
_VARIABLES = (
    *TEMP_VARIABLES,
    "TRITON_CACHE_DIR",
    "TRITON_HOME",
    "TORCHINDUCTOR_CACHE_DIR",
    "TORCH_EXTENSIONS_DIR",
    "XDG_CACHE_HOME",
)


def _user() -> str:
    try:
        return re.sub(r'[\\/:*?"<>|]', "_", getpass.getuser())
    except (KeyError, OSError, ImportError):
        return "unknown"


def _stale_locks(cache: Path) -> list[str]:
    """Find the `lock` files of builds that were interrupted. torch waits for ever on them."""
    locks = (path for path in written_by("extensions", cache) if path.name == "lock" and path.is_file())
    return [str(lock) for lock in locks if time.time() - lock.stat().st_mtime > _LOCK_IS_STALE_AFTER]


def _waits_on_lock_files(ctx: ProbeContext) -> bool:
    """Whether this torch waits while a `lock` file exists. A newer one leaves the file after every build."""
    prefix = ctx.target.python and prefix_of(ctx.target.python)
    sites = [*prefix.glob("Lib/site-packages"), *prefix.glob("lib/python*/site-packages")] if prefix else []
    return not any("FileLock(" in (read_text(site / "torch/utils/cpp_extension.py") or "") for site in sites)


def _examine(folder: Folder) -> Folder:
    path = Path(folder.path)
    nearest = next(filter(os.path.exists, [path, *path.parents]), None)
    folder.exists = nearest == path
    folder.spellable = os.name != "nt" or spellable(folder.path, windows.code_page())
    if nearest is None or not nearest.is_dir():
        folder.writable = False
        return folder
    # A cache may be inside the install, where even a passing file is a change.
    folder.writable = can_create_in(folder.path) if folder.role == "temp" else os.access(nearest, os.W_OK)
    folder.free = shutil.disk_usage(nearest).free
    return folder


def _folders(env: Mapping[str, str]) -> list[Folder]:
    temps = [_examine(Folder("temp", path)) for path in temp_folders(env)]
    worst_temp = min(temps, key=lambda folder: folder.writable and folder.spellable)
    home = Path(home_of(env))
    if os.name == "nt":
        extensions = Path(
            env.get("LOCALAPPDATA", home / "AppData/Local"), "torch_extensions/torch_extensions/Cache"
        )
    else:
        extensions = Path(env.get("XDG_CACHE_HOME") or home / ".cache", "torch_extensions")
    extensions = Path(env.get("TORCH_EXTENSIONS_DIR") or extensions)
    folders = [
        Folder(
            "triton",
            env.get("TRITON_CACHE_DIR") or str(Path(env.get("TRITON_HOME") or home, ".triton", "cache")),
        ),
        Folder(
            "inductor",
            env.get("TORCHINDUCTOR_CACHE_DIR") or str(Path(python_temp(env), f"torchinductor_{_user()}")),
        ),
        Folder("extensions", str(extensions)),
    ]
    return [worst_temp, *map(_examine, folders)]


def probe(ctx: ProbeContext) -> None:
    env = ctx.target.env
    absolute = {name: str(from_start(ctx, env[name])) for name in _VARIABLES if env.get(name)}
    ctx.s.folders = _folders({**env, **absolute})
    if _waits_on_lock_files(ctx):
        extensions = ctx.s.folders[-1]
        extensions.stale_locks = _stale_locks(Path(extensions.path))
