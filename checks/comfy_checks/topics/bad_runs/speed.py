"""Runs that are slow and print no error."""

from __future__ import annotations

from ...advice.variables import remove_variables
from ...core.i18n import N_, _
from ...core.skip import need
from ...evidence import required
from ...evidence.snapshot import Snapshot
from ..registry import Result, check

_COSTS = {
    "CUDA_LAUNCH_BLOCKING": N_("Python waits for each GPU operation before it sends the next."),
    "PYTORCH_NO_CUDA_MEMORY_CACHING": N_("torch asks the driver for the memory of every single tensor."),
}
_ON_THE_CPU = {
    "--cpu": N_("runs everything on the CPU."),
    "--cpu-vae": N_("encodes and decodes pictures on the CPU."),
}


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
    if not (names := [name for name in _COSTS if switches.get(name) == "1"]):
        return Result("pass", _("No debugging variable is set."))
    return Result(
        "warn",
        _("A variable for debugging is set: {names}.", names=", ".join(names)),
        [f"{name}=1: {_(_COSTS[name])}" for name in names],
        _("Runs are slower, and no error is prevented."),
        remove_variables(s, *names),
        subjects=names,
    )
