"""comfy-kitchen's backends, in the state that ComfyUI's own code leaves them."""

from __future__ import annotations

import contextlib
import importlib
import sys
from typing import Any


def _attention(kitchen: Any) -> bool | None:
    """Whether the attention of --use-ck-attention is available. None without that flag, or if CUDA fails."""
    args = getattr(sys.modules.get("comfy.cli_args"), "args", None)
    with contextlib.suppress(Exception):
        if getattr(args, "use_ck_attention", False):
            return bool(kitchen.int8_attention_is_available())
    return None


def load(request: dict[str, Any]) -> dict[str, Any]:
    import comfy_kitchen
    from comfy_kitchen import tensor

    quant_ops = None
    if "comfy.cli_args" in sys.modules:
        try:
            quant_ops = importlib.import_module("comfy.quant_ops")
        except ModuleNotFoundError as error:
            if error.name != "comfy.quant_ops":
                raise
    # ComfyUI swallows the ImportError of a comfy-kitchen that lacks a name it wants.
    if not getattr(quant_ops, "_CK_AVAILABLE", True):
        raise ImportError("comfy/quant_ops.py could not import what it needs from comfy_kitchen")
    limits = {name: getattr(layout, "MIN_SM_VERSION", None) for name, layout in vars(tensor).items()}
    cuda = sys.modules.get("comfy_kitchen.backends.cuda")
    return {
        "cublaslt": getattr(getattr(cuda, "_C", None), "HAS_CUBLASLT", None),
        "attention": _attention(comfy_kitchen),
        "set_by_comfyui": hasattr(quant_ops, "ck"),
        "backends": {
            name: {
                "available": state["available"],
                "disabled": state["disabled"],
                "reason": state["unavailable_reason"],
                "operations": list(state["capabilities"]),
            }
            for name, state in sorted(comfy_kitchen.list_backends().items())
        },
        "layouts": {
            name: limit[0] * 10 + limit[1] for name, limit in limits.items() if isinstance(limit, tuple)
        },
    }
