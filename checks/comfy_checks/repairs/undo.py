"""Take back the last repair. This examines nothing, so it works on an install that no longer starts."""

from __future__ import annotations

from ..core.i18n import _
from ..core.text import first_few
from ..evidence.journal import PackageChange
from ..probes.install import Target
from . import changes
from .journal import Journal
from .lock import exclusive, refuse_running
from .outcome import Outcome
from .refusal import Refused, as_refusal


def undo(target: Target, *, forget: bool = False) -> Outcome:
    assert target.install and target.root
    journal = Journal(target.install)
    entry = None
    try:
        with exclusive(target.root):
            journal.clear_stage()
            if (entry := journal.last()) is None:
                return Outcome(
                    None,
                    "needless",
                    summary=_("There is no repair to take back in {path}.", path=target.root),
                )
            if forget:
                entry.mark("forgotten")
                summary = _(
                    "The repair {repair} stays. Its backup is in {path}.",
                    repair=entry.repair,
                    path=entry.folder,
                )
                return Outcome(entry.repair, "forgotten", summary=summary)
            record = entry.read()
            refuse_running(target, packages=bool(record.packages))
            plan = changes.take_back(journal, entry, record)
    except (Refused, OSError) as error:
        refusal = as_refusal(error, journal.folder)
        outcome = Outcome(
            entry.repair if entry else None, "refused", summary=str(refusal), evidence=refusal.evidence
        )
        if entry and entry.state == "undoing" and isinstance(error, OSError):
            outcome.kind, outcome.next = "interrupted", [_("Remove the cause, then run undo again.")]
        return outcome
    packages = [PackageChange(change.name, change.after, change.before) for change in plan.packages]
    outcome = Outcome(
        entry.repair, "undone", evidence=first_few([*plan.stays, *plan.gone]), packages=packages
    )
    if not plan.stays:
        outcome.summary = _("The repair {repair} was taken back.", repair=entry.repair)
        return outcome
    if plan.restores or plan.renames:
        outcome.kind = "partly-undone"
        outcome.summary = _("The repair {repair} was taken back, except for this:", repair=entry.repair)
    else:
        outcome.kind, outcome.packages = "refused", []
        outcome.summary = _("Nothing of the repair {repair} can be taken back as it is.", repair=entry.repair)
    outcome.next = [
        _(
            "Remove the cause, then run undo again. "
            "Or run undo with --forget, to keep what is left and go on to the repair before."
        )
    ]
    return outcome
