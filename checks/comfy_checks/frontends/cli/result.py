"""What a command hands back, to the menu and to programs."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ...core.findings import SCHEMA, Finding
from ...service.doctor import Report


class Result(NamedTuple):
    """The exit status, and what the menu needs to offer the next steps."""

    status: int
    findings: Sequence[Finding] = ()
    report: Report | None = None
    # How a repair or an undo ended.
    outcome: str | None = None
    # The names for `explain` that lead on from the section that was shown.
    linked: Sequence[str] = ()


def print_json(data: Mapping[str, Any]) -> None:
    print(json.dumps({"schema": SCHEMA, **data}, indent=2))


def judged(findings: Sequence[Finding], report: Report | None = None) -> Result:
    """The result of a command that gives findings. Its status is 1 if one of them failed."""
    return Result(int(any(finding.status == "fail" for finding in findings)), findings, report)
