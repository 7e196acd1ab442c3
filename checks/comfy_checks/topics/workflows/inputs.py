"""Inputs that ComfyUI would reject as the workflow is queued."""

from __future__ import annotations

from ...core.i18n import N_, _, ngettext
from ...core.skip import Skip
from ...core.text import first_few
from ...evidence.snapshot import Snapshot
from ...evidence.workflow import InputFault, InvalidInput
from ..registry import Result, check
from .given import MOST_LINES, answered, not_judged, require_packs, workflow

_RENEW = N_("A node has changed since the workflow was saved. Add it afresh, and set and connect it again.")
# What was seen, and what to do about it.
_FAULTS: dict[InputFault, tuple[str, str]] = {
    "no-output": (
        N_("No node saves or shows anything."),
        N_("Add a Save or Preview node, or unmute the one that is there."),
    ),
    "loop": (N_("{node} is part of a loop of links."), N_("Remove one link of the loop.")),
    "unlinked": (
        N_("{node}: the required input {input} is missing."),
        N_("Connect each required input. The node before it may be muted or bypassed."),
    ),
    "link-type": (N_("{node}: {input} takes {expected}, but is connected to {value}."), _RENEW),
    "choice": (
        N_("{node}: this ComfyUI does not offer {value} for {input}."),
        N_("Choose another value in the node, or get the pack or the newer ComfyUI that adds this one."),
    ),
    "empty": (
        N_("{node}: nothing is chosen for {input}, and its list is empty."),
        N_("Add a model or file of the kind that the node loads, press R in ComfyUI's page, and choose it."),
    ),
    "range": (N_("{node}: {input} is {value}, outside {expected}."), N_("Set a value within the limits.")),
    "number": (N_("{node}: {input} is not a number."), _RENEW),
    "file": (
        N_("{node}: the input file {value} is not there."),
        N_("The author's files do not come with a workflow. Upload your own in that node."),
    ),
}


def _name(found: InvalidInput) -> str:
    return f"{found.node_type} #{found.node} {found.input}" + (f" ({found.value})" if found.value else "")


def _line(found: InvalidInput) -> str:
    node, value = f"{found.node_type} #{found.node}", found.value or _("the saved value")
    if found.fault == "file" and not found.value:
        return _("{node}: its input file is not there.", node=node)
    return _(_FAULTS[found.fault][0], node=node, input=found.input, value=value, expected=found.expected)


@check(
    "workflow.inputs",
    N_("ComfyUI accepts the workflow's inputs"),
    "workflow-invalid",
    section="workflow-invalid",
    needs=("workflow",),
    explains=(
        "input-invalid",
        "prompt-rejected",
        "model-type-unknown",
    ),
)
def inputs(s: Snapshot) -> Result:
    """Judges links, choices, numbers and input files of each node that leads to an output. Nothing is queued."""
    invalid = sorted(answered(s, workflow(s).invalid), key=lambda found: not found.certain)
    # A pack may add choices to ComfyUI's own nodes, as several do with samplers and schedulers.
    doubts = [_name(one) for one in invalid if workflow(s).packs_left_out and one.fault == "choice"]
    invalid = [one for one in invalid if not (doubts and one.fault == "choice")]
    if not invalid and doubts:
        raise Skip(not_judged(s, doubts))
    if not invalid and (unseen := workflow(s).unseen_files):
        raise Skip(
            _(
                "ComfyUI did not say whether it has these input files: {names}. No other input is missing or invalid.",
                names=", ".join(first_few(unseen)),
            )
        )
    if not invalid:
        require_packs(s)
        return Result("pass", _("No input of a loaded node is missing or invalid."))
    if invalid[0].certain:
        impact = _("ComfyUI runs no output that depends on one of them.")
    else:
        impact = _("ComfyUI rejects them, unless the node's pack checks its inputs in its own way.")
    return Result(
        "fail" if invalid[0].certain else "warn",
        ngettext(
            "{count} input is missing or invalid.", "{count} inputs are missing or invalid.", len(invalid)
        ),
        first_few([_line(found) for found in invalid], MOST_LINES),
        impact,
        [
            *dict.fromkeys(_(_FAULTS[found.fault][1]) for found in invalid),
            *([not_judged(s, doubts)] if doubts else []),
        ],
        subjects=[
            name
            for found in invalid
            for name in (found.node_type, found.fault in ("file", "choice") and found.value)
            if name
        ],
    )
