"""Whether a ComfyUI holds the lock file that it keeps beside its database."""

from __future__ import annotations

import os
import sys
from pathlib import Path


def locked(database: Path) -> bool:
    """Take the lock as ComfyUI does, and let go at once. No file is made or changed."""
    try:
        handle = os.open(f"{database}.lock", os.O_RDONLY)
    except OSError:
        return False
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(handle, msvcrt.LK_NBLCK, 1)
            msvcrt.locking(handle, msvcrt.LK_UNLCK, 1)
        else:
            import fcntl

            fcntl.flock(handle, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError | PermissionError)
    finally:
        os.close(handle)
    return False
