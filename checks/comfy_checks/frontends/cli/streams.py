"""Write to standard output and error, even if they are closed, full, or in a code page that cannot spell a path."""

from __future__ import annotations

import contextlib
import io
import os
import sys
from collections.abc import Iterator
from typing import TextIO

from ...core.errors import InputError
from ...core.i18n import _
from ...core.text import one_line


def _abandon(stream: TextIO) -> None:
    """Point a broken stream at nothing, or Python would flush it as it exits and print a traceback."""
    with contextlib.suppress(OSError, ValueError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def interactive() -> bool:
    """Whether the reader can both see a question and answer it."""
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr))


def complain(message: str) -> None:
    try:
        print(f"comfy-checks: {one_line(message)}", file=sys.stderr or io.StringIO(), flush=True)
    except OSError:
        _abandon(sys.stderr)


def _write(text: str, stream: TextIO) -> None:
    try:
        if isinstance(stream, io.TextIOWrapper):
            try:
                text.encode(stream.encoding)
            except UnicodeError:
                # An escape in place of a folder's name would make a command useless.
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        stream.write(text)
        stream.flush()
    except OSError as error:
        _abandon(stream)
        if isinstance(error, BrokenPipeError):
            raise
        raise InputError(_("Cannot write the output: {reason}", reason=error.strerror)) from error


@contextlib.contextmanager
def guarded_output() -> Iterator[None]:
    """Hold back output to a file or pipe until the end. Then write it in its code page if that will do, else as UTF-8."""
    if (stdout := sys.stdout) is None:
        raise InputError(_("There is no standard output to write to."))
    for stream in (stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    with contextlib.redirect_stderr(sys.stderr or io.StringIO()):
        if stdout.isatty():
            yield
            return
        held = io.StringIO()
        try:
            with contextlib.redirect_stdout(held):
                yield
        finally:
            _write(held.getvalue(), stdout)
