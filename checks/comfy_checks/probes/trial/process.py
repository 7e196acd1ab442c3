"""A process that is ended together with all that it started, even if the doctor is killed."""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

from ..engine.runner import no_error_dialogs

MARK = "COMFY_CHECKS_TRIAL"


if sys.platform == "win32":
    _SUSPENDED = 0x4
    _KILL_ON_CLOSE = 0x2000
    _ACCOUNTING, _EXTENDED_LIMITS = 1, 9
    _FLAGS = _SUSPENDED | subprocess.CREATE_NO_WINDOW

    @contextlib.contextmanager
    def _family(process: subprocess.Popen[bytes], mark: str) -> Iterator[None]:
        """End the process and its descendants after the block. It joins a job object before it runs."""
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = ctypes.c_void_p
        job, handle = (
            ctypes.c_void_p(kernel.CreateJobObjectW(None, None)),
            ctypes.c_void_p(vars(process)["_handle"]),
        )
        try:
            # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, whose flags follow two time limits.
            limits = (ctypes.c_uint32 * 36)(0, 0, 0, 0, _KILL_ON_CLOSE)
            kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, limits, ctypes.sizeof(limits))
            kernel.AssignProcessToJobObject(job, handle)
            ctypes.WinDLL("ntdll").NtResumeProcess(handle)
            yield
        finally:
            kernel.TerminateJobObject(job, 1)
            # Their files cannot be removed until they have gone. The eleventh number counts them.
            counts, deadline = (ctypes.c_uint32 * 12)(), time.monotonic() + 10
            while kernel.QueryInformationJobObject(job, _ACCOUNTING, counts, ctypes.sizeof(counts), None):
                if not counts[10] or time.monotonic() > deadline:
                    break
                time.sleep(0.02)
            kernel.CloseHandle(job)

else:
    _FLAGS = 0

    def _marked(mark: str) -> Iterator[int]:
        """Find the descendants by the trial's variable, which they keep even if they leave the process group."""
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if os.fsencode(f"{MARK}={mark}") in (process / "environ").read_bytes().split(b"\0"):
                    yield int(process.name)

    @contextlib.contextmanager
    def _family(process: subprocess.Popen[bytes], mark: str) -> Iterator[None]:
        try:
            yield
        finally:
            with contextlib.suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
            deadline = time.monotonic() + 10
            while (left := list(_marked(mark))) and time.monotonic() < deadline:
                for pid in left:
                    with contextlib.suppress(OSError):
                        os.kill(pid, signal.SIGKILL)
                time.sleep(0.01)


@contextlib.contextmanager
def contained(
    command: Sequence[str], folder: Path, env: Mapping[str, str], sink: BinaryIO, mark: str
) -> Iterator[subprocess.Popen[bytes]]:
    """Start a program, and end it with its descendants after the block. `mark` is unique to this start.

    Raises OSError or ValueError if the program cannot be started.
    """
    # Its input stays open and empty, so that a node pack which asks a question waits as in a real start.
    with no_error_dialogs():
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=sink,
            stderr=subprocess.STDOUT,
            cwd=folder,
            env={**env, MARK: mark},
            start_new_session=True,
            creationflags=_FLAGS,
        )
    with process:
        try:
            with _family(process, mark):
                yield process
        finally:
            process.kill()
