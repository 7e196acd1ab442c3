"""Variables that change how a run or a download behaves."""

from __future__ import annotations

from ..engine.probe import Visit

_NAMES = (
    "CUDA_LAUNCH_BLOCKING",
    "HF_HUB_DISABLE_XET",
    "HF_HUB_OFFLINE",
    "HSA_OVERRIDE_GFX_VERSION",
    "PYTORCH_NO_CUDA_MEMORY_CACHING",
    "TRANSFORMERS_OFFLINE",
)


def probe(v: Visit) -> None:
    v.s.switches = {name: v.target.env[name] for name in _NAMES if v.target.env.get(name)}
