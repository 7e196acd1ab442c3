"""What a probe declares, and what it is given."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import TYPE_CHECKING, BinaryIO

from ...evidence.log import LogDigest
from ...evidence.parts import Part
from ...evidence.snapshot import Snapshot
from ..install import Target
from .runner import Runner

if TYPE_CHECKING:
    from .workflow_request import WorkflowRequest

LogReader = Callable[[BinaryIO], LogDigest]


@dataclass(frozen=True)
class Visit:
    """One examination under way. A probe fills in the parts of `s` that it provides."""

    s: Snapshot
    target: Target
    runner: Runner
    progress: Callable[[str], None]
    parts: frozenset[Part]
    # Reads what ComfyUI prints in a trial start.
    read_log: LogReader
    workflow: WorkflowRequest | None = None

    @property
    def thorough(self) -> bool:
        """Whether ComfyUI, torch and compilers may be started, and models opened."""
        return self.s.depth != "quick"


@dataclass(frozen=True)
class Probe:
    # The module of this package whose function `probe` takes a Visit. It is imported only if it has to run.
    module: str
    provides: tuple[Part, ...]
    needs: tuple[Part, ...] = ()
    # Asked once what it needs is there. With none, it always runs.
    applies: Callable[[Visit], object] | None = None
    # If these parts are gathered too, it waits for them.
    after: tuple[Part, ...] = ()
    # It measures time or memory, so it waits for all the others.
    alone: bool = False
    # It starts a program that takes long, so the others let it do that first.
    urgent: bool = False

    def load(self) -> ModuleType:
        return importlib.import_module(f"comfy_checks.probes.{self.module}")

    def run(self, visit: Visit) -> None:
        if self.applies is None or self.applies(visit):
            if not self.urgent:
                visit.runner.give_way()
            self.load().probe(visit)
