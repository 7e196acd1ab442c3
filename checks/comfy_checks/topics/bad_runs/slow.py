"""A run is slow and prints no error."""

from __future__ import annotations

from ...advice.variables import remove_variables
from ...core.i18n import N_, _
from ...core.skip import Skip, need
from ...evidence import required
from ...evidence.machine import CardLoad
from ...evidence.snapshot import Snapshot
from ...logs.patterns import comfyui, text
from ...logs.signature import Signature
from ..examples import GIB, fault, set_flags, there
from ..registry import NVIDIA, WINDOWS, Result, check

_DEBUG_VARIABLES = {
    "CUDA_LAUNCH_BLOCKING": N_("Python waits for each GPU operation before it sends the next."),
    "PYTORCH_NO_CUDA_MEMORY_CACHING": N_("torch asks the driver for the memory of every single tensor."),
}
_ON_THE_CPU = {
    "--cpu": N_("runs everything on the CPU."),
    "--cpu-vae": N_("encodes and decodes pictures on the CPU."),
}
_NOT_REPORTED = N_("The driver does not report this for the card.")
# Drawing a desktop or playing a video stays well below this, in percent.
_BUSY_PERCENT = 60
# Well under the reserve that ComfyUI leaves on Windows.
_LEAST_FREE = 200 * 2**20
_NARROW_LANES = 4


@check(
    "speed.device",
    N_("ComfyUI computes on the GPU"),
    "slow",
    section="slow",
    needs=("flags", "gpu"),
    requires=("flags.accepted",),
    background=True,
    explains=("on-the-cpu",),
)
def device(s: Snapshot) -> Result:
    """Looks for flags that move work to the CPU, and at the device that the log names."""
    given = required.flags(s).given
    name = required.gpu(s).name
    impact = _("That work takes many times longer than on {name}.", name=name)
    if flags := [flag for flag in _ON_THE_CPU if flag in given]:
        return Result(
            "info",
            _("Launch flags move work from the GPU to the CPU."),
            [f"{flag} {_(_ON_THE_CPU[flag])}" for flag in flags],
            impact,
            [_("Start once without {flag}.", flag=" ".join(flags))],
            subjects=flags,
        )
    if s.log and s.log.banner.get("device", "").startswith("cpu"):
        return Result(
            "info" if s.log_found else "warn",
            _("The log's start ran on the CPU."),
            [_("Device: {value}", value=s.log.banner["device"])],
            impact,
            [_("Start ComfyUI without --cpu. In a portable install, run_cpu.bat has that flag.")],
        )
    return Result("pass", _("No launch flag keeps ComfyUI from {name}.", name=name))


@check(
    "speed.debugging",
    N_("No debugging variable slows the GPU"),
    "slow",
    section="blocking",
    needs=("switches",),
    vendors=("nvidia",),
    decided_by=("CUDA_LAUNCH_BLOCKING", "PYTORCH_NO_CUDA_MEMORY_CACHING"),
)
def debugging(s: Snapshot) -> Result:
    """CUDA's errors suggest CUDA_LAUNCH_BLOCKING=1. It mends nothing, and is easily left in a launcher."""
    required.not_on_cpu(s)
    switches = need(s.switches, _("The environment was not examined."))
    if not (names := [name for name in _DEBUG_VARIABLES if switches.get(name) == "1"]):
        return Result("pass", _("No debugging variable is set."))
    return Result(
        "warn",
        _("A variable for debugging is set: {names}.", names=", ".join(names)),
        [f"{name}=1: {_(_DEBUG_VARIABLES[name])}" for name in names],
        _("Runs are slower, and no error is prevented."),
        remove_variables(s, *names),
        subjects=names,
    )


def _load_while_working(s: Snapshot) -> CardLoad:
    """Return the card's readings, or skip if it is idle: an idle card lowers its clocks and its link."""
    required.not_on_cpu(s)
    card = required.gpu(s)
    load = next((load for load in s.card_loads or [] if load.uuid == card.uuid), None)
    if load is None or load.busy is None:
        raise Skip(_(_NOT_REPORTED))
    if load.busy < _BUSY_PERCENT:
        raise Skip(_("The card is idle, which proves nothing. Run this again while a workflow is sampling."))
    return load


@check(
    "speed.spill",
    N_("VRAM is not full while the card works"),
    "slow",
    section="spill",
    needs=("gpu", "card_loads"),
    systems=WINDOWS,
    vendors=NVIDIA,
    transient=True,
    background=True,
)
def spill(s: Snapshot) -> Result:
    """The driver does not say how much it has moved to RAM. It starts to when VRAM is nearly full, which this sees."""
    free = need(_load_while_working(s).free, _(_NOT_REPORTED))
    seen = _("{size} MiB of VRAM is free while the card works.", size=free // 2**20)
    if free >= _LEAST_FREE:
        return Result("pass", seen)
    return Result(
        "info",
        seen,
        impact=_("The driver may be using RAM in its place, which is far slower and prints no error."),
        fix=[
            _(
                "Close other programs that use the GPU, and try a smaller size. If each step gets much faster, it was this."
            )
        ],
    )


@check(
    "speed.throttling",
    N_("Neither heat nor its power supply slows the card"),
    "slow",
    section="card",
    needs=("gpu", "card_loads"),
    vendors=NVIDIA,
    transient=True,
    background=True,
)
def throttling(s: Snapshot) -> Result:
    """Asks the driver why a working card's clock is held down. Reaching the power limit is normal, and not counted."""
    reasons = need(_load_while_working(s).slowed_by, _(_NOT_REPORTED))
    halved = _("It runs at half its clock or less.")
    cool = [_("Check that its fans turn, clear the dust, and give it air.")]
    if "power-brake" in reasons:
        fix = [_("Switch off, and check the card's power cables. On a laptop, use its own charger.")]
        return Result("warn", _("The power supply is braking the card."), impact=halved, fix=fix)
    if "overheating" in reasons:
        return Result("warn", _("The card is overheating."), impact=halved, fix=cool)
    if reasons:
        impact = _("That costs some speed, and is usual in a laptop.")
        return Result("info", _("The card lowers its clock to stay cool."), impact=impact, fix=cool)
    return Result("pass", _("The card is working, and is not held back by heat or its power supply."))


@check(
    "speed.link",
    N_("The card's PCIe link is wide enough"),
    "slow",
    section="card",
    needs=("gpu", "card_loads"),
    vendors=NVIDIA,
    transient=True,
    background=True,
)
def link(s: Snapshot) -> Result:
    """Counts a working card's lanes. Eight of sixteen is how many cards and laptops are built, and is not reported."""
    load = _load_while_working(s)
    if not (load.lanes and load.max_lanes):
        raise Skip(_(_NOT_REPORTED))
    summary = _(
        "The working card's link is x{lanes}, of at most x{most}.", lanes=load.lanes, most=load.max_lanes
    )
    if load.lanes > _NARROW_LANES or load.lanes >= load.max_lanes:
        return Result("pass", summary)
    return Result(
        "info",
        summary,
        impact=_("Loading is slower, and so is each step of a model that does not fit in VRAM."),
        fix=[
            _(
                "In a desktop, seat the card in the slot that the board's manual gives for it. An external card is built this way."
            )
        ],
    )


SIGNATURES = (
    Signature(
        "on-the-cpu",
        "slow",
        N_("ComfyUI runs on the CPU, which is many times slower than a GPU."),
        N_("If this computer has a GPU, start ComfyUI without --cpu, and not with run_cpu.bat."),
        comfyui("^Device: {cpu}", cpu="cpu$"),
        ("Device: cpu",),
        weight="note",
    ),
    Signature(
        "falls-back-to-cpu",
        "slow",
        N_("Part of the work runs on the CPU, which is much slower."),
        N_("The result is the same. If the speed is good enough, nothing needs fixing."),
        text(
            "will fall back to run on the CPU",
            "Specified provider 'CUDAExecutionProvider' is not in available provider names",
            "Failed to create CUDAExecutionProvider",
        ),
        ("UserWarning: Specified provider 'CUDAExecutionProvider' is not in available provider names.",),
        samples=(
            "UserWarning: The operator 'aten::roll' is not currently supported on the MPS backend and will fall back to run on the CPU.",
            "Failed to create CUDAExecutionProvider. Require cuDNN 9.* and CUDA 12.*",
        ),
        weight="note",
    ),
)


@fault("speed.device", "info")
def vae_on_the_cpu(s: Snapshot) -> None:
    set_flags(s, "--windows-standalone-build --cpu-vae")


@fault("speed.debugging", "warn")
def left_in_the_launcher(s: Snapshot) -> None:
    s.switches = {"CUDA_LAUNCH_BLOCKING": "1"}


def sampling(s: Snapshot) -> None:
    s.card_loads = [CardLoad(there(s.gpu).uuid, busy=99, slowed_by=[], lanes=16, max_lanes=16, free=GIB)]


@fault("speed.spill", "info", sampling)
def vram_is_full(s: Snapshot) -> None:
    there(s.card_loads)[0].free = 40 * 2**20


@fault("speed.throttling", "warn", sampling)
def fan_has_stopped(s: Snapshot) -> None:
    there(s.card_loads)[0].slowed_by = ["heat", "overheating"]


@fault("speed.link", "info", sampling)
def in_the_lower_slot(s: Snapshot) -> None:
    there(s.card_loads)[0].lanes = 4
