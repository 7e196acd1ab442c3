"""Gather the evidence that the chosen checks read, and no more."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import BinaryIO

from ..core.errors import InputError
from ..core.findings import BriefStep, Notice
from ..core.i18n import _
from ..evidence.log import LogDigest
from ..evidence.machine import System
from ..evidence.parts import Part
from ..evidence.redact import map_strings, secret_remover
from ..evidence.snapshot import Depth, Snapshot
from ..probes.collect import collect
from ..probes.engine.workflow_request import WorkflowRequest
from ..probes.install import Target
from ..probes.machine.host import this_system
from ..topics.registry import all_checks
from .join import checks_to_join
from .log_reading import read_log
from .run import with_required
from .trial import adopt
from .workflow_needs import checks_for_workflow


def parts_for(ids: Iterable[str], system: System) -> set[Part]:
    """The parts of a snapshot that these checks, and those that they require, read on this system."""
    checks = (all_checks()[id] for id in with_required(ids))
    parts = {
        part
        for check in checks
        if system in (check.systems or [system])
        for part in (*check.needs, *check.uses)
    }
    # The newest log is what a trial start prints, or what the running ComfyUI has printed.
    return parts | {"trial"} if "log" in parts else parts


def _digest(source: Path | BinaryIO, target: Target) -> LogDigest:
    # The launcher's variables are never saved, so their values can be recognised only now.
    clean = secret_remover(target.launch.args, target.env)
    digest = read_log(source, clean=clean)
    for hit in digest.hits:
        hit.lines, hit.values = map_strings([hit.lines, hit.values], clean)
    return digest


def _read_log(named: Path | None, target: Target) -> LogDigest | None:
    path = named or target.latest_log
    try:
        return _digest(path, target) if path else None
    except InputError:
        if named:
            raise
        return LogDigest(str(path), unread="all")


def gather(
    target: Target,
    depth: Depth,
    timeout: float,
    progress: Callable[[str], None],
    *,
    chosen: Sequence[str] = (),
    log: Path | None = None,
    workflow: WorkflowRequest | None = None,
    start: bool = False,
) -> Snapshot:
    """Gather the evidence for the chosen checks, or with none chosen, all of it."""
    digest = _read_log(log, target)
    parts = parts_for(checks_to_join(digest, chosen), this_system()) if chosen else None
    if start and target.root and target.python:
        progress(
            Notice(
                _(
                    "Unless it is running, ComfyUI is now started for a trial. This runs the code of your node packs."
                )
            )
        )
    if parts is not None and (start or ("workflow" in parts and workflow and not workflow.server)):
        parts.add("trial")
    if depth == "quick":
        progress(BriefStep(_("Reading the install's files")))
    s = collect(
        target,
        depth,
        timeout,
        progress,
        parts,
        log=digest,
        workflow=workflow,
        read_log=lambda printed: _digest(printed, target),
        start=start,
    )
    # Only now is it known whether the workflow needs Triton or a compiler, which take long to examine.
    if parts is not None and (further := parts_for(checks_for_workflow(s), this_system()) - parts):
        first, s = s, collect(target, depth, timeout, progress, (parts | further) - {"trial"}, log=digest)
        s.workflow, s.trial, s.start_asked = first.workflow, first.trial, first.start_asked
    s.wanted, s.log, s.log_found = list(chosen), digest, digest is not None and log is None
    adopt(s)
    return s
