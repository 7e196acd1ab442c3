"""How hard each NVIDIA card is working just now, and what holds it back."""

from __future__ import annotations

from typing import Any, Literal

import pynvml

from ...evidence.machine import CardLoad
from ..engine.probe import ProbeContext
from .nvml import ask, card_handles

# A card at its power limit is working as designed, and the plain hardware slowdown also shows when clocks change.
_REASONS: dict[Literal["heat", "overheating", "power-brake"], int] = {
    "heat": pynvml.nvmlClocksThrottleReasonSwThermalSlowdown,
    "overheating": pynvml.nvmlClocksThrottleReasonHwThermalSlowdown,
    "power-brake": pynvml.nvmlClocksThrottleReasonHwPowerBrakeSlowdown,
}


def _load(handle: Any) -> CardLoad:
    rates = ask(pynvml.nvmlDeviceGetUtilizationRates, handle)
    reasons = ask(pynvml.nvmlDeviceGetCurrentClocksEventReasons, handle)
    if reasons is None:
        reasons = ask(pynvml.nvmlDeviceGetCurrentClocksThrottleReasons, handle)
    # The rate is of the moment before. A card that has since gone idle has already narrowed its link.
    idle = reasons is not None and reasons & pynvml.nvmlClocksThrottleReasonGpuIdle
    memory = ask(pynvml.nvmlDeviceGetMemoryInfo, handle)
    return CardLoad(
        ask(pynvml.nvmlDeviceGetUUID, handle),
        0 if idle else rates.gpu if rates else None,
        None if reasons is None else [name for name, bit in _REASONS.items() if reasons & bit],
        ask(pynvml.nvmlDeviceGetCurrPcieLinkWidth, handle) or None,
        ask(pynvml.nvmlDeviceGetMaxPcieLinkWidth, handle) or None,
        memory.free if memory else None,
    )


def card_loads() -> list[CardLoad] | None:
    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError:
        return None
    try:
        return list(map(_load, card_handles()))
    finally:
        ask(pynvml.nvmlShutdown)


def probe(ctx: ProbeContext) -> None:
    ctx.s.card_loads = card_loads()
