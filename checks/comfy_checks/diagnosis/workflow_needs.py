"""Join a workflow with the checks of the tools that its nodes need, so that their faults show before a run."""

from __future__ import annotations

from dataclasses import replace

from ..core.findings import Finding
from ..core.i18n import _
from ..core.status import ALARMS, Status
from ..evidence.snapshot import Snapshot

NEEDS_CHECK = "workflow.tools"
# The checks whose fault stops a kernel from being built. Whether the package is there, NEEDS_CHECK says itself.
_CHECKS = {
    "triton": (
        *("triton.imports", "triton.matches-torch", "triton.supports-gpu", "triton.ptxas-found"),
        *("triton.ptxas-starts", "triton.assembles", "triton.python-headers", "triton.c-compiler"),
    ),
    "toolkit": (
        *("toolkit.needed", "toolkit.complete", "toolkit.host-compiler", "toolkit.ninja"),
        *("toolkit.matches-torch", "toolkit.supports-gpu", "toolkit.compiles"),
    ),
}


def checks_for_workflow(s: Snapshot) -> dict[str, list[str]]:
    """Each check that the workflow depends on, with the types of the nodes that make it so."""
    ours = s.workflow and s.workflow.this_install and s.may_use_cuda and not s.on_cpu
    needs = s.workflow.needs if s.workflow and ours else None
    return {id: types for need, types in (needs or {}).items() for id in _CHECKS.get(need, ())}


def _status(id: str, finding: Finding) -> Status | None:
    """What a finding counts for, now that the workflow depends on this check. None if it shows no fault."""
    if finding.status in ALARMS:
        return "fail" if id in _CHECKS["triton"] else finding.status
    # A card that Triton does not support is only a note while nothing is known to use Triton.
    return "warn" if (finding.check, finding.status) == ("triton.supports-gpu", "info") else None


def join_workflow(s: Snapshot, findings: dict[str, Finding]) -> dict[str, Finding]:
    """Make the faults of the tools that the workflow needs more serious, and name the nodes that need them."""
    joined = dict(findings)
    for id, types in checks_for_workflow(s).items():
        finding = findings.get(id)
        # The fault may be reported by a check that this one requires.
        finding = findings.get(finding.cause, finding) if finding and finding.cause else finding
        if finding and (status := _status(id, finding)):
            joined[finding.check] = replace(
                finding,
                status=status,
                evidence=(
                    *finding.evidence,
                    _("The workflow needs this for: {types}", types=", ".join(types)),
                ),
                subjects=(*finding.subjects, *types),
                background=False,
            )
    return joined
