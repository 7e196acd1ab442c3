"""One repair at a time on an install, and none while its ComfyUI runs."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from ..core.i18n import _
from ..probes.install import Target
from ..probes.system.processes import comfyui_process
from .refusal import Refused

# On Windows no other process can read a locked byte, so lock one far beyond the end of the file.
_UNUSED_BYTE = 2**30


def _try_lock(handle: int) -> bool:
    if sys.platform == "win32":
        import msvcrt

        os.lseek(handle, _UNUSED_BYTE, os.SEEK_SET)
        try:
            msvcrt.locking(handle, msvcrt.LK_NBLCK, 1)
        except OSError:
            return False
    else:
        import fcntl

        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


@contextlib.contextmanager
def exclusive(root: Path) -> Iterator[None]:
    """Keep other repairs off this install during the block. It locks main.py itself, so no lock file is needed.

    The system releases the lock however this process ends.
    """
    try:
        # NFS locks only a file that is open for writing.
        handle = os.open(root / "main.py", os.O_RDWR)
    except OSError:
        handle = os.open(root / "main.py", os.O_RDONLY)
    try:
        if not _try_lock(handle):
            raise Refused(_("Another repair is running on this install. Wait for it to end."))
        yield
    finally:
        os.close(handle)


def refuse_running(target: Target, *, packages: bool = False) -> None:
    if target.root and (pid := comfyui_process(target.root, target.python, packages=packages)):
        raise Refused(_("ComfyUI is running (process {pid}). Close it and try again.", pid=pid))
