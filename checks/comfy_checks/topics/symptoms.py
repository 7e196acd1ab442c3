"""Soften a verdict where a setting has caused no error yet, or where a program may only have been slow."""

from __future__ import annotations

from collections.abc import Sequence

from ..core.i18n import _
from ..core.status import Status
from ..evidence.snapshot import Snapshot


def if_logged(s: Snapshot, signature: str, naming: Sequence[str] = ("",)) -> Status:
    """A warning if the log holds this message with one of these words in it, and otherwise a note."""
    hits = [hit for hit in s.log.alarms if hit.signature == signature] if s.log else []
    text = " ".join(line for hit in hits for line in (*hit.lines, *hit.values.values())).lower()
    return "warn" if hits and any(word.lower() in text for word in naming) else "info"


def more_time() -> str:
    return _("A slow disk or a virus scan can take this long once: run the doctor again with --timeout=300.")


def more_time_first(fix: Sequence[str], *, timed_out: bool) -> list[str]:
    return [more_time(), _("If that does not help:"), *fix] if timed_out else list(fix)
