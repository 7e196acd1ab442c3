"""What every live job shares: the device and its VRAM cap, comparing and timing."""

from __future__ import annotations

import math
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from typing import Any

import torch

Request = dict[str, Any]
_ROUNDS, _CALLS = 5, 5


def choose(request: Request) -> dict[str, Any]:
    """Set `request["device"]` for the jobs that follow, unless too little VRAM is free."""
    # Compilers leave files behind when they fail, and Inductor would start a process for each core.
    tempfile.tempdir = request["scratch"]
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    torch.manual_seed(0)
    if request["cpu"] or torch.version.hip or not torch.cuda.is_available():
        torch.set_num_threads(1)
        request["device"] = "cpu"
        return {"device": "cpu"}
    free, total = torch.cuda.mem_get_info(0)
    if free >= request["needed"]:
        torch.cuda.set_per_process_memory_fraction(request["budget"] / total, 0)
        request["device"] = "cuda"
    name, allocator = torch.cuda.get_device_name(0), torch.cuda.get_allocator_backend()
    return {"device": "cuda", "name": name, "free": free, "allocator": allocator}


def job(function: Callable[[Request, str], Any]) -> Callable[[Request], Any]:
    """Turn a function of the request and the device into a job. It does nothing if no device was chosen."""

    def run(request: Request) -> Any:
        if "device" not in request:
            return None
        try:
            return function(request, request["device"])
        except BaseException:
            # After most CUDA errors every later call in the process fails too.
            request["spoiled"] = True
            raise

    return run


def has_bfloat16(device: str) -> bool:
    return device == "cpu" or bool(torch.cuda.get_device_capability(0) >= (8, 0))


def compare(result: Any, reference: Any, tolerance: float) -> dict[str, Any]:
    result, reference = result.cpu().float(), reference.cpu().float()
    deviation = math.inf
    if result.shape == reference.shape:
        deviation = float((result - reference).norm() / reference.norm())
    return {
        "outcome": "match" if deviation <= tolerance else "mismatch",
        "deviation": deviation if math.isfinite(deviation) else None,
    }


def milliseconds(call: Callable[[], Any], device: str) -> float:
    """Measure the median time of one call. The caller has already made a warm-up call."""
    wait = torch.cuda.synchronize if device == "cuda" else lambda: None
    times = []
    for _round in range(_ROUNDS):
        wait()
        start = time.perf_counter()
        for _call in range(_CALLS):
            call()
        wait()
        times.append((time.perf_counter() - start) * 1000 / _CALLS)
    return statistics.median(times)
