"""How a repair or an undo ended."""

from __future__ import annotations

import difflib
from dataclasses import dataclass, field
from typing import Literal

from ..core.text import decode
from ..evidence.journal import PackageChange
from .plan import Edit

Kind = Literal[
    "planned",
    "needless",
    "applied",
    "undone",
    "partly-undone",
    "forgotten",
    "refused",
    "rolled-back",
    "interrupted",
]


@dataclass
class Outcome:
    repair: str | None
    kind: Kind = "planned"
    # For a repair that was applied: what became of the reader's fault.
    verdict: Literal["gone", "remains", "unseen"] | None = None
    summary: str = ""
    evidence: list[str] = field(default_factory=list)
    # The plan: sentences and commands, the packages that change and the requirements that this breaks, and the diff.
    steps: list[str] = field(default_factory=list)
    packages: list[PackageChange] = field(default_factory=list)
    pins: list[str] = field(default_factory=list)
    diff: list[str] = field(default_factory=list)
    next: list[str] = field(default_factory=list)
    # The saved snapshot that the plan is for, if not for this machine.
    snapshot: str | None = None

    @property
    def failed(self) -> bool:
        return self.kind in ("partly-undone", "refused", "rolled-back", "interrupted")


def diff_of(edit: Edit) -> list[str]:
    old, new = (decode(data).removesuffix("\n").split("\n") for data in (edit.old, edit.new))
    return list(difflib.unified_diff(old, new, str(edit.source), str(edit.path), lineterm="", n=2))
