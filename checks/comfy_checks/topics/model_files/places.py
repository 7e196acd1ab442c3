"""Model files that lie in the wrong folder, and where a file that the log calls missing really is."""

from __future__ import annotations

from ...advice.missing_models import TIES, advice, describe, repairable
from ...core.i18n import N_, _
from ...core.skip import NotApplicable, need
from ...core.text import first_few
from ...evidence import required
from ...evidence.contents import Models
from ...evidence.snapshot import Snapshot
from ...knowledge.loaders import KIND_NAMES
from ..registry import Result, check
from .checks import require_all_read


def _models(s: Snapshot) -> Models:
    required.install(s)
    required.not_quick(s)
    return need(s.models, _("The model folders were not examined."))


@check(
    "models.placed",
    N_("Each model lies in the folder for its kind"),
    "model-file",
    section="kinds",
    needs=("install", "paths", "models"),
)
def placed(s: Snapshot) -> Result:
    """Tells a safetensors file's kind from the names in its header. A file of no known kind is left alone."""
    need(_models(s).examined or None, _("No model file was found."), NotApplicable)
    misplaced = need(_models(s).misplaced, _("Which folder this ComfyUI reads for each kind is unknown."))
    if not misplaced:
        require_all_read(s, _models(s))
        return Result("pass", _("No header shows a file in the wrong folder."))
    seen = [
        _(
            "{path} is {kind}, in {folder}. It belongs in {right}",
            path=one.path,
            kind=_(KIND_NAMES[one.kind]),
            folder=one.folder,
            right=s.path(one.belongs).parent,
        )
        for one in misplaced
    ]
    seen += [_(TIES[one.tie][0], path=one.path) for one in misplaced if one.tie]
    move = N_("Move each other file, with any preview or notes of its name. Then press R on ComfyUI's page.")
    if not any(one.tie for one in misplaced):
        move = N_("Move each file, with any preview or notes of its name. Then press R on ComfyUI's page.")
    steps = dict.fromkeys(
        TIES[one.tie][1] if one.tie else move for one in sorted(misplaced, key=lambda one: not one.tie)
    )
    return Result(
        "warn",
        _("Some model files lie in the folder for another kind."),
        first_few(seen),
        _("The right loader does not list them, and the one that does cannot load them."),
        [_(step) for step in steps],
        subjects=[s.path(one.path).name for one in misplaced],
        repair=None if all(one.tie for one in misplaced) else "move-models",
    )


@check(
    "models.found",
    N_("The models that the log calls missing are there"),
    "model-file",
    section="not-in-list",
    needs=("install", "paths", "models"),
    explains=("model-missing", "model-path-empty"),
    same=("file",),
)
def found(s: Snapshot) -> Result:
    """Searches the model folders for each file that the log names, and for files with nearly that name."""
    sought = need(_models(s).sought or None, _("No log calls a model missing."), NotApplicable)
    missing = [model for model in sought if not (model.found and model.found[0].difference == "there")]
    if not missing:
        return Result("pass", _("Those files are there now."), [model.name for model in sought])
    return Result(
        "warn",
        _("A workflow asked for a model that ComfyUI does not list."),
        [line for model in missing for line in describe(model)],
        _("A workflow that loads one of them stops. Other workflows still run."),
        advice(missing),
        subjects=[model.name for model in missing],
        # The repair reads the install's latest log, and no other.
        repair="move-models" if s.log_found and repairable(s, missing) else None,
    )
