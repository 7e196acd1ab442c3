"""Catch what native code and child programs print."""

from __future__ import annotations

import contextlib
import locale
import os
import sys
import tempfile
from collections.abc import Iterator


@contextlib.contextmanager
def output() -> Iterator[list[str]]:
    """Fill the list with both streams' lines when the block ends.

    They go to a file in the scratch folder, where the doctor finds them if the process dies first.
    """
    lines: list[str] = []
    handle, name = tempfile.mkstemp(".captured", dir=os.environ["COMFY_CHECKS_SCRATCH"])
    saved = [os.dup(1), os.dup(2)]
    with os.fdopen(handle, "w+b") as file:
        os.dup2(handle, 1)
        os.dup2(handle, 2)
        try:
            yield lines
        finally:
            for number, (stream, copy) in enumerate(zip((sys.stdout, sys.stderr), saved), 1):  # noqa: B905
                stream.flush()
                os.dup2(copy, number)
                os.close(copy)
            file.seek(max(0, file.seek(0, os.SEEK_END) - 8192))
            data = file.read()
            try:
                text = data.decode("utf-8")
            except UnicodeDecodeError:
                text = data.decode(locale.getpreferredencoding(False), "replace")
            lines += [line.strip()[:400] for line in text.splitlines() if line.strip()]
    # Windows refuses while any handle to the file is open, and importing torch can leave one.
    with contextlib.suppress(OSError):
        os.unlink(name)  # noqa: PTH108
