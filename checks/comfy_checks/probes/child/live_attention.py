"""Each attention backend that ComfyUI can use, called as ComfyUI calls it."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import torch

from .live_device import Request, compare, has_bfloat16, job, milliseconds

# It takes and gives tensors shaped as batch, tokens, heads, size of a head.
Attention = Callable[[Any, Any, Any], Any]
_HEADS, _HEAD_SIZE = 8, 128
_TOKENS, _TIMED_TOKENS = 256, 4096


def _inputs(tokens: int, dtype: Any, device: str) -> list[Any]:
    return [torch.randn(1, tokens, _HEADS, _HEAD_SIZE).to(device, dtype) for _name in "qkv"]


def _reference(*inputs: Any) -> Any:
    q, k, v = (tensor.cpu().double().transpose(1, 2) for tensor in inputs)
    return (torch.softmax(q @ k.transpose(-1, -2) / _HEAD_SIZE**0.5, -1) @ v).transpose(1, 2)


def _try(attend: Attention, name: str, device: str, tolerance: float) -> dict[str, Any]:
    dtype = getattr(torch, name)
    inputs = _inputs(_TOKENS, dtype, device)
    try:
        found = {"name": name, **compare(attend(*inputs), _reference(*inputs), tolerance)}
    except Exception as error:
        # Most backends are made for a GPU, so refusing the CPU is no fault.
        if device == "cuda":
            raise
        return {"name": name, "outcome": "unsupported", "message": str(error)[:200]}
    if device == "cuda" and found["outcome"] == "match":
        # Without a fused kernel this size does not fit the VRAM that a live job may use.
        with contextlib.suppress(torch.cuda.OutOfMemoryError):
            call = functools.partial(attend, *_inputs(_TIMED_TOKENS, dtype, device))
            call()
            found["milliseconds"] = milliseconds(call, device)
    return found


def _backend(load: Callable[[], Attention], tolerance: float = 0.02) -> Callable[[Request], Any]:
    @job
    def run(request: Request, device: str) -> list[dict[str, Any]]:
        try:
            attend = load()
        except (ImportError, OSError) as error:
            return [{"name": "import", "outcome": "unsupported", "message": str(error)[:200]}]
        names = ["float16", "bfloat16"] if has_bfloat16(device) else ["float16"]
        return [_try(attend, name, device, tolerance) for name in names]

    return run


def _pytorch() -> Attention:
    attend = torch.nn.functional.scaled_dot_product_attention
    return lambda *inputs: attend(*(tensor.transpose(1, 2) for tensor in inputs)).transpose(1, 2)


def _sage() -> Attention:
    from sageattention import sageattn

    return functools.partial(sageattn, tensor_layout="NHD", is_causal=False, smooth_k=False)


def _flash() -> Attention:
    from flash_attn import flash_attn_func

    return functools.partial(flash_attn_func, dropout_p=0.0, causal=False)


def _xformers() -> Attention:
    """Load xformers if ComfyUI would use it: it imports without any error, and has its compiled library."""
    try:
        import xformers.ops
    except Exception as error:
        raise ImportError(f"ComfyUI does not use an xformers that fails to import: {error}") from error
    if not getattr(xformers, "_has_cpp_library", True):
        raise ImportError("ComfyUI does not use an xformers that has no compiled library loaded")
    return functools.partial(xformers.ops.memory_efficient_attention, attn_bias=None)


pytorch = _backend(_pytorch)
# It rounds to eight bits on purpose.
sage = _backend(_sage, tolerance=0.15)
flash = _backend(_flash)
xformers = _backend(_xformers)
