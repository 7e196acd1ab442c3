"""Follow a trial start through Python's audit events: its progress, its new folders and its port."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .trial_notes import Notes
from .trial_packs import PackWatch

_THIS_COMPUTER = (None, "", "127.0.0.1", "::1", "localhost")


class Audit:
    def __init__(self, notes: Notes, packs: PackWatch, port: int, *, offline: bool) -> None:
        self.notes, self.packs, self.port, self.offline = notes, packs, port, offline
        self.modules: set[str] = set()
        self.last_progress = 0.0
        self.pid, self.thread = os.getpid(), threading.get_ident()

    def install(self) -> None:
        handlers: dict[str, Callable[..., None]] = {
            "import": self.imports,
            "os.mkdir": self.makes_folder,
            "socket.bind": self.binds,
            "socket.connect": self.connects,
            "socket.getaddrinfo": self.looks_up,
            "exec": self.packs.executes,
            "os.exec": self.restarts,
        }

        def hook(event: str, values: tuple[Any, ...]) -> None:
            if event in handlers:
                handlers[event](*values)

        sys.addaudithook(hook)

    def imports(self, name: str, *rest: object) -> None:
        """Note each new module as progress, so that a slow disk is not taken for a stall."""
        if name not in self.modules and threading.get_ident() == self.thread:
            self.modules.add(name)
            if time.monotonic() - self.last_progress > 0.2:
                self.last_progress = time.monotonic()
                self.notes.add("progress")

    def makes_folder(self, path: Any, mode: int, relative_to: int | None) -> None:
        if relative_to in (None, -1) and not os.path.lexists(path):
            self.notes.add("folder", path=str(Path(os.fsdecode(path)).absolute()))

    def binds(self, sock: Any, address: object) -> None:
        """Note when the server holds its port. The event comes before the call, which may still fail."""

        def confirm() -> None:
            while sock.fileno() != -1:
                # On Windows, a socket that is not bound yet has no name.
                with contextlib.suppress(OSError):
                    if sock.getsockname()[1] == self.port:
                        self.notes.add("bound")
                        return
                time.sleep(0.01)

        if address == ("127.0.0.1", self.port):
            threading.Thread(target=confirm, daemon=True).start()

    def connects(self, sock: Any, address: Any) -> None:
        if isinstance(address, tuple):
            self.looks_up(address[0])

    def looks_up(self, host: object, *rest: object) -> None:
        if self.offline and host not in _THIS_COMPUTER:
            raise OSError("a trial start of comfy-checks with no node pack stays offline")

    def restarts(self, *values: object) -> None:
        if os.getpid() == self.pid:
            raise SystemExit("a trial start of comfy-checks does not restart ComfyUI")
