"""The driver and its GPUs, through NVML. This needs no torch and creates no CUDA context."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path, PureWindowsPath
from typing import Any

import pynvml

from ...evidence.machine import Driver, Gpu, GpuProcess
from ..system import windows
from ..system.processes import comfyui_process, runs_main


def ask(function: Callable[..., Any], *args: Any) -> Any:
    """Call NVML, and give None if the card, the driver or the system does not support the call."""
    try:
        return function(*args)
    except (pynvml.NVMLError, pynvml.NVMLLibraryMismatchError, UnicodeDecodeError):
        return None


def card_handles() -> list[Any]:
    count = ask(pynvml.nvmlDeviceGetCount) or 0
    handles = (ask(pynvml.nvmlDeviceGetHandleByIndex, index) for index in range(count))
    return [handle for handle in handles if handle is not None]


def probe_driver(root: Path | None, python: Path | None) -> Driver:
    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError as error:
        return Driver(error=str(error))
    try:
        cuda = ask(pynvml.nvmlSystemGetCudaDriverVersion)
        return Driver(
            version=ask(pynvml.nvmlSystemGetDriverVersion),
            cuda=f"{cuda // 1000}.{cuda % 1000 // 10}" if cuda else None,
            gpus=[_gpu(handle, root) for handle in card_handles()],
            comfyui_running=comfyui_process(root, python) is not None if root else None,
        )
    finally:
        ask(pynvml.nvmlShutdown)


def _gpu(handle: Any, root: Path | None) -> Gpu:
    capability = ask(pynvml.nvmlDeviceGetCudaComputeCapability, handle)
    # Only the second version of this call leaves the driver's own reserve out of `used`.
    memory = ask(pynvml.nvmlDeviceGetMemoryInfo, handle, pynvml.nvmlMemory_v2)
    memory = memory or ask(pynvml.nvmlDeviceGetMemoryInfo, handle)
    lists = [
        ask(pynvml.nvmlDeviceGetComputeRunningProcesses, handle),
        ask(pynvml.nvmlDeviceGetGraphicsRunningProcesses, handle),
    ]
    running = {entry.pid: entry.usedGpuMemory for entries in lists for entry in entries or []}
    return Gpu(
        name=ask(pynvml.nvmlDeviceGetName, handle) or "NVIDIA GPU",
        arch=capability[0] * 10 + capability[1] if capability else None,
        total=memory.total if memory else None,
        used=memory.used if memory else None,
        uuid=ask(pynvml.nvmlDeviceGetUUID, handle),
        processes=None if lists == [None, None] else [_process(*item, root) for item in running.items()],
    )


def _process(pid: int, used: int | None, root: Path | None) -> GpuProcess:
    # Only the file name is kept: on Linux NVML can return a whole command line.
    path = ask(pynvml.nvmlSystemGetProcessName, pid) or ""
    name = PureWindowsPath(path if path.lower().endswith(".exe") else path.split(" -")[0]).name
    if os.name == "nt":
        name = name or windows.processes().get(pid, (0, ""))[1]
    return GpuProcess(pid, name or "?", used, runs_main(pid, root))
