"""The work under way, on standard error."""

from __future__ import annotations

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator

from rich.status import Status
from rich.text import Text

from ...core.findings import BriefStep, Notice
from ...core.text import one_line
from .terminal import line, open_console


@contextlib.contextmanager
def shown(*, quiet: bool = False) -> Iterator[Callable[[str], None]]:
    """Give a function that shows progress: as a spinner on a terminal, else as plain lines.

    A notice is always printed, and stays.
    """
    spinner: Status | None = None
    one_at_a_time = threading.Lock()

    def show(text: str) -> None:
        nonlocal spinner
        if quiet and not isinstance(text, Notice):
            return
        with one_at_a_time:
            console = spinner.console if spinner else open_console(stderr=True)
            if isinstance(text, Notice):
                line(console, text)
            elif not sys.stderr.isatty():
                if not isinstance(text, BriefStep):
                    line(console, f"{text} ...")
            elif spinner:
                spinner.update(Text(one_line(text)))
            else:
                spinner = console.status(Text(one_line(text)), spinner="line")
                spinner.start()

    try:
        yield show
    finally:
        if spinner:
            spinner.stop()
