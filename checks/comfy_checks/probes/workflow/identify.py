"""Have the install's own code say what each of the workflow's models is."""

from __future__ import annotations

from ...core.i18n import _
from ...core.records import build
from ...evidence.models import Identity, LoraFit
from ...evidence.workflow import Workflow
from ...knowledge.loaders import FOLDER_OF, FOLDERS
from ..engine.comfy_jobs import child_for
from ..engine.probe import ProbeContext

_JOB = "model_probe.identify"


def identify_models(ctx: ProbeContext, workflow: Workflow) -> None:
    """Fill in each model's identity. That imports torch, so it is done only if there is something to compare."""
    models = workflow.models or []
    readable = {
        index: model
        for index, model in enumerate(models)
        if model.kind
        and model.node_type in FOLDER_OF
        and model.kind in FOLDERS[FOLDER_OF[model.node_type]].takes
    }
    pairings = [one for one in workflow.pairings if one.part in readable and one.model in readable]
    paired = {index for one in pairings for index in (one.part, one.model)}
    files = [
        model
        for index, model in readable.items()
        if model.kind != "lora" and (index in paired or model.folder == "checkpoints")
    ]
    if not (files and ctx.thorough and ctx.target.python):
        return
    loras = [one for one in pairings if one.role == "lora"]
    ctx.progress(_("Identifying the models from their headers"))
    request = {
        "root": str(ctx.target.root),
        "files": [(model.folder, model.path) for model in files],
        "loras": [(models[one.part].path, models[one.model].path) for one in loras],
    }
    answers = child_for(ctx.target, ctx.runner).ask([(_JOB, [])], request)
    ctx.s.failures.update(answers.failures)
    if result := answers.results.get(_JOB):
        for model, found in zip(files, result["files"], strict=True):
            model.identity = found and build(Identity, found)
        for pairing, fit in zip(loras, result["loras"], strict=True):
            pairing.fit = fit and build(LoraFit, fit)
