"""The workflow names models that ComfyUI does not list, or cannot load."""

from __future__ import annotations

from ...advice.missing_models import advice, describe, repairable
from ...advice.model_faults import MILD, describe_file, describe_paths, file_advice, paths_advice
from ...core.i18n import N_, _, ngettext
from ...core.skip import Skip
from ...core.text import first_few
from ...evidence.contents import PathsProblem
from ...evidence.models import Lookalike, MissingModel
from ...evidence.snapshot import Snapshot
from ..examples import fault, there
from ..registry import Result, check
from .given import MODELS, MOST_LINES, answered, require_packs, with_workflow, workflow


def _hiding_paths(s: Snapshot, missing: list[MissingModel]) -> list[PathsProblem]:
    """Find the mistakes in the extra model paths that may be why models are missing."""
    differences = [model.found[0].difference if model.found else "absent" for model in missing]
    problems = s.paths.problems if s.paths and workflow(s).this_install else []
    # Folders hidden by a wrong key or file name were searched, so a model that lies there is "unread".
    return [
        problem
        for problem in problems
        if ("unread" if problem.kind in ("key", "misnamed") else "absent") in differences
    ]


@check(
    "workflow.models",
    N_("Every model of the workflow is listed and whole"),
    "model-file",
    section="models",
    needs=("workflow",),
    uses=("paths",),
)
def models(s: Snapshot) -> Result:
    """Compares each loader's file with the list that it offers, searches the model folders for it, and reads its header."""
    named, bad = answered(s, workflow(s).missing_models), workflow(s).bad_models
    missing = [model for model in named if model.loaded or model.found is not None]
    if not (missing or bad):
        if named:
            names = ", ".join(first_few([model.name for model in named]))
            raise Skip(
                _(
                    "Nodes that this server lacks name these models, and its disk cannot be searched: {names}",
                    names=names,
                )
            )
        require_packs(s)
        return Result("pass", _("No model that the workflow names is missing."))
    summary = []
    if missing:
        summary.append(ngettext("{count} model is missing.", "{count} models are missing.", len(missing)))
    if bad:
        summary.append(
            ngettext("{count} model file has a fault.", "{count} model files have a fault.", len(bad))
        )
    rejected = any(model.needed and model.loaded for model in missing)
    stops = any(file.kind not in MILD for file in bad)
    if rejected:
        impact = _("ComfyUI rejects the workflow with 'Value not in list'.")
    elif bad:
        impact = _("The run stops at a file that cannot be loaded.")
    elif any(model.needed for model in missing):
        impact = _("Their nodes will need them once they are loaded.")
    else:
        impact = _("Their loaders lead to no output, so the workflow runs without them.")
    paths = _hiding_paths(s, missing)
    seen = [
        *map(describe_paths, paths),
        *map(describe_file, bad),
        *(line for one in missing for line in describe(one)),
    ]
    movable = workflow(s).this_install and repairable(s, missing)
    return Result(
        "fail" if rejected or stops else "warn",
        " ".join(summary),
        first_few(seen, MOST_LINES),
        impact,
        dict.fromkeys([*map(paths_advice, paths), *(file_advice(s, file) for file in bad), *advice(missing)]),
        subjects=[*(model.name for model in missing), *(s.path(file.path).name for file in bad)],
        repair="move-models" if movable else None,
        repair_options=[("workflow", workflow(s).file)],
    )


@fault("workflow.models", setup=with_workflow)
def absent_models(s: Snapshot) -> None:
    lora = MissingModel("style.safetensors", "LoraLoader", "loras", MODELS + r"\loras")
    lora.found = [Lookalike(MODELS + r"\checkpoints\style (1).safetensors", "renamed")]
    vae = MissingModel("ae.safetensors", "VAELoader", "vae", MODELS + r"\vae", found=[])
    there(s.workflow).missing_models = [lora, vae]
