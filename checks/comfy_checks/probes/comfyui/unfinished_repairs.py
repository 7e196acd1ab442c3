"""The repairs that were interrupted, by the journal."""

from __future__ import annotations

from ...evidence.journal import History
from ..engine.probe import Visit


def probe(v: Visit) -> None:
    if v.s.install:
        v.s.unfinished_repairs = [
            entry.repair for entry in History(v.s.install).entries() if entry.interrupted
        ]
