"""Examine a machine or a saved snapshot, and give ranked findings."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..core.cancel import cancellable
from ..core.errors import InputError
from ..core.files import reader_path, require_current_folder
from ..core.findings import SCHEMA, BriefStep, Finding
from ..core.i18n import LANGUAGES, _, choose_language, current_language, language
from ..diagnosis.gather import gather
from ..diagnosis.ranking import ranked_findings
from ..evidence import store
from ..evidence.snapshot import Depth, Snapshot
from ..probes.engine.workflow_request import WorkflowRequest
from ..probes.install import PathLike, locate
from ..topics.registry import select
from . import html, plots
from .installs import named
from .subject import subject_json, subject_rows

DEFAULT_TIMEOUT = 90.0
Progress = Callable[[str], None]


def silent(text: str) -> None:
    """The `progress` of a caller who shows none."""


@dataclass(frozen=True)
class _CardFinding(Finding):
    """A finding that a notebook shows as a card."""

    _language: str = field(default_factory=current_language, repr=False, compare=False)

    def _repr_html_(self) -> str:
        with language(self._language):
            return f"<style>{html.STYLE}</style>{html.finding_html(self)}"


@dataclass(frozen=True, repr=False)
class Report:
    """The findings of one run, the main cause first. `report["check.id"]` gives one."""

    findings: tuple[Finding, ...]
    _snapshot: Snapshot
    _language: str

    def __getitem__(self, check: str) -> Finding:
        return {finding.check: finding for finding in reversed(self.findings)}[check]

    @property
    def ok(self) -> bool:
        """True if nothing failed. Warnings do not count."""
        return all(finding.status != "fail" for finding in self.findings)

    @property
    def rows(self) -> list[tuple[str, str]]:
        """What was examined, as labels and values."""
        with language(self._language):
            return subject_rows(self._snapshot)

    def save(self, path: PathLike) -> Path:
        """Write the evidence as a snapshot, and give its path. If the name is taken, a number is added to it."""
        with language(self._language):
            return store.save(self._snapshot, reader_path(path))

    def plot(self, name: str) -> plots.Chart:
        """Draw "vram" or "backends" from a live run, or a workflow's "models", for a notebook."""
        with language(self._language):
            return plots.plot(self._snapshot, name)

    def to_dict(self) -> dict[str, Any]:
        findings = [finding.to_dict() for finding in self.findings]
        return {"schema": SCHEMA, **subject_json(self._snapshot), "findings": findings}

    def __repr__(self) -> str:
        return "\n".join(f"{finding.status:4}  {finding}" for finding in self.findings)

    def _repr_html_(self) -> str:
        with language(self._language):
            return html.report_html(self.findings, self.rows)


def judge(snapshot: Snapshot, only: Iterable[str] = ()) -> Report:
    """Diagnose evidence that is already there."""
    findings = (_CardFinding(**vars(finding)) for finding in ranked_findings(snapshot, select(only)))
    return Report(tuple(findings), snapshot, current_language())


def check_timeout(timeout: float) -> None:
    if not 0 < timeout < math.inf:
        raise InputError(_("--timeout needs a number of seconds above 0."))


def diagnose(
    comfyui: PathLike | None = None,
    *,
    python: PathLike | None = None,
    args: str | None = None,
    log: PathLike | None = None,
    only: str | Iterable[str] = (),
    quick: bool = False,
    live: bool = False,
    start: bool = False,
    snapshot: PathLike | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    lang: str | None = None,
    progress: Progress | None = None,
    workflow: PathLike | None = None,
    server: str | None = None,
    cancel: threading.Event | None = None,
) -> Report:
    """Examine a ComfyUI install without changing it. The arguments are the doctor's options.

    Raises InputError for a folder, interpreter, log or snapshot that cannot be used,
    and Cancelled once another thread has set `cancel` and every child process has ended.
    """
    code = choose_language(lang)
    if code not in LANGUAGES:
        raise InputError(f"{code} is not a language of this program. Choose from: {', '.join(LANGUAGES)}")
    with language(code), cancellable(cancel):
        names = [
            name.strip() for text in ([only] if isinstance(only, str) else only) for name in text.split(",")
        ]
        wanted = select(names)
        require_current_folder()
        for name, value in {"quick": quick, "live": live, "start": start}.items():
            # Any text counts as true in Python, even "False".
            if value not in (True, False, None):
                raise InputError(_("Set {name} to True or False, without quotes.", name=name))
        if quick and live:
            raise InputError(_("Choose either --quick or --live."))
        if quick and start:
            raise InputError(_("Choose either --quick or --start."))
        check_timeout(timeout)
        if snapshot and (comfyui or python or log or args is not None):
            raise InputError(
                _("A snapshot is diagnosed as it was saved. Leave out --comfyui, --python, --args and --log.")
            )
        if snapshot and workflow:
            raise InputError(_("A snapshot is diagnosed as it was saved. Leave out --workflow."))
        if server is not None and not workflow:
            raise InputError(_("--server needs a workflow to ask about."))
        comfyui, python, snapshot = named(comfyui, python, snapshot)
        if snapshot:
            path = reader_path(snapshot)
            return judge(replace(store.load(path), opened_from=str(path)), names)
        depth: Depth = "quick" if quick else "live" if live else "default"
        progress = progress or silent
        if not comfyui:
            progress(BriefStep(_("Looking for ComfyUI")))
        target = locate(comfyui, python, args)
        request = WorkflowRequest.read(reader_path(workflow), server, target) if workflow else None
        named_log = reader_path(log) if log else None
        s = gather(
            target, depth, timeout, progress, chosen=wanted, log=named_log, workflow=request, start=start
        )
        return judge(s, names)


def needs_trial(
    workflow: PathLike, comfyui: PathLike | None, python: PathLike | None, args: str | None
) -> bool:
    """Whether examining a workflow would start ComfyUI. Raises InputError if it would, and the file is unusable."""
    where = named(comfyui, python)
    target = locate(where.comfyui, where.python, args)
    if where.snapshot or target.running or not (target.root and target.python):
        return False
    WorkflowRequest.read(reader_path(workflow), None, target)
    return True
