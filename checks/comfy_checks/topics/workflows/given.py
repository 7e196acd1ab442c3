"""The workflow that the reader named."""

from __future__ import annotations

from typing import TypeVar

from ...core.i18n import _
from ...core.skip import Blocked, LeftOut, Skip, need
from ...core.text import first_few
from ...evidence.snapshot import Snapshot
from ...evidence.workflow import Workflow
from ..trial import held_back

T = TypeVar("T")
# One pass should tell everything, but not so much that the advice is lost. `subjects` stays whole.
MOST_LINES = 100


def workflow(s: Snapshot) -> Workflow:
    return need(s.workflow, _("No workflow was given. Name one with --workflow."), LeftOut)


def untried_types(s: Snapshot) -> list[str]:
    """List the types of node that may come from a pack which was not loaded."""
    return [node.type for node in workflow(s).missing_nodes or () if node.untried]


def not_judged(s: Snapshot, names: list[str]) -> str:
    if packs := workflow(s).held_back:
        return held_back(packs)
    return _(
        "The node packs were not loaded, so these were not judged: {names}. "
        "For the full answer, start ComfyUI first, or add --start to run the packs in a trial.",
        names=", ".join(first_few(names)),
    )


def require_packs(s: Snapshot) -> None:
    """Raise Skip if some of the workflow's nodes are unknown because their packs were not loaded."""
    if types := untried_types(s):
        raise Skip(not_judged(s, types))


def answered(s: Snapshot, part: T | None) -> T:
    """A part of the workflow's evidence that only ComfyUI itself can give."""
    if workflow(s).does_not_start:
        raise Blocked(_("ComfyUI did not start."), "workflow.nodes")
    why = held_back(packs) if (packs := workflow(s).held_back) else " ".join(workflow(s).unasked)
    return need(part, _("ComfyUI could not be asked which nodes it has. {why}", why=why).strip())
