"""Variables that change how a run or a download behaves."""

from __future__ import annotations

from ..engine.probe import ProbeContext

_NAMES = (
    "CUDA_LAUNCH_BLOCKING",
    "HF_HUB_DISABLE_XET",
    "HF_HUB_OFFLINE",
    "HSA_OVERRIDE_GFX_VERSION",
    "PYTORCH_NO_CUDA_MEMORY_CACHING",
    "TRANSFORMERS_OFFLINE",
)


def probe(ctx: ProbeContext) -> None:
    ctx.s.switches = {name: ctx.target.env[name] for name in _NAMES if ctx.target.env.get(name)}
