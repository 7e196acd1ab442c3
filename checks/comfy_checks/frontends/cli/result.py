"""What a command hands back, to the menu and to programs."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ...core.findings import SCHEMA, Finding

if TYPE_CHECKING:
    from ...evidence.snapshot import Snapshot
    from ...repairs.outcome import Kind, Outcome


class Result(NamedTuple):
    """The exit status, and what the menu needs to offer the next steps."""

    status: int
    findings: Sequence[Finding] = ()
    snapshot: Snapshot | None = None
    # How a repair or an undo ended.
    outcome: Kind | None = None
    # The names for `explain` that lead on from the section that was shown.
    linked: Sequence[str] = ()


def print_json(data: Mapping[str, Any]) -> None:
    print(json.dumps({"schema": SCHEMA, **data}, indent=2))


def judged(findings: Sequence[Finding], snapshot: Snapshot | None = None) -> Result:
    return Result(int(any(finding.status == "fail" for finding in findings)), findings, snapshot)


def concluded(outcome: Outcome, *, as_json: bool) -> Result:
    """Print how a repair or an undo ended."""
    from ..output.outcome import show_outcome

    show_outcome(outcome, as_json=as_json)
    return Result(int(outcome.failed), outcome=outcome.kind)
