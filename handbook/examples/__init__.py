"""Snapshots that show each check passing and failing, for the site and for the tests.

Each check's file declares a constructed fault. A recording from the lab takes its place on the site.
"""

from __future__ import annotations

import functools
from dataclasses import dataclass

from comfy_checks.core.findings import Finding
from comfy_checks.diagnosis.run import run_checks
from comfy_checks.evidence.snapshot import Snapshot
from comfy_checks.topics.examples import FAULTS, Fault
from comfy_checks.topics.registry import all_checks

from .. import recordings
from .machines import portable


@dataclass(frozen=True)
class Example(Fault):
    """A check's declared fault, on a constructed machine."""

    def passing(self) -> Snapshot:
        snapshot = portable()
        if self.setup:
            self.setup(snapshot)
        return snapshot

    def failing(self) -> Snapshot:
        snapshot = self.passing()
        self.fault(snapshot)
        return snapshot


@functools.cache
def examples() -> dict[str, Example]:
    if lacking := [id for id in all_checks() if id not in FAULTS]:
        raise LookupError(
            f"Declare an example with @fault, in the file of each of these checks: {', '.join(lacking)}"
        )
    return {id: Example(**vars(FAULTS[id])) for id in all_checks()}


@functools.cache
def _constructed(check: str, passing: bool) -> Snapshot:
    example = examples()[check]
    return example.passing() if passing else example.failing()


def shown(check: str, *, passing: bool) -> tuple[Snapshot, Finding]:
    """The snapshot that the site shows. Only a check that has no recording gets a constructed one."""
    if name := recordings.name_for(check, passing=passing):
        snapshot = recordings.load(name)
        return snapshot, recordings.finding(name, snapshot, check)
    snapshot = _constructed(check, passing)
    return snapshot, run_checks(snapshot, [check])[check]
