"""What one ComfyUI source tree says about itself.

"absent" means the feature is not in that source. "unknown" means the source was not recognised.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

Gap = Literal["absent", "unknown"]


@dataclass
class Flag:
    name: str
    type: Literal["switch", "str", "int", "float", "directory", "unknown"]
    aliases: list[str] = field(default_factory=list)
    nargs: str | int | None = None
    default: Any = None
    const: Any = None
    choices: list[Any] | None = None
    # Flags with the same group exclude each other. A group is named after its first flag.
    group: str | None = None
    max_values: int | None = None
    first_value_choices: list[str] | None = None


@dataclass
class Parser:
    flags: list[Flag]
    # Whether a command line with no flags asks for dynamic VRAM, and which switches change that.
    dynamic_by_default: bool = False
    dynamic_off_by: list[str] = field(default_factory=list)
    dynamic_forced_by: list[str] = field(default_factory=list)

    def find(self, name: str) -> Flag | None:
        return next((flag for flag in self.flags if name == flag.name or name in flag.aliases), None)


@dataclass
class DynamicVram:
    """The conditions, besides flags, on which main.py turns DynamicVRAM on. --enable-dynamic-vram skips all but comfy-aimdo."""

    needs_nvidia: bool
    refuses_wsl: bool
    min_torch: str
    reserve_is_headroom: bool
    # From this ROCm on, an AMD card will do in place of an NVIDIA one.
    min_rocm: str | None = None


@dataclass
class Reserve:
    default_mb: int
    windows_mb: int
    large_card_over_mb: int
    large_card_extra_mb: int


@dataclass
class Pinning:
    """How much of the RAM ComfyUI pins at most.

    Shares of RAM. With the swap rule, Linux pins max(floor, min(share, RAM - a, RAM + swap - b)).
    """

    windows_share: float
    linux_share: float
    linux_floor_share: float | None = None
    ram_margin_gib: int | None = None
    swap_margin_gib: int | None = None
    # Under a cgroup limit, that limit is the RAM and swap counts for nothing.
    knows_containers: bool = False
    # Nothing is pinned for a GPU whose VRAM is a part of the RAM.
    skips_integrated: bool = False


@dataclass
class Gate:
    """The CUDA version check in comfy/quant_ops.py: below this major, comfy-kitchen's CUDA backend is off."""

    min_cuda: int


@dataclass
class Facts:
    version: str = "unknown"
    commit: str = "unknown"
    parser: Parser | Literal["unknown"] = "unknown"
    dynamic_vram: DynamicVram | Gap = "unknown"
    reserve: Reserve | Literal["unknown"] = "unknown"
    pinning: Pinning | Gap = "unknown"
    kitchen_gate: Gate | Gap = "unknown"
    # Package name to its version specifier in requirements.txt, which may be empty.
    pins: dict[str, str] | Literal["unknown"] = "unknown"
    messages: dict[str, bool] = field(default_factory=dict)

    def has_flag(self, name: str) -> bool:
        return isinstance(self.parser, Parser) and self.parser.find(name) is not None

    def pin(self, package: str) -> str | None:
        return self.pins.get(package) if isinstance(self.pins, dict) else None
