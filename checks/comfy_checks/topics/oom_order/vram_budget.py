"""Too little VRAM is left for models, because of the reserve or of other programs."""

from __future__ import annotations

from dataclasses import dataclass

from ...advice.shell import where_flags_are
from ...core.i18n import N_, _
from ...core.sizes import GIB, gib
from ...core.skip import Skip, need
from ...evidence import required
from ...evidence.facts import DynamicVram
from ...evidence.live import Live
from ...evidence.machine import GpuProcess
from ...evidence.snapshot import Snapshot
from ..examples import fault, ran_live, set_flags, there
from ..live import asked
from ..registry import NVIDIA, Result, check
from .predict import reserved

# A desktop with a browser holds less than this.
_MUCH_VRAM = 2 * GIB
# Below this even a small model is swapped in and out at every job.
_ROOM_FOR_A_MODEL = GIB


@check(
    "oom.reserve",
    N_("The VRAM reserve is not below the default"),
    "launch-flags",
    section="reserve",
    needs=("facts", "flags"),
    uses=("gpu",),
    requires=("flags.accepted",),
)
def reserve(s: Snapshot) -> Result:
    """--reserve-vram replaces the default and counts in GB. --vram-headroom adds to it."""
    facts = required.facts(s)
    required.not_on_cpu(s)
    required.flags(s)
    vram = need(reserved(s), _("This release's reserve was not recognised."))
    total = s.gpu.total if s.gpu else None
    listing = [
        _("Default here: {mb} MB", mb=vram.default),
        _("Extra headroom: {mb:.0f} MB", mb=vram.headroom),
    ]
    if (
        vram.asked is not None
        and isinstance(facts.dynamic_vram, DynamicVram)
        and facts.dynamic_vram.reserve_is_headroom
    ):
        listing.append(_("Dynamic VRAM also takes --reserve-vram as its own headroom."))
    if vram.lowered:
        summary = _(
            "--reserve-vram lowers the reserve to {mb:.0f} MB, below the default of {default} MB.",
            mb=vram.reserve,
            default=vram.default,
        )
        impact = _("The desktop and other programs get less room, so memory runs out sooner.")
        return Result(
            "warn",
            summary,
            listing,
            impact,
            [_("Remove --reserve-vram, or give it 1 or more."), *where_flags_are(s)],
            subjects=["--reserve-vram"],
            repair="launch-flags",
        )
    if total and (vram.reserve + vram.headroom) * 2**20 >= total:
        summary = _(
            "The reserve and headroom, {mb:.0f} MB, take all of the card's {total}.",
            mb=vram.reserve + vram.headroom,
            total=gib(total),
        )
        return Result(
            "warn",
            summary,
            listing,
            _("No room is left for models."),
            [_("Both flags count in GB, not MB. Try 1.")],
        )
    return Result("pass", _("ComfyUI reserves {mb:.0f} MB for other programs.", mb=vram.reserve), listing)


@dataclass(frozen=True)
class VramUse:
    """Who holds a card's VRAM, in bytes. `unclear` may be a running ComfyUI's or another program's."""

    total: int
    comfyui: int
    others: int
    unclear: int
    # The programs that are known not to be this ComfyUI, the largest first.
    programs: list[GpuProcess]


def _may_be_comfyui(s: Snapshot, process: GpuProcess) -> bool:
    if process.is_comfyui:
        return True
    if s.driver and s.driver.comfyui_running is False:
        return False
    python = process.name.lower().startswith("python")
    if s.windows:
        return python and process.used is None
    # In a container the driver gives the host's process numbers, which have no name there.
    return process.name == "?" or (python and (process.used is None or s.install is None))


def _vram_use(s: Snapshot) -> VramUse:
    """Divide the used VRAM between ComfyUI and other programs, as far as the driver tells them apart."""
    required.not_on_cpu(s)
    gpu = required.gpu(s)
    if gpu.used is None or gpu.total is None:
        raise Skip(_("The driver does not report this card's memory use."))
    processes = sorted(gpu.processes or [], key=lambda process: -(process.used or 0))
    programs = [process for process in processes if not _may_be_comfyui(s, process)]
    candidates = [process for process in processes if _may_be_comfyui(s, process)]
    comfyui = min(gpu.used, sum(process.used or 0 for process in candidates if process.is_comfyui))
    rest = gpu.used - comfyui
    if candidates:
        settled = all(process.is_comfyui and process.used is not None for process in candidates)
    else:
        # In a container or under WSL the driver may list no process at all, or leave ComfyUI out.
        settled = (s.windows and bool(processes)) or bool(s.driver and s.driver.comfyui_running is False)
    others = rest if settled else min(rest, sum(process.used or 0 for process in programs))
    return VramUse(gpu.total, comfyui, others, rest - others, programs)


@check(
    "oom.other-processes",
    N_("Other programs hold little VRAM"),
    "cuda-oom",
    section="other-programs",
    needs=("gpu",),
    vendors=NVIDIA,
    explains=("cuda-oom", "oom-unloaded", "dynamic-vram"),
)
def other_processes(s: Snapshot) -> Result:
    """Under Windows or WSL, or in a container, the driver gives only the total. Close ComfyUI first."""
    held = _vram_use(s)
    listing = [f"{p.name} ({p.pid})" + (f": {gib(p.used)}" if p.used else "") for p in held.programs[:8]]
    much = max(_MUCH_VRAM, 0.15 * held.total)
    if held.others < much <= held.others + held.unclear:
        raise Skip(
            _(
                "{used} is in use, but a running Python's share cannot be told apart. Close ComfyUI and run this again.",
                used=gib(held.comfyui + held.others + held.unclear),
            )
        )
    seen = {"used": gib(held.others), "total": gib(held.total)}
    if held.others < much and held.unclear:
        seen["used"] = gib(held.others + held.unclear)
        return Result("pass", _("Other programs hold at most {used} of {total}.", **seen), listing)
    summary = _("Other programs hold {used} of {total}.", **seen)
    if held.others < much:
        return Result("pass", summary, listing)
    if not s.windows and sum(p.used or 0 for p in held.programs if p.name != "?") < much:
        listing.append(_("The driver does not name them. From a container or WSL, look on the host."))
    fix = [_("Close what you do not need. If it must stay and its use varies, raise --reserve-vram.")]
    return Result("warn", summary, listing, _("ComfyUI has that much less for models and images."), fix)


@dataclass(frozen=True)
class Budget:
    """What a card's VRAM goes to, in bytes. `comfyui` is None if it cannot be told from the others."""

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
    """Work out how much VRAM is left for models. Raises Skip if the evidence is missing."""
    required.gpu(s)
    held = _vram_use(s)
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


@fault("oom.reserve", "warn")
def reserve_lowered(s: Snapshot) -> None:
    set_flags(s, "--reserve-vram 0.2")


@fault("oom.other-processes", "warn")
def card_is_shared(s: Snapshot) -> None:
    gpu = there(s.gpu)
    gpu.used = 7 * GIB
    there(gpu.processes).append(GpuProcess(9120, "ollama.exe"))


@fault("live.vram", "warn", ran_live)
def a_game_holds_the_card(s: Snapshot) -> None:
    there(s.gpu).used, there(s.gpu).processes = 11 * GIB, [GpuProcess(7312, "game.exe")]
    s.live = Live("cuda", there(s.gpu).name, GIB)
