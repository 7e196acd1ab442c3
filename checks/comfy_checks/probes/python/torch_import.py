"""Import torch in ComfyUI's Python, then whichever of its GPUs, comfy-kitchen and compiled packages are wanted."""

from __future__ import annotations

from ...analysis.compiled import PACKAGES, import_job
from ...core.i18n import N_, _
from ...evidence.contents import WheelImport
from ...evidence.install import Kitchen, TorchGpus, TorchImport
from ...evidence.parts import Part
from ..engine.comfy_jobs import child_for, request_for
from ..engine.jobs import Answers, Job
from ..engine.probe import ProbeContext

_TORCH = "torch_probe.load"


def jobs_for(ctx: ProbeContext) -> list[Job]:
    after_torch: dict[Part, list[str]] = {
        "torch_gpus": ["torch_probe.gpus"],
        "kitchen": ["kitchen_probe.load"],
        "wheels": [import_job(name) for name in PACKAGES],
    }
    later = [(job, [_TORCH]) for part, jobs in after_torch.items() if part in ctx.parts for job in jobs]
    return [(_TORCH, []), *later]


def take_from_trial(ctx: ProbeContext, answers: Answers, noise: list[str]) -> None:
    """Use the answers that a trial start gave, to save importing torch again.

    If a job failed for more than an absent package they are dropped, since a fresh process shows that better.
    """
    absent = [
        job for job, failure in answers.failures.items() if "No module named" in " ".join(failure.lines)
    ]
    if _TORCH in answers.results and all(job in (*answers.results, *absent) for job, _needs in jobs_for(ctx)):
        answers.results[_TORCH]["noise"] = noise
        _take(ctx, answers)


def probe(ctx: ProbeContext) -> None:
    if ctx.target.python is None or ctx.s.torch:
        return
    doing = {
        _TORCH: N_("Importing torch in ComfyUI's Python"),
        "kitchen_probe.load": N_("Loading comfy-kitchen"),
        import_job(PACKAGES[0]): N_("Importing the compiled packages"),
    }
    child = child_for(ctx.target, ctx.runner)
    child.on_job = lambda job: ctx.progress(_(doing[job])) if job in doing else None
    _take(ctx, child.ask(jobs_for(ctx), request_for(ctx.target), prepare="flags_probe.apply"))


def _take(ctx: ProbeContext, answers: Answers) -> None:
    s = ctx.s
    s.torch = answers.get(_TORCH, TorchImport)
    s.torch_gpus = answers.get("torch_probe.gpus", TorchGpus)
    s.kitchen = answers.get("kitchen_probe.load", Kitchen)
    if s.torch and "wheels" in ctx.parts:
        present = [name for name in PACKAGES if answers.results.get(import_job(name)) is not None]
        s.wheels = {
            name: loaded for name in present if (loaded := answers.get(import_job(name), WheelImport))
        }
    s.failures.update(answers.failures)
