"""The workflow that the reader named."""

from __future__ import annotations

from typing import TypeVar

from ...core.i18n import _
from ...core.skip import Blocked, LeftOut, need
from ...evidence.snapshot import Snapshot
from ...evidence.workflow import Workflow

T = TypeVar("T")
# One pass should tell everything, but not so much that the advice is lost. `subjects` stays whole.
MOST_LINES = 100


def workflow(s: Snapshot) -> Workflow:
    return need(s.workflow, _("No workflow was given. Name one with --workflow."), LeftOut)


def answered(s: Snapshot, part: T | None) -> T:
    """A part of the workflow's evidence that only ComfyUI itself can give."""
    if workflow(s).does_not_start:
        raise Blocked(_("ComfyUI did not start."), "workflow.nodes")
    why = " ".join(workflow(s).unasked)
    return need(part, _("ComfyUI could not be asked which nodes it has. {why}", why=why).strip())
