"""What the live checks of every article share."""

from __future__ import annotations

from collections.abc import Sequence

from ..advice import shell
from ..core.i18n import _
from ..core.sizes import gib
from ..core.skip import LeftOut, Skip, need
from ..core.status import Status
from ..evidence import required
from ..evidence.install import Failure
from ..evidence.live import VRAM_BUDGET, VRAM_NEEDED, Live, Work
from ..evidence.snapshot import Snapshot
from ..knowledge.exit_codes import how_it_ended
from .registry import Result

# The job that starts CUDA for all the others.
DEVICE_JOB = "live_device.choose"


def asked(s: Snapshot) -> None:
    """Skip unless the reader gave --live and torch is installed."""
    if s.depth != "live":
        raise LeftOut(_("This runs real work, and only with --live."))
    required.torch_build(s)


def started(s: Snapshot) -> Live:
    """The results of the live jobs, even if they found too little free VRAM."""
    asked(s)
    return need(s.live, _("The live jobs were not run."))


def ran(s: Snapshot) -> Live:
    """The results of the live jobs. Skips if there was too little free VRAM to run them."""
    live = started(s)
    if live.short_of_vram:
        raise Skip(
            _(
                "Only {free} of VRAM is free, and live checks want {needed}. Close ComfyUI and run this again.",
                free=gib(live.free or 0),
                needed=gib(VRAM_NEEDED),
            )
        )
    return live


def out_of_memory(failure: Failure) -> bool:
    return "out of memory" in " ".join(failure.lines)


def where(live: Live) -> str:
    """Say on which device the jobs ran."""
    if live.on_gpu and live.allocator:
        return _(
            "This ran on {name}, with the {allocator} allocator and at most {budget} of VRAM.",
            name=live.name,
            allocator=live.allocator,
            budget=gib(VRAM_BUDGET),
        )
    if live.on_gpu:
        return _(
            "This ran on {name}, with at most {budget} of VRAM.", name=live.name, budget=gib(VRAM_BUDGET)
        )
    return _("This ran on the CPU, so it says nothing about a GPU.")


def other_allocator(s: Snapshot) -> list[str]:
    """The step to try first where ComfyUI's choice of allocator may be the cause. Some cards do not support it."""
    failure = s.failures.get(DEVICE_JOB)
    unsupported = failure and "operation not supported" in " ".join(failure.lines)
    if "--disable-cuda-malloc" in s.given or not (
        unsupported or (s.live and s.live.allocator == "cudaMallocAsync")
    ):
        return []
    if "--cuda-malloc" in s.given:
        return [
            _("Replace --cuda-malloc with --disable-cuda-malloc in the launch flags, and run this again.")
        ]
    return [_("Add --disable-cuda-malloc to the launch flags, and run this again.")]


def trouble(s: Snapshot, job: str, work: Work | None = None) -> list[str]:
    """The evidence that a job failed or gave a wrong result; none if it did neither."""
    if failure := s.failures.get(job):
        if out_of_memory(failure):
            raise Skip(_("The job ran out of the memory it was allowed, so it proves nothing."))
        ending = [] if failure.kind == "error" and failure.lines else [how_it_ended(failure)]
        return [*failure.lines, *ending]
    if work is None or work.outcome != "mismatch":
        return []
    return [_("The result differs from the CPU's: {how}.", how=difference(work.deviation))]


def difference(deviation: float | None) -> str:
    if deviation is None:
        return _("not a valid result")
    return _("off by {percent:.0f}%", percent=deviation * 100)


def failed(
    s: Snapshot,
    job: str,
    status: Status,
    summary: str,
    seen: Sequence[str],
    impact: str,
    fix: Sequence[str],
    problem: str | None = None,
) -> Result:
    """The result for a job that failed. One that ran out of time is only a warning, since it may just be slow."""
    seen = [*seen, *([where(s.live)] if s.live else [])]
    if job in s.failures and s.failures[job].kind == "timeout":
        return Result(
            "info" if status == "info" else "warn",
            _("The job did not finish in time."),
            seen,
            _("A first compile or a busy computer can be this slow, so it is no proof of a fault."),
            [_("Give it more time:"), shell.doctor(s, "--live", "--timeout=600")],
            broken=True,
        )
    return Result(status, summary, seen, impact, fix, problem, broken=True)


def succeeded(live: Live, work: object, on_gpu: str, on_cpu: str) -> Result:
    """The result for a job that worked: a pass on the GPU, and only a note on the CPU."""
    need(work, _("This job was not run."))
    return Result("pass" if live.on_gpu else "info", on_gpu if live.on_gpu else on_cpu, [where(live)])
