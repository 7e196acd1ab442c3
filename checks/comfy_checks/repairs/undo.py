"""Take back the last repair. This examines nothing, so it works on an install that no longer starts."""

from __future__ import annotations

from ..core.i18n import _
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
                    None, "needless", _("There is no repair to take back in {path}.", path=target.root)
                )
            if forget:
                entry.mark("forgotten")
                summary = _(
                    "The repair {repair} stays. Its backup is in {path}.",
                    repair=entry.repair,
                    path=entry.folder,
                )
                return Outcome(entry.repair, "forgotten", summary)
            record = entry.read()
            refuse_running(target, packages=bool(record.packages))
            changes.revert(journal, entry, record)
    except (Refused, OSError) as error:
        refusal = as_refusal(error, journal.folder)
        outcome = Outcome(entry.repair if entry else None, "refused", str(refusal), refusal.evidence)
        if entry and entry.state == "undoing" and isinstance(error, OSError):
            outcome.kind, outcome.next = "interrupted", [_("Remove the cause, then run undo again.")]
        return outcome
    packages = [PackageChange(change.name, change.after, change.before) for change in record.packages]
    summary = _("The repair {repair} was taken back.", repair=entry.repair)
    return Outcome(entry.repair, "undone", summary, packages=packages)
