"""How much VRAM is left for models, whether memory can be pinned, and whether an OOM is survived."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass

from ...advice.variables import remove_variables
from ...core.i18n import N_, _
from ...core.makers import download
from ...core.sizes import GIB, gib
from ...core.skip import NotApplicable, need
from ...evidence import required
from ...evidence.snapshot import Snapshot
from ...knowledge.exit_codes import how_it_ended
from ..live import asked, failed, other_allocator, ran, succeeded, trouble, where
from ..registry import NVIDIA, Result, check
from .holders import holders
from .predict import reserved

# Below this even a small model is swapped in and out at every job.
_ROOM_FOR_A_MODEL = GIB


@dataclass(frozen=True)
class Budget:
    """A card's VRAM in bytes. `comfyui` is None where the driver does not tell it from the others."""

    total: int
    others: int
    comfyui: int | None
    reserve: float
    headroom: float

    @property
    def free(self) -> float:
        return max(0, self.total - self.others - (self.comfyui or 0) - self.reserve - self.headroom)

    def parts(self) -> dict[str, float]:
        held: dict[str, float] = {_("All running programs"): self.others}
        if self.comfyui is not None:
            held = {_("Other programs"): self.others, _("Running ComfyUI"): self.comfyui}
        return {
            **held,
            _("Reserve"): self.reserve,
            _("Headroom"): self.headroom,
            _("Free for models"): self.free,
        }


def vram_budget(s: Snapshot) -> Budget:
    """Raises Skip if the evidence is missing."""
    required.gpu(s)
    held = holders(s)
    required.facts(s)
    vram = need(reserved(s), _("This release's reserve was not recognised."))
    # A little is always unaccounted for, and is then counted with the others.
    told_apart = held.unclear < _ROOM_FOR_A_MODEL
    return Budget(
        held.total,
        held.others + held.unclear + (0 if told_apart else held.comfyui),
        held.comfyui if told_apart else None,
        max(0, vram.reserve) * 2**20,
        max(0, vram.headroom) * 2**20,
    )


@check(
    "live.vram",
    N_("VRAM is left for models"),
    "cuda-oom",
    section="live-vram",
    needs=("facts", "gpu"),
    vendors=NVIDIA,
    requires=("flags.accepted",),
)
def vram(s: Snapshot) -> Result:
    """Divides the card between running programs, the reserve, the headroom and your models."""
    asked(s)
    budget = vram_budget(s)
    processes = sorted(required.gpu(s).processes or [], key=lambda process: -(process.used or 0))
    listing = [f"{name}: {gib(size)}" for name, size in budget.parts().items()]
    listing += [f"{p.name} ({p.pid}): {gib(p.used)}" for p in processes[:5] if p.used]
    if any(process.used is None for process in processes):
        listing.append(
            _("This driver does not give memory per program. On Windows, Task Manager's Details tab does.")
        )
    seen = {"free": gib(budget.free + (budget.comfyui or 0)), "total": gib(budget.total)}
    summary = _("{free} of {total} is left for ComfyUI's models.", **seen)
    if budget.comfyui is None:
        summary = _("{free} of {total} is free, beside a Python that may be ComfyUI.", **seen)
        return Result(
            "info", summary, listing, _("Close ComfyUI and run this again to see the others' share.")
        )
    if budget.free + budget.comfyui >= _ROOM_FOR_A_MODEL:
        return Result("pass", summary, listing)
    fix = [
        _(
            "Close other programs that use the GPU, and lower --reserve-vram or --vram-headroom if you set them."
        )
    ]
    return Result("warn", summary, listing, _("Most workflows run very slowly or run out of memory."), fix)


@check(
    "live.pinned-memory",
    N_("Memory can be pinned"),
    "system-memory",
    section="live-pinned-memory",
    needs=("live.pinning",),
    vendors=NVIDIA,
    requires=("live.cuda-op",),
)
def pinned_memory(s: Snapshot) -> Result:
    """Pins 64 MiB with the call that ComfyUI uses, and copies it to the card. A larger amount may still fail."""
    live, job = ran(s), "live_memory.pinning"
    if not live.on_gpu:
        raise NotApplicable(_("Pinning needs a GPU, and the live jobs ran on the CPU."))
    if not (seen := trouble(s, job)):
        pinning = need(live.pinning, _("This job was not run."))
        if pinning.intact and pinning.pinned_milliseconds and pinning.pageable_milliseconds:
            summary = _(
                "Pinned memory reaches the card at {pinned}/s, and ordinary memory at {ordinary}/s.",
                pinned=gib(pinning.size / pinning.pinned_milliseconds * 1000),
                ordinary=gib(pinning.size / pinning.pageable_milliseconds * 1000),
            )
            return Result("pass", summary, [where(live)])
        refused = _("cudaHostRegister gave CUDA error {code}.", code=pinning.code)
        seen = [refused if pinning.code else _("The copy on the card differs from the original.")]
    summary = _("Even 64 MiB of memory cannot be pinned and copied.")
    if "--disable-pinned-memory" in s.given:
        return Result("info", summary, seen, _("--disable-pinned-memory is set, so ComfyUI does not try."))
    fix = [
        _(
            "Close other programs and run this again. If it still fails, add --disable-pinned-memory to the launch flags."
        )
    ]
    return failed(
        s, job, "warn", summary, seen, _("Loading models is slower, or stops with a CUDA error."), fix
    )


@check(
    "live.oom-recovery",
    N_("torch survives an out-of-memory error"),
    "cuda-oom",
    section="live-oom-recovery",
    needs=("live.overflow",),
    vendors=NVIDIA,
    requires=("live.cuda-op",),
)
def oom_recovery(s: Snapshot) -> Result:
    """With ComfyUI's allocator, asks for more than a small cap allows, and then computes again. No VRAM is taken."""
    live, job = ran(s), "live_memory.overflow"
    if failure := s.failures.get(job):
        seen = failure.lines or [how_it_ended(failure)]
    else:
        overflow = need(live.overflow, _("This job was not run."))
        seen = [need(overflow.refusal, _("This allocator ignores the cap, so no error was caused."))]
        if overflow.recovered:
            on_gpu = _("torch raised an out-of-memory error at the cap, and went on working.")
            on_cpu = _("torch refused an impossible amount of RAM, and went on working. No GPU was used.")
            return dataclasses.replace(
                succeeded(live, overflow, on_gpu, on_cpu), evidence=[*seen, where(live)]
            )
    settings = [name for name in s.host.env if name.endswith("ALLOC_CONF")]
    restart = _("Restart the computer. If that does not help, reinstall the NVIDIA driver.")
    fix = [*other_allocator(s), restart, download("nvidia-driver")]
    if settings:
        fix = remove_variables(s, *settings)
    impact = _(
        "ComfyUI cannot fall back to tiles or unload models, and must be restarted after each such error."
    )
    return failed(s, job, "fail", _("torch does not recover from an out-of-memory error."), seen, impact, fix)
