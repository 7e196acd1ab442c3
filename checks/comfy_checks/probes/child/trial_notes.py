"""Write down what happens in a trial start, for the doctor to read."""

from __future__ import annotations

import contextlib
import json
import os
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path


class Notes:
    """The events that the doctor reads. Each is written at once, so that a crash loses nothing."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.file = os.open(folder / "events.jsonl", os.O_WRONLY | os.O_APPEND)
        self.lock = threading.RLock()
        self.loading: str | None = None

    def add(self, event: str, **values: object) -> None:
        with self.lock:
            os.write(self.file, (json.dumps({"event": event, **values}) + "\n").encode())

    def printed(self) -> int:
        """How many bytes ComfyUI has printed."""
        for stream in (sys.stdout, sys.stderr):
            # A node pack may have replaced the stream with anything.
            with contextlib.suppress(Exception):
                stream.flush()
        return (self.folder / "printed.txt").stat().st_size

    def _places(self) -> dict[str, int]:
        return {"at": self.printed(), "installs_at": (self.folder / "installs.txt").stat().st_size}

    @contextlib.contextmanager
    def pack(self, path: str, stage: str) -> Iterator[dict[str, object]]:
        """Note the beginning and the end of a pack's loading. If the pack ends the process, no end is noted."""
        self.loading, began = Path(path).name, time.monotonic()
        outcome: dict[str, object] = {}
        self.add("begin", pack=self.loading, path=path, **self._places())
        yield outcome
        self.add("end", stage=stage, seconds=time.monotonic() - began, **self._places(), **outcome)
        self.loading = None
