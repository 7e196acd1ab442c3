"""Memory grows from run to run: models that are never released, and cached results."""

from __future__ import annotations

from ...advice import shell
from ...advice.shell import where_flags_are
from ...core.i18n import N_, _
from ...evidence import required
from ...evidence.snapshot import Snapshot
from ...logs.patterns import comfyui
from ...logs.signature import GENERAL, Signature
from ..examples import fault, set_flags, set_log
from ..registry import Result, check
from .predict import flag_number


@check(
    "oom.leaks",
    N_("The log reports no leaked model"),
    "memory-leak",
    section="memory-leak",
    needs=("log",),
    explains=("leak",),
    settles=("leak-potential",),
)
def leaks(s: Snapshot) -> Result:
    """A leak is nearly always a custom node holding on to a model. No memory flag helps."""
    hits = required.log(s).about("memory-leak")
    if not hits:
        return Result("pass", _("The log reports no leaked model."))
    lines = [line for hit in hits for line in hit.lines[-1:]]
    if not any(hit.signature == "leak" for hit in hits):
        impact = _("That costs a little time. It is a leak only if a warning follows.")
        return Result("info", _("ComfyUI suspected a leak and collected it."), lines, impact)
    fix = [
        _(
            "Close ComfyUI. This finds the node pack, if you repeat the runs at each start and say whether the warning came:"
        ),
        shell.again(s, "bisect", "--ask"),
    ]
    return Result(
        "warn",
        _("A model stays in memory after ComfyUI released it."),
        lines,
        _("Each run has less memory than the last."),
        fix,
    )


@check(
    "oom.cache",
    N_("No flag keeps extra results in memory"),
    "cuda-oom",
    section="memory-leak",
    needs=("flags",),
    requires=("flags.accepted",),
)
def cache(s: Snapshot) -> Result:
    """--cache-lru holds on to node results, in RAM and in VRAM."""
    required.flags(s)
    if (count := flag_number(s, "--cache-lru") or 0) <= 0:
        return Result("pass", _("--cache-lru is not in use."))
    return Result(
        "warn",
        _("--cache-lru keeps up to {count:.0f} node results in memory.", count=count),
        impact=_("Memory use grows from run to run."),
        fix=[
            _("Remove --cache-lru. To rule the cache out altogether, try --cache-none once."),
            *where_flags_are(s),
        ],
        subjects=["--cache-lru"],
        repair="launch-flags",
    )


SIGNATURES = (
    Signature(
        "leak",
        "memory-leak",
        N_("Something still holds a model that ComfyUI wanted to free."),
        N_(
            "A custom node is the usual holder. Restart ComfyUI to get the memory back, then turn off "
            "custom nodes by halves until the message is gone."
        ),
        comfyui("WARNING, memory leak with model {model}"),
        (
            "WARNING, memory leak with model SDXL. Please make sure it is not being referenced from "
            "somewhere.",
        ),
        weight="warning",
        separate_by="model",
        subjects=("model",),
    ),
    Signature(
        "leak-potential",
        "memory-leak",
        N_("ComfyUI suspected a leaked model and ran a full garbage collection."),
        N_(
            "Alone, this only costs a little time. It is a real leak when a line that starts with 'WARNING, "
            "memory leak' follows."
        ),
        comfyui("Potential memory leak detected with model {model}"),
        ("Potential memory leak detected with model SDXL, doing a full garbage collect",),
        weight="warning",
        rank=GENERAL,
        separate_by="model",
        subjects=("model",),
    ),
)


@fault("oom.leaks", "warn")
def model_leaks(s: Snapshot) -> None:
    set_log(
        s, "WARNING, memory leak with model SDXL. Please make sure it is not being referenced from somewhere."
    )


@fault("oom.cache", "warn")
def cache_keeps_results(s: Snapshot) -> None:
    set_flags(s, "--cache-lru 50")
