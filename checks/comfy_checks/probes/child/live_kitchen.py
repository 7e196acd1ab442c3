"""Compare comfy-kitchen's backends with eager, and eager with plain torch arithmetic.

Each implementation is fetched by name: `use_backend` silently falls back to another backend.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from comfy_kitchen.exceptions import BackendNotImplementedError, NoCapableBackendError
from comfy_kitchen.registry import registry

from .live_device import Request, compare, has_bfloat16, job, milliseconds


class Operation(NamedTuple):
    """One comfy-kitchen function, with its test inputs and the expected result."""

    name: str
    arguments: dict[str, Any]
    # The answer without quantisation, computed on the CPU.
    exact: Any
    # About twice the format's own rounding error. A wrong kernel is off by 1 or more.
    tolerance: float
    decode: Callable[[Any], Any] = torch.Tensor.cpu


def _eager(name: str) -> Any:
    return registry.get_implementation(name, backend="eager")


@functools.cache
def _operations(device: str) -> list[Operation]:
    """Build the test operations. Their inputs are made on the CPU, apart from any backend under test."""
    dtype = torch.bfloat16 if has_bfloat16(device) else torch.float16
    size = 2048 if device == "cuda" else 256
    x, weight = torch.randn(size, size).to(dtype), (torch.randn(size, size) / 16).to(dtype)
    # A power of two, so that backends agree however they order their arithmetic.
    scale = torch.tensor(2.0**-6)
    fp8 = _eager("quantize_per_tensor_fp8")(x, scale)
    (x4, x_blocks), (weight4, weight_blocks) = (_eager("quantize_nvfp4")(t, scale) for t in (x, weight))
    weight8 = (weight.float() * 256).round().clamp(-127, 127).to(torch.int8)

    def from_fp8(packed: Any) -> Any:
        return packed.cpu().float() * scale

    def from_fp4(pair: Any) -> Any:
        return _eager("dequantize_nvfp4")(pair[0].cpu(), scale, pair[1].cpu(), torch.float32)

    heads = x.reshape(1, size // 128, size, 128)
    turns = torch.polar(torch.ones(size, 64), torch.rand(size, 64) * 6)
    rotations = torch.stack([turns.real, -turns.imag, turns.imag, turns.real], -1).reshape(
        1, 1, size, 64, 2, 2
    )
    rotated = torch.view_as_real(torch.view_as_complex(heads.float().unflatten(-1, (64, 2))) * turns).flatten(
        -2
    )
    fp4_scale = {"per_tensor_scale": scale}
    return [
        Operation(
            "quantize_per_tensor_fp8", {"x": x, "scale": scale, "output_type": fp8.dtype}, x, 0.06, from_fp8
        ),
        Operation(
            "dequantize_per_tensor_fp8", {"x": fp8, "scale": scale, "output_type": dtype}, from_fp8(fp8), 0.02
        ),
        Operation("quantize_nvfp4", {"x": x, **fp4_scale}, x, 0.2, from_fp4),
        Operation(
            "dequantize_nvfp4",
            {"qx": x4, **fp4_scale, "block_scales": x_blocks, "output_type": dtype},
            from_fp4((x4, x_blocks)),
            0.02,
        ),
        Operation("apply_rope1", {"x": heads, "freqs_cis": rotations}, rotated, 0.02),
        Operation(
            "int8_linear",
            {"x": x, "weight": weight8, "weight_scale": torch.tensor([1 / 256]), "out_dtype": dtype},
            x.float() @ weight8.float().T / 256,
            0.04,
        ),
        Operation(
            "scaled_mm_nvfp4",
            {
                **{"a": x4, "tensor_scale_a": scale, "block_scale_a": x_blocks, "out_dtype": dtype},
                **{"b": weight4, "tensor_scale_b": scale, "block_scale_b": weight_blocks},
            },
            from_fp4((x4, x_blocks)) @ from_fp4((weight4, weight_blocks)).T,
            0.04,
        ),
    ]


def _in_use(request: Request, device: str) -> Iterator[tuple[Operation, bool]]:
    """Each operation, and whether ComfyUI calls it on this device. A backend may accept one that cannot run."""
    has_fp4 = device == "cuda" and torch.cuda.get_device_capability(0) >= (10, 0)
    for operation in _operations(device):
        yield operation, has_fp4 or operation.name not in request["fp4_only"]


def _call(backend: str, operation: Operation, device: str) -> Callable[[], Any] | None:
    """The call, ready to run. None if the backend lacks this operation, or cannot run it on this card."""
    arguments = {k: v.to(device) if torch.is_tensor(v) else v for k, v in operation.arguments.items()}
    try:
        return functools.partial(registry.get_implementation(operation.name, backend, arguments), **arguments)
    except (BackendNotImplementedError, NoCapableBackendError):
        return None


def _reference(backend: str, operation: Operation, device: str) -> Any:
    if backend != "eager" and (call := _call("eager", operation, device)):
        # If eager fails here, the exact result is used. Eager's own job reports the failure.
        with contextlib.suppress(Exception):
            return operation.decode(call())
    return operation.exact


def _results(backend: str, request: Request, device: str) -> Iterator[dict[str, Any]]:
    for operation, used in _in_use(request, device):
        try:
            if not used or (call := _call(backend, operation, device)) is None:
                yield {"name": operation.name, "outcome": "unsupported"}
                continue
            reference = _reference(backend, operation, device)
            result = compare(operation.decode(call()), reference, operation.tolerance)
            yield {"name": operation.name, **result, "milliseconds": milliseconds(call, device)}
        except torch.cuda.OutOfMemoryError:
            # The doctor's own VRAM limit was reached, which is no fault of the backend.
            raise
        except Exception as error:
            request["spoiled"] = device == "cuda"
            lines = str(error).strip().splitlines() or [""]
            # Triton quotes the kernel's source first and gives the reason last.
            reason = lines[-1] if type(error).__name__ == "CompilationError" else lines[0]
            yield {
                "name": operation.name,
                "outcome": "error",
                "message": f"{type(error).__name__}: {reason}"[:400],
            }


def _backend_job(backend: str) -> Callable[[Request], Any]:
    def run(request: Request, device: str) -> list[dict[str, Any]]:
        # This affects only the doctor's child process, not ComfyUI.
        registry.enable(backend)
        return list(_results(backend, request, device)) if registry.is_available(backend) else []

    return job(run)


eager, cuda, triton, tilelang = map(_backend_job, ("eager", "cuda", "triton", "tilelang"))
