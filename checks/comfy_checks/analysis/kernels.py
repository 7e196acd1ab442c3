"""Whether comfy-kitchen's Triton backend would crash on this card, by the lab's results."""

from __future__ import annotations

import re

from ..core.versions import major
from ..evidence.facts import Gate
from ..evidence.snapshot import Snapshot
from ..knowledge.kernels import trials
from .builds import TRITON_NAMES, triton_package

TRITON_FLAG = "--enable-triton-backend"
# The first architecture of each generation, with the one that the lab compiles for in its place.
GENERATIONS = {75: 75, 80: 86, 89: 89, 90: 90, 100: 120}
FP4_ARCH = 100
# Without FP4 hardware ComfyUI converts such weights before use, and never calls these.
FP4_ONLY = ("quantize_nvfp4", "quantize_mxfp8", "scaled_mm_nvfp4")


def post_number(version: str) -> int:
    """Give the N of a version's ".postN". triton-windows numbers its builds across all its series."""
    found = re.search(r"\.post(\d+)", version)
    return int(found[1]) if found else 0


def crashing(package: str, version: str | None, arch: int) -> list[str] | None:
    """The operations that ComfyUI calls on this card and that do not compile. None if no trial stands for it.

    The newest trial that is not newer than `version` answers, or else the oldest. No version means the newest.
    """
    target = next((str(to) for first, to in reversed(GENERATIONS.items()) if arch >= first), "")
    tried = {
        post_number(name): trial.targets[target]
        for name, trial in trials().items()
        if name.startswith(f"{package}==") and target in trial.targets
    }
    if not tried:
        return None
    not_newer = [post for post in tried if version is None or post <= post_number(version)]
    outcome = tried[max(not_newer, default=min(tried))]
    return [name for name in outcome.refused if arch >= FP4_ARCH or name not in FP4_ONLY]


def first_good_post(arch: int) -> int | None:
    """The first build of triton-windows that was seen to compile all that this card needs."""
    versions = (name.partition("==")[2] for name in trials() if name.startswith("triton-windows=="))
    return min((post_number(v) for v in versions if crashing("triton-windows", v, arch) == []), default=None)


def crashing_here(s: Snapshot) -> list[str] | None:
    """List the operations that do not compile on this card, with the installed Triton or else the newest."""
    package = triton_package(s)
    return crashing(package, s.version_of(package), s.cuda_arch) if s.cuda_arch else None


def has_triton(s: Snapshot) -> bool:
    return any(map(s.version_of, TRITON_NAMES))


def cuda_backend_allowed(s: Snapshot) -> bool | None:
    """Whether torch passes ComfyUI's CUDA version check. That backend then takes fp8 before Triton's can."""
    gate, torch = s.facts and s.facts.kitchen_gate, s.python and s.python.torch
    if not (isinstance(gate, Gate) and torch):
        return None
    return bool(torch.cuda) and major(torch.cuda) >= gate.min_cuda


def triton_backend_asked(s: Snapshot) -> bool:
    return TRITON_FLAG in s.given and "--disable-triton-backend" not in s.given


def triton_flag_crashes(s: Snapshot) -> bool:
    """Whether --enable-triton-backend would crash this ComfyUI. It needs only the snapshot, not a live test."""
    return bool(
        triton_backend_asked(s)
        and not s.on_cpu
        and has_triton(s)
        and cuda_backend_allowed(s) is False
        and crashing_here(s)
    )
