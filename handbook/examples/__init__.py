"""Snapshots that show each check passing and failing, for the site and for the tests.

Each module here declares constructed faults. A recording from the lab takes their place on the site.
"""

from __future__ import annotations

import functools
import importlib
import pickle
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass

from comfy_checks.core.findings import Finding
from comfy_checks.core.status import Status
from comfy_checks.diagnosis.run import run_checks
from comfy_checks.evidence.snapshot import Snapshot

from .. import recordings
from .machines import portable

Change = Callable[[Snapshot], None]


@functools.cache
def _healthy() -> bytes:
    """Thousands of tests start from this machine, and a copy is far quicker to make than a new one."""
    return pickle.dumps(portable())


@dataclass(frozen=True)
class Example:
    fault: Change
    status: Status
    # What the healthy machine needs for this check to pass and not skip.
    setup: Change | None = None

    def passing(self) -> Snapshot:
        snapshot: Snapshot = pickle.loads(_healthy())
        if self.setup:
            self.setup(snapshot)
        return snapshot

    def failing(self) -> Snapshot:
        snapshot = self.passing()
        self.fault(snapshot)
        return snapshot


_EXAMPLES: dict[str, Example] = {}


def fault(check: str, status: Status = "fail", setup: Change | None = None) -> Callable[[Change], Change]:
    """Declare the change to a healthy machine that gives a check this status."""

    def declare(change: Change) -> Change:
        _EXAMPLES[check] = Example(change, status, setup)
        return change

    return declare


@functools.cache
def examples() -> dict[str, Example]:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return _EXAMPLES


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
