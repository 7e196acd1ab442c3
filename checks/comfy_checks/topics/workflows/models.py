"""The workflow's models that ComfyUI does not list."""

from __future__ import annotations

from ...core.i18n import N_, _, ngettext
from ...core.text import first_few
from ...evidence.snapshot import Snapshot
from ...knowledge.missing_models import advice, describe, move_for
from ..registry import Result, check
from .given import MOST_LINES, answered, require_packs, workflow


@check(
    "workflow.models",
    N_("ComfyUI lists every model of the workflow"),
    "model-file",
    section="models",
    needs=("workflow",),
)
def models(s: Snapshot) -> Result:
    """Compares each loader's file with the list that it offers, then searches the model folders for it."""
    missing = answered(s, workflow(s).missing_models)
    if not missing:
        require_packs(s)
        return Result("pass", _("Every model that a loaded node names is in its list."))
    needed = any(model.needed for model in missing)
    movable = workflow(s).this_install and any(move_for(s, model) for model in missing)
    return Result(
        "fail" if needed else "warn",
        ngettext("{count} model is missing.", "{count} models are missing.", len(missing)),
        first_few([line for model in missing for line in describe(model)], MOST_LINES),
        _("ComfyUI rejects the workflow with 'Value not in list'.")
        if needed
        else _("Their loaders lead to no output, so the workflow runs without them."),
        advice(missing),
        subjects=[model.name for model in missing],
        repair="move-models" if movable else None,
        repair_options=[("workflow", workflow(s).file)],
    )
