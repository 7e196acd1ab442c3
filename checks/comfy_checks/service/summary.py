"""The sentences that sum up a list of findings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from ..core.findings import Finding
from ..core.i18n import _
from ..core.status import ALARMS, STATUSES


def tally(findings: Sequence[Finding]) -> str:
    """Count the findings of each status."""
    counts: Counter[str] = Counter(finding.status for finding in findings)
    return _(
        "Failed {fail}, warnings {warn}, notes {info}, passed {pass}, skipped {skip}.",
        **{s: counts[s] for s in STATUSES},
    )


def verdict(findings: Sequence[Finding]) -> str:
    """Say which finding to start with, or that there is none."""
    if findings and findings[0].status in ALARMS:
        return _("Start with {check}.", check=findings[0].check)
    judged = {finding.check for finding in findings}
    if cause := next((f.cause for f in findings if f.cause and f.cause not in judged), None):
        return _("Some checks could not run. Start with {check}.", check=cause)
    if broken := next((finding.check for finding in findings if finding.skip_reason == "error"), None):
        return _("The check {check} broke, so a fault may have been missed.", check=broken)
    if all(finding.status == "skip" for finding in findings):
        return _("Nothing could be checked.")
    return _("No fault was found by the checks that ran.")
