"""The temporary folder and the three caches that compilers write to."""

from __future__ import annotations

import getpass
import os
import re
import time
from collections.abc import Mapping
from pathlib import Path

from ..evidence.machine import Folder
from .probe import Visit
from .writable import examine, python_temp, temp_folders

_LOCK_IS_STALE_AFTER = 3600


def _user() -> str:
    try:
        return re.sub(r'[\\/:*?"<>|]', "_", getpass.getuser())
    except (KeyError, OSError, ImportError):
        return "unknown"


def _stale_locks(cache: Path) -> list[str]:
    """torch waits for ever on the `lock` file of a build that was interrupted."""
    locks = [*cache.glob("*/lock"), *cache.glob("*/*/lock")]
    return [
        str(lock)
        for lock in locks
        if lock.is_file() and time.time() - lock.stat().st_mtime > _LOCK_IS_STALE_AFTER
    ]


def _folders(env: Mapping[str, str]) -> list[Folder]:
    temp = min(temp_folders(env), key=lambda folder: folder.writable and folder.spellable)
    home = Path(env.get("USERPROFILE" if os.name == "nt" else "HOME") or os.path.expanduser("~"))  # noqa: PTH111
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
        Folder("extensions", str(extensions), stale_locks=_stale_locks(extensions.absolute())),
    ]
    return [temp, *map(examine, folders)]


def probe(v: Visit) -> None:
    v.s.folders = _folders(v.target.env)
