"""List what has changed in an install, the likeliest cause of its trouble first."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..advice import shell
from ..core.errors import InputError
from ..core.files import reader_path
from ..core.i18n import _, current_language
from ..core.records import build
from ..diagnosis import suspects
from ..diagnosis.compare import compare
from ..evidence import store
from ..evidence.redact import snapshot_data
from ..evidence.snapshot import Snapshot
from ..probes.packs.history import read_history
from ..topics.after_update.rollback import same_install
from .doctor import Report, diagnose
from .subject import install_rows


class Changes(NamedTuple):
    report: Report
    # The install that was compared, as labels and values.
    rows: list[tuple[str, str]]
    # Sentences and commands.
    next_steps: list[str]


def changes(since: str | None = None, **options: Any) -> Changes:
    """Compare with the snapshot `since`, or else go by the dates of files. `options` are those of `diagnose`."""
    old = None if since is None else store.load(reader_path(since))
    today = diagnose(**options, quick=True, lang=current_language())
    s, next_steps = today._snapshot, []
    if s.install is None:
        raise InputError(_("No ComfyUI was found. Name its folder with --comfyui."))
    if old and since:
        # The saved one has no secrets in its flags, so this one must not have them either.
        changes, unknown = compare(old, build(Snapshot, snapshot_data(s)))
        findings = suspects.between_snapshots(changes, unknown, s, today.findings)
        if any(change.kind == "packages" for change in changes) and same_install(old, s):
            back = shell.again(s, "fix", "rollback", f"--to={reader_path(since).absolute()}")
            next_steps = [_("To see how the packages can be put back:"), back]
    elif s.opened_from:
        findings = [suspects.no_record(_("A snapshot holds no dates. Name an earlier one with --since."))]
    else:
        findings = suspects.by_date(read_history(s), s, today.findings)
    if any(finding.status == "warn" for finding in findings):
        next_steps += [_("The doctor gives the steps:"), shell.doctor(s)]
    return Changes(Report(tuple(findings), s, current_language()), install_rows(s), next_steps)
