"""Predict what ComfyUI decides at startup: dynamic VRAM, the reserve, and how much RAM it pins."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

from ...core.i18n import _
from ...core.sizes import GIB
from ...core.versions import numbers
from ...evidence.facts import DynamicVram, Gap, Parser, Pinning, Reserve
from ...evidence.machine import Memory
from ...evidence.snapshot import Snapshot
from ...knowledge.releases import DOCUMENTED, recorded


@dataclass(frozen=True)
class Dynamic:
    """Whether dynamic VRAM is on, and why. `on` is None where the evidence does not tell."""

    on: bool | None
    cause: Literal["absent", "unknown", "flags", "machine", "torch", "aimdo", "ready", "logged", "fell-back"]
    reason: str


def flag_number(s: Snapshot, flag: str) -> float | None:
    """Return a launch flag's value as a number, or None if it has no such value."""
    try:
        value = float(s.given[flag][0])
    except (KeyError, IndexError, ValueError):
        return None
    return value if math.isfinite(value) else None


def switches_off(s: Snapshot) -> list[str]:
    """List the given flags that cancel the request for dynamic VRAM."""
    if (
        s.facts is None
        or not isinstance(s.facts.parser, Parser)
        or s.flags is None
        or s.flags.dynamic_vram_requested
    ):
        return []
    return [flag for flag in s.facts.parser.dynamic_off_by if flag in s.given]


def banner(s: Snapshot) -> dict[str, str]:
    """Return what the log's last start printed, unless that was another ComfyUI or another torch."""
    seen = s.log.banner if s.log else {}
    torch = s.python.torch if s.python else None
    now = {
        "comfyui": s.facts.version if s.facts else "unknown",
        "torch": torch.version if torch else "unknown",
    }
    outdated = any(version not in ("unknown", seen.get(key, version)) for key, version in now.items())
    return {} if outdated else seen


def dynamic_vram(s: Snapshot) -> Dynamic:
    """Tell whether dynamic VRAM is on. The log outweighs the prediction, unless the flags have changed since."""
    expected, seen = _predicted(s), banner(s)
    if expected.cause in ("absent", "flags", "aimdo"):
        return expected
    if seen.get("dynamic_vram") == "on" and (expected.on is not False or not s.log_found):
        return Dynamic(True, "logged", _("Dynamic VRAM is on; the log confirms it."))
    if seen.get("dynamic_vram") == "off" and expected.on is not False and "dynamic_vram_flag" not in seen:
        # Where the rule was not recognised, the message's two causes are still told apart by the last one known.
        if expected.on is None and (old := _torch_too_old(s, recorded(DOCUMENTED[-1]).dynamic_vram)):
            return old
        return Dynamic(False, "fell-back", _("The log says that ComfyUI fell back to the old loader."))
    return expected


def _torch_too_old(s: Snapshot, rule: DynamicVram | Gap) -> Dynamic | None:
    torch = s.python.torch if s.python else None
    if not (torch and isinstance(rule, DynamicVram)) or numbers(torch.version) >= numbers(rule.min_torch):
        return None
    reason = _(
        "It needs torch {needed} or newer, and this is {version}.",
        needed=rule.min_torch,
        version=torch.version,
    )
    return Dynamic(False, "torch", reason)


def vendor_has_it(s: Snapshot) -> bool:
    """Whether this release turns dynamic VRAM on by itself for this vendor's cards."""
    rule, torch = s.facts and s.facts.dynamic_vram, s.python and s.python.torch
    if isinstance(rule, DynamicVram) and rule.min_rocm and torch and torch.hip:
        return numbers(torch.hip) >= numbers(rule.min_rocm)
    return s.may_use_cuda


def _predicted(s: Snapshot) -> Dynamic:
    rule = s.facts.dynamic_vram if s.facts else "unknown"
    if rule == "absent":
        return Dynamic(False, "absent", _("This release has no dynamic VRAM."))
    if s.flags is None or not s.flags.accepted:
        return Dynamic(None, "unknown", _("The launch flags could not be read."))
    if not s.flags.dynamic_vram_requested:
        return Dynamic(
            False,
            "flags",
            _("It is switched off by {flags}.", flags=", ".join(switches_off(s)) or _("the launch flags")),
        )
    if not isinstance(rule, DynamicVram):
        return Dynamic(
            None,
            "unknown",
            _("The flags ask for it, but this release's other conditions were not recognised."),
        )
    torch = s.python.torch if s.python else None
    if torch is None:
        return Dynamic(None, "unknown", _("The flags ask for it; the machine decides the rest."))
    if "--enable-dynamic-vram" not in s.given:
        if rule.needs_nvidia and not (vendor_has_it(s) and (torch.cuda or torch.hip)):
            if rule.min_rocm:
                reason = _(
                    "By default it needs an NVIDIA card, or an AMD one with ROCm {rocm} or newer.",
                    rocm=rule.min_rocm,
                )
                return Dynamic(False, "machine", reason)
            return Dynamic(False, "machine", _("By default it needs an NVIDIA card."))
        if rule.refuses_wsl and s.host.wsl:
            return Dynamic(False, "machine", _("This release leaves it off under WSL."))
        if old := _torch_too_old(s, rule):
            return old
    if not s.version_of("comfy-aimdo"):
        return Dynamic(False, "aimdo", _("comfy-aimdo is not installed."))
    if s.nvidia_gpu is None and not (torch.hip and s.gpu and vendor_has_it(s)):
        return Dynamic(None, "unknown", _("The flags ask for it, but no NVIDIA GPU is visible."))
    return Dynamic(True, "ready", _("The flags, the card, torch and comfy-aimdo all allow it."))


def default_reserve_mb(reserve: Reserve, windows: bool, vram: int | None) -> int:
    if not windows:
        return reserve.default_mb
    large = vram is not None and vram / 2**20 > reserve.large_card_over_mb
    return reserve.windows_mb + (reserve.large_card_extra_mb if large else 0)


@dataclass(frozen=True)
class Reserved:
    """The VRAM that ComfyUI leaves free, in MB. `asked` is what --reserve-vram gives, if it is set."""

    default: int
    asked: float | None
    headroom: float

    @property
    def reserve(self) -> float:
        return self.default if self.asked is None else self.asked

    @property
    def lowered(self) -> bool:
        return self.reserve < self.default


def reserved(s: Snapshot) -> Reserved | None:
    """Work out the VRAM that ComfyUI leaves free, or None if this release's rule was not recognised."""
    rule = s.facts.reserve if s.facts else None
    if not isinstance(rule, Reserve):
        return None
    asked = flag_number(s, "--reserve-vram")
    headroom = flag_number(s, "--vram-headroom") if dynamic_vram(s).on is not False else None
    default = default_reserve_mb(rule, s.windows, s.gpu.total if s.gpu else None)
    return Reserved(default, None if asked is None else asked * 1024, (headroom or 0) * 1024)


def usable_memory(rule: Pinning, memory: Memory) -> tuple[int, int]:
    """Return the RAM and the swap that this release counts on when it pins memory."""
    if rule.knows_containers and memory.container_limit:
        return memory.container_limit, 0
    return memory.ram, memory.swap or 0


def pinned_limit(rule: Pinning, windows: bool, ram: int, swap: int) -> float:
    """Return the most RAM that ComfyUI would pin, in bytes."""
    if windows:
        return ram * rule.windows_share
    if rule.linux_floor_share is None:
        return ram * rule.linux_share
    margins = ram - (rule.ram_margin_gib or 0) * GIB, ram + swap - (rule.swap_margin_gib or 0) * GIB
    return max(ram * rule.linux_floor_share, min(ram * rule.linux_share, *margins))
