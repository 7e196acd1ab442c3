"""The workflow's models are larger than this machine's memory."""

from __future__ import annotations

from ...core.i18n import N_, _
from ...core.sizes import GIB, gib
from ...core.skip import NotApplicable, Skip, need
from ...core.text import first_few
from ...evidence.models import UsedModel
from ...evidence.snapshot import Snapshot
from ..examples import fault, there
from ..registry import Result, check
from .given import MOST_LINES, answered, with_workflow, workflow

# The first NVIDIA architecture that computes in each format, as comfy/model_management.py has it.
_FIRST_ARCH = {"bf16": 80, "fp8": 89, "nvfp4": 100}


def sized_models(s: Snapshot) -> list[UsedModel]:
    """List the workflow's model files whose size is known, each once and the largest first."""
    models = answered(s, workflow(s).models)
    if not workflow(s).this_install:
        raise Skip(_("That server is not the examined install, so its memory and files are unknown."))
    files = {model.path: model for model in models if model.size}
    need(files or None, _("None of the workflow's models is there to measure."), NotApplicable)
    return sorted(files.values(), key=lambda model: -(model.size or 0))


def capacities(s: Snapshot) -> tuple[int | None, int]:
    """Return the sizes of VRAM and RAM. On the CPU, and on a Mac, there is no separate VRAM."""
    ram = need(s.memory, _("The RAM could not be read.")).ram
    if s.on_cpu or s.vendor == "apple":
        return None, ram
    return need(s.gpu.total if s.gpu else None, _("The card's VRAM is unknown.")), ram


def _format_is_slow(s: Snapshot, model: UsedModel) -> bool:
    return bool(s.cuda_arch and not s.on_cpu and s.cuda_arch < _FIRST_ARCH.get(model.format or "", 0))


@check(
    "workflow.memory",
    N_("No model of the workflow is larger than the memory"),
    "cuda-oom",
    section="memory",
    needs=("workflow", "memory"),
    uses=("gpu",),
    other_problems=("system-memory",),
    also_in={"oom-order": "model-sizes"},
)
def memory(s: Snapshot) -> Result:
    """Sets the size of each file against VRAM and RAM, and notes formats that the card does not compute in."""
    models, (vram, ram) = sized_models(s), capacities(s)
    sizes = [model.size or 0 for model in models]
    seen = [f"{gib(m.size or 0)}  {m.name}" + (f" ({m.format})" if m.format else "") for m in models]
    have = f"RAM {gib(ram)}" + (f", VRAM {gib(vram)}" if vram else "")
    seen = [
        *first_few(seen, MOST_LINES),
        _("Together {total}. This machine: {memory}.", total=gib(sum(sizes)), memory=have),
    ]
    if slow := [model for model in models if _format_is_slow(s, model)]:
        formats = ", ".join(dict.fromkeys(model.format or "" for model in slow))
        seen.append(
            _("This card does not accelerate {formats}: such weights are converted for use.", formats=formats)
        )
    smaller = [_("If it is too slow or runs out of memory, use a smaller or more strongly quantised file.")]
    if large := [m.name for m in models if (m.size or 0) > ram + (vram or 0)]:
        impact = _("Its weights would have to come from the disk or the page file during the run.")
        summary = _("A model is larger than all of this machine's memory.")
        return Result("warn", summary, seen, impact, smaller, "system-memory", subjects=large)
    if large := [m.name for m in models if vram and (m.size or 0) > vram]:
        impact = _("ComfyUI keeps part of it outside the card, which works but is slower.")
        return Result("info", _("A model is larger than the VRAM."), seen, impact, smaller, subjects=large)
    if sum(sizes) > ram + (vram or 0):
        impact = _("ComfyUI has to drop one to load the next, or use the page file.")
        summary = _("Together the models are larger than this machine's memory.")
        return Result("info", summary, seen, impact, smaller, "system-memory")
    summary = _(
        "No model's file is larger than the memory. A run needs more, depending on its size and length."
    )
    return Result("info" if slow else "pass", summary, seen, subjects=[model.name for model in slow])


@fault("workflow.memory", "info", setup=with_workflow)
def larger_than_the_card(s: Snapshot) -> None:
    model = there(there(s.workflow).models)[0]
    model.size, model.format = int(22.2 * GIB), "bf16"
