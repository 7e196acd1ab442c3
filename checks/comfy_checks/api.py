"""From a machine, or a saved snapshot, to ranked findings. Every front end calls this."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .core.errors import InputError
from .core.files import reader_path, require_current_folder
from .core.findings import SCHEMA, BriefStep, Finding
from .core.i18n import LANGUAGES, _, choose_language, current_language, language
from .evidence import store
from .evidence.snapshot import Depth, Snapshot
from .probes.install import PathLike, locate
from .topics.registry import select

if TYPE_CHECKING:
    from .frontends.output.plots import Chart

DEFAULT_TIMEOUT = 90.0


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

    def save(self, path: PathLike) -> Path:
        """Write the evidence as a snapshot, and give its path. If the name is taken, a number is added to it."""
        with language(self._language):
            return store.save(self._snapshot, reader_path(path))

    def plot(self, name: str) -> Chart:
        """Draw "vram" or "backends" from a live run, or a workflow's "models", for a notebook."""
        from .frontends.output import plots

        with language(self._language):
            return plots.plot(self._snapshot, name)

    def to_dict(self) -> dict[str, Any]:
        from .frontends.output.subject import subject_json

        findings = [finding.to_dict() for finding in self.findings]
        return {"schema": SCHEMA, **subject_json(self._snapshot), "findings": findings}

    def __repr__(self) -> str:
        return "\n".join(f"{finding.status:4}  {finding}" for finding in self.findings)

    def _repr_html_(self) -> str:
        from .frontends.output.html import report_html
        from .frontends.output.subject import subject_rows

        with language(self._language):
            return report_html(self.findings, subject_rows(self._snapshot))


def judge(snapshot: Snapshot, only: Iterable[str] = ()) -> Report:
    """Diagnose evidence that is already there."""
    from .diagnosis.ranking import ranked_findings

    return Report(tuple(ranked_findings(snapshot, select(only))), snapshot, current_language())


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
    progress: Callable[[str], None] | None = None,
    workflow: PathLike | None = None,
    server: str | None = None,
) -> Report:
    """Examine a ComfyUI install without changing it. The arguments are the doctor's options.

    Raises InputError for a folder, interpreter, log or snapshot that cannot be used.
    """
    code = choose_language(lang)
    if code not in LANGUAGES:
        raise InputError(f"{code} is not a language of this program. Choose from: {', '.join(LANGUAGES)}")
    with language(code):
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
        if not 0 < timeout < math.inf:
            raise InputError(_("--timeout needs a number of seconds above 0."))
        if snapshot and (comfyui or python or log or args is not None):
            raise InputError(
                _("A snapshot is diagnosed as it was saved. Leave out --comfyui, --python, --args and --log.")
            )
        if snapshot and workflow:
            raise InputError(_("A snapshot is diagnosed as it was saved. Leave out --workflow."))
        if server is not None and not workflow:
            raise InputError(_("--server needs a workflow to ask about."))
        if not (snapshot or comfyui or python):
            snapshot, comfyui, python = (
                os.environ.get(f"COMFY_CHECKS_{n}") for n in ("SNAPSHOT", "COMFYUI", "PYTHON")
            )
        if snapshot:
            path = reader_path(snapshot)
            return judge(replace(store.load(path), opened_from=str(path)), names)
        depth: Depth = "quick" if quick else "live" if live else "default"
        from .diagnosis.gather import gather

        named_log = reader_path(log) if log else None
        progress = progress or (lambda text: None)
        if not comfyui:
            progress(BriefStep(_("Looking for ComfyUI")))
        target, request = locate(comfyui, python, args), None
        if workflow:
            from .probes.engine.workflow_request import WorkflowRequest

            request = WorkflowRequest.read(reader_path(workflow), server, target)
        return judge(
            gather(
                target,
                depth,
                timeout,
                progress,
                chosen=wanted,
                log=named_log,
                workflow=request,
                start=start,
            ),
            names,
        )
