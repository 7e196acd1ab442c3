"""Import torch and ask it for its GPUs. No tensor is made."""

from __future__ import annotations

import warnings
from typing import Any

from . import capture


def load(request: dict[str, Any]) -> dict[str, Any]:
    with capture.output() as noise:
        import torch
    # get_arch_list() is empty without a GPU; the flags it reads are not.
    flags = getattr(getattr(torch, "_C", None), "_cuda_getArchFlags", str)()
    return {"version": str(torch.__version__), "archs": (flags or "").split(), "noise": noise[-6:]}


def gpus(request: dict[str, Any]) -> dict[str, Any]:
    import torch

    if getattr(getattr(torch, "version", None), "xpu", None):
        cards = [torch.xpu.get_device_properties(index) for index in range(torch.xpu.device_count())]
        return {"gpus": [{"name": card.name, "total": card.total_memory} for card in cards]}
    # A ROCm build answers as torch.cuda too, with numbers that are no compute capability.
    rocm = getattr(getattr(torch, "version", None), "hip", None)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        if not torch.cuda.is_available():
            try:
                torch.cuda.init()
            except Exception as error:
                return {"error": str(caught[0].message if caught else error)}
        cards = [torch.cuda.get_device_properties(index) for index in range(torch.cuda.device_count())]
    return {
        "gpus": [
            {
                "name": card.name,
                "arch": None if rocm else card.major * 10 + card.minor,
                "total": card.total_memory,
                "uuid": f"GPU-{card.uuid}" if hasattr(card, "uuid") else None,
                "integrated": bool(getattr(card, "is_integrated", False)),
            }
            for card in cards
        ]
    }
