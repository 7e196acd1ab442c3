"""Asking the reader. Questions go to standard error, so that they stay out of the JSON."""

from __future__ import annotations

import argparse
import contextlib
import io
import sys
import unicodedata
from collections.abc import Mapping
from typing import TypeVar

from ...core.i18n import _
from ..output import terminal

T = TypeVar("T")
_YES_OR_NO = dict.fromkeys(("1", "y", "yes", "是"), True) | dict.fromkeys(("0", "n", "no", "否"), False)


def drop_early_keys() -> None:
    """Discard keys that were pressed before the question was shown."""
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        with contextlib.suppress(termios.error, OSError):
            termios.tcflush(sys.stdin, termios.TCIFLUSH)


def ask(question: str, answers: Mapping[str, T], hint: str = "") -> T:
    """Ask until one of the answers is typed. Raises EOFError when the input ends."""
    console = terminal.open_console(stderr=True)
    if isinstance(sys.stdin, io.TextIOWrapper) and sys.stdin.errors != "replace":
        # Bytes in another encoding are only a wrong answer.
        sys.stdin.reconfigure(errors="replace")
    while True:
        terminal.line(console, question, style="bold")
        typed = sys.stdin.readline() if sys.stdin else ""
        if not typed:
            raise EOFError
        # A Chinese input method may give digits and letters in their wide form.
        if (answer := unicodedata.normalize("NFKC", typed).strip().lower()) in answers:
            return answers[answer]
        if answer and hint:
            terminal.line(console, hint)


def yes_or_no(question: str) -> bool:
    return ask(f"{question} {_('Type 1 for yes or 0 for no, then Enter.')}", _YES_OR_NO)


def can_ask(options: argparse.Namespace) -> bool:
    """Whether a person is there to answer, and not a program."""
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()) and not options.json


def agrees(question: str) -> bool:
    """Ask for consent. Keys that were pressed earlier do not count, and the end of the input means no."""
    drop_early_keys()
    with contextlib.suppress(EOFError):
        return yes_or_no(question)
    return False
