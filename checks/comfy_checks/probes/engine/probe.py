"""What a probe declares, and what it is given."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import BinaryIO

from ...evidence.log import LogDigest
from ...evidence.parts import Part
from ...evidence.snapshot import Snapshot
from ..install import Target
from .runner import Runner
from .workflow_request import WorkflowRequest

LogReader = Callable[[BinaryIO], LogDigest]


@dataclass(frozen=True)
class ProbeContext:
    """What a probe is given: the snapshot `s` to fill in, the install, and the means to examine it."""

    s: Snapshot
    target: Target
    runner: Runner
    progress: Callable[[str], None]
    # The parts of the snapshot that are being gathered.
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
    """A function that fills in some parts of a snapshot, and the conditions for running it."""

    run: Callable[[ProbeContext], None]
    provides: tuple[Part, ...]
    needs: tuple[Part, ...] = ()
    # Asked once what it needs is there. With none, it always runs.
    applies: Callable[[ProbeContext], object] | None = None
    # If these parts are gathered too, it waits for them.
    after: tuple[Part, ...] = ()
    # It measures time or memory, so it waits for all the others.
    alone: bool = False
