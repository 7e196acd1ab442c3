"""Test pinned memory, and cause an out-of-memory error without really filling any memory."""

from __future__ import annotations

from typing import Any

import torch

from .live_device import Request, job, milliseconds

_PINNED_BYTES = 64 * 2**20
_HOST_REGISTER_PORTABLE = 1


@job
def pinning(request: Request, device: str) -> dict[str, Any] | None:
    """Pin memory with cudaHostRegister, as ComfyUI pins its weights, and time a copy with and without."""
    if device == "cpu":
        return None
    host = torch.randint(256, (_PINNED_BYTES,), dtype=torch.uint8)
    copy = host.to(device)

    def transfer() -> None:
        copy.copy_(host, non_blocking=True)

    pageable = milliseconds(transfer, device)
    runtime = torch.cuda.cudart()
    if code := int(runtime.cudaHostRegister(host.data_ptr(), _PINNED_BYTES, _HOST_REGISTER_PORTABLE)):
        request["spoiled"] = True
        return {"size": _PINNED_BYTES, "code": code}
    try:
        copy.zero_()
        pinned = milliseconds(transfer, device)
    finally:
        runtime.cudaHostUnregister(host.data_ptr())
    return {
        "size": _PINNED_BYTES,
        "intact": torch.equal(copy.cpu(), host),
        "pinned_milliseconds": pinned,
        "pageable_milliseconds": pageable,
    }


@job
def overflow(request: Request, device: str) -> dict[str, Any]:
    """Ask for just over the doctor's VRAM limit, which torch refuses itself.

    On a CPU, ask for more than any RAM.
    """
    size = request["budget"] + 2**21 if device == "cuda" else 2**60
    expected = torch.cuda.OutOfMemoryError if device == "cuda" else RuntimeError
    refusal = None
    try:
        torch.empty(size, dtype=torch.uint8, device=device)
    except expected as error:
        refusal = f"{type(error).__name__}: {str(error).split(' GPU 0')[0].splitlines()[0]}"
    torch.cuda.empty_cache()
    return {"refusal": refusal, "recovered": int(torch.ones(2**20, device=device).sum()) == 2**20}
