"""Cancelling long work from another thread."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator
from contextvars import ContextVar

from .errors import InputError

_cancel: ContextVar[threading.Event | None] = ContextVar("cancel", default=None)


class Cancelled(BaseException):
    """The caller cancelled the work. Like Ctrl+C, it passes every `except Exception`."""


class StopEvent(threading.Event):
    """An event whose `is_set` is also true once the work that created it is cancelled."""

    def __init__(self) -> None:
        super().__init__()
        self._cancel = _cancel.get()

    def is_set(self) -> bool:
        return super().is_set() or bool(self._cancel and self._cancel.is_set())


def raise_if_cancelled() -> None:
    """Raise Cancelled if the work was cancelled. Call it before using a child's output, which may be cut short."""
    if (cancel := _cancel.get()) and cancel.is_set():
        raise Cancelled


@contextlib.contextmanager
def cancellable(cancel: threading.Event | None) -> Iterator[None]:
    """Let this event cancel the work in the block. With None, that of an outer block still does."""
    previous = _cancel.set(cancel or _cancel.get())
    try:
        raise_if_cancelled()
        yield
    except InputError:
        # A program that was ended looks like one that does not work.
        raise_if_cancelled()
        raise
    finally:
        _cancel.reset(previous)
