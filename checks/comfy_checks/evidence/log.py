"""What a snapshot keeps of a log: facts and matched lines, never the whole text."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal


@dataclass
class LogHit:
    """One thing that went wrong, with its repeats folded."""

    signature: str
    problem: str | None
    lines: list[str] = field(default_factory=list)
    line_number: int = 0
    count: int = 1
    fatal: bool = True
    values: dict[str, str] = field(default_factory=dict)
    # "stopped" (the same as `fatal`), "node" (it failed to load), "survived", "warning" or "note".
    outcome: str = ""


@dataclass
class LogDigest:
    """The last start in a log. Hits are ranked, the main cause first."""

    source: str
    banner: dict[str, str] = field(default_factory=dict)
    hits: list[LogHit] = field(default_factory=list)
    starts: int = 1
    # What was not read: the beginning of a very long log, or all of one that was found and is unreadable.
    unread: Literal["", "beginning", "all"] = ""

    @property
    def alarms(self) -> list[LogHit]:
        """The hits that are more than a harmless note."""
        return [hit for hit in self.hits if hit.outcome != "note"]

    def about(self, *problems: str) -> list[LogHit]:
        return [hit for hit in self.hits if hit.problem in problems]
