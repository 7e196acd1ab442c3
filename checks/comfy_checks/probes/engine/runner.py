"""Start programs with a time limit, in ComfyUI's environment, with every cache in a temporary folder."""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...core.cancel import StopEvent
from ...core.signals import unwinding_on_termination
from ...core.text import NOT_ASCII, decode, last_lines
from ...evidence.machine import Run
from ..system.writable import python_temp

_CACHES = ("TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TORCH_EXTENSIONS_DIR", "CUDA_CACHE_PATH")
_ERROR_MODE_LOCK = threading.Lock()
# SEM_FAILCRITICALERRORS and SEM_NOGPFAULTERRORBOX.
_NO_ERROR_DIALOGS = 0x0001 | 0x0002


@contextlib.contextmanager
def no_error_dialogs() -> Iterator[None]:
    """Let a program that is started in this block end on a missing DLL or a crash, without a Windows dialog.

    It inherits the error mode of the whole process, so that is put back as soon as it has started.
    """
    with contextlib.ExitStack() as stack:
        if sys.platform == "win32":
            stack.enter_context(_ERROR_MODE_LOCK)
            set_mode = ctypes.windll.kernel32.SetErrorMode
            stack.callback(set_mode, set_mode(_NO_ERROR_DIALOGS))
        yield


def tail(path: Path, count: int = 6) -> list[str]:
    with path.open("rb") as stream:
        start = stream.seek(max(0, path.stat().st_size - 16384))
        return last_lines(decode(stream.read().lstrip(NOT_ASCII if start else b"")), count)


def _kill(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            subprocess.run(
                ["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False
            )
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()


@dataclass
class Runner:
    """Runs programs with the variables `env`, each in a new folder under `scratch`."""

    env: Mapping[str, str]
    scratch: Path
    timeout: float
    # Set after an error or Ctrl+C in another thread, or when the caller cancels. It ends the programs.
    stopped: threading.Event = field(default_factory=StopEvent)

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def run(
        self,
        command: Sequence[str],
        *,
        folder: Path | None = None,
        timeout: float | None = None,
        lines: int = 6,
        advanced: Callable[[], bool] | None = None,
    ) -> Run:
        """Run a program to its end. The time limit starts again whenever `advanced` is true."""
        folder = folder or self.folder()
        limit = timeout or self.timeout
        env = {
            **self.env,
            **{name: str(self.scratch / name.lower()) for name in _CACHES},
            "PYTHONDONTWRITEBYTECODE": "1",
            "COMFY_CHECKS_SCRATCH": str(folder),
        }
        # A file, not a pipe: a grandchild that outlives its parent would hold a pipe open.
        printed = folder / "printed.txt"
        with printed.open("wb") as sink, no_error_dialogs():
            try:
                process = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=sink,
                    stderr=subprocess.STDOUT,
                    cwd=folder,
                    env=env,
                    start_new_session=True,
                )
            except (OSError, ValueError) as error:
                return Run(command[0], error=getattr(error, "strerror", None) or str(error))
        deadline = time.monotonic() + limit
        try:
            while process.poll() is None:
                if advanced and advanced():
                    deadline = time.monotonic() + limit
                if time.monotonic() > deadline or self.stopped.is_set():
                    return Run(command[0], output=tail(printed, lines), timed_out=True)
                time.sleep(0.005)
        finally:
            if process.poll() is None:
                _kill(process)
        return Run(command[0], process.returncode, tail(printed, lines))


@contextlib.contextmanager
def open_runner(env: Mapping[str, str], timeout: float) -> Iterator[Runner]:
    """Give a runner, and remove its temporary folder afterwards."""
    with (
        unwinding_on_termination(),
        tempfile.TemporaryDirectory(
            prefix="comfy-checks-", dir=python_temp(env), ignore_cleanup_errors=True
        ) as scratch,
    ):
        yield Runner(env, Path(scratch), timeout)
