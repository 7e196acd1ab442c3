"""Constructed faults for the oom-order article."""

from __future__ import annotations

from comfy_checks.evidence import install as i
from comfy_checks.evidence import machine as m
from comfy_checks.evidence.snapshot import Snapshot
from comfy_checks.topics.examples import GIB, OUTER, fault, set_flags, set_log, set_release, set_torch, there


@fault("oom.startup", "warn")
def another_launcher(s: Snapshot) -> None:
    set_flags(s, "--disable-pinned-memory")


@fault("oom.phase")
def while_sampling(s: Snapshot) -> None:
    set_log(
        s,
        "got prompt",
        "Requested to load Flux",
        " 15%|#5        | 3/20 [00:04<00:24,  1.44s/it]",
        "!!! Exception during processing !!! Allocation on device",
        "Traceback (most recent call last):",
        rf'  File "{OUTER}\ComfyUI\comfy\samplers.py", line 1, in sample',
        "torch.OutOfMemoryError: Allocation on device",
    )


@fault("oom.dynamic-vram", "warn")
def torch_too_old(s: Snapshot) -> None:
    set_torch(s, "2.7.1+cu128", "12.8")
    there(s.python).packages["triton-windows"] = i.Package("3.3.1.post19")
    s.log = None


@fault("flags.accepted")
def removed_flag(s: Snapshot) -> None:
    set_flags(s, "--windows-standalone-build --normalvram")


def _use_flash(s: Snapshot) -> None:
    set_flags(s, "--use-flash-attention")
    there(s.python).packages["flash-attn"] = i.Package("2.8.3")


@fault("flags.packages", setup=_use_flash)
def flag_without_package(s: Snapshot) -> None:
    del there(s.python).packages["flash-attn"]


@fault("flags.effects", "warn")
def idle_lowvram(s: Snapshot) -> None:
    set_flags(s, "--lowvram")


@fault("oom.reserve", "warn")
def reserve_lowered(s: Snapshot) -> None:
    set_flags(s, "--reserve-vram 0.2")


@fault("oom.other-processes", "warn")
def card_is_shared(s: Snapshot) -> None:
    gpu = there(s.gpu)
    gpu.used = 7 * GIB
    there(gpu.processes).append(m.GpuProcess(9120, "ollama.exe"))


@fault("oom.pinning", "warn")
def linux_without_swap(s: Snapshot) -> None:
    set_release(s, "0.30.0")
    s.host, s.memory = m.Host("linux", "posix", adapters=["nvidia"]), m.Memory(32 * GIB, 0)


@fault("oom.swap", "warn")
def page_file_off(s: Snapshot) -> None:
    s.memory = m.Memory(32 * GIB, 0, page_file="off")


@fault("oom.leaks", "warn")
def model_leaks(s: Snapshot) -> None:
    set_log(
        s, "WARNING, memory leak with model SDXL. Please make sure it is not being referenced from somewhere."
    )


@fault("oom.cache", "warn")
def lru(s: Snapshot) -> None:
    set_flags(s, "--cache-lru 50")


@fault("oom.regressions")
def host_buffer(s: Snapshot) -> None:
    there(s.driver).gpus.append(m.Gpu("NVIDIA GeForce RTX 3060", 86, 12 * GIB))
    set_log(s, "got prompt", "RuntimeError: HostBuffer.read_file_slice failed")
