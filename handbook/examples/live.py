"""Constructed results of the live checks. No figure here was measured."""

from __future__ import annotations

from comfy_checks.evidence.install import Failure
from comfy_checks.evidence.live import Live, Operation, Pinning, Work
from comfy_checks.evidence.machine import GpuProcess
from comfy_checks.evidence.snapshot import Snapshot
from comfy_checks.topics.examples import (
    _OPERATIONS,
    GIB,
    built_an_extension,
    fault,
    ran_live,
    set_flags,
    there,
)


@fault("live.cuda-op", setup=ran_live)
def wrong_numbers(s: Snapshot) -> None:
    there(s.live).operation = Work("mismatch", 0.5)


@fault("live.triton-kernel", setup=ran_live)
def launcher_does_not_load(s: Snapshot) -> None:
    there(s.live).triton = None
    s.failures["live_triton.kernel"] = Failure(
        "error", ["ImportError: DLL load failed while importing cuda_utils"]
    )


@fault("live.torch-compile", setup=ran_live)
def internals_differ(s: Snapshot) -> None:
    there(s.live).compiled = None
    s.failures["live_torch.compiled"] = Failure(
        "error", ["ImportError: cannot import name 'triton_key' from 'triton.compiler.compiler'"]
    )


@fault("live.cuda-extension", setup=built_an_extension)
def no_runtime_library(s: Snapshot) -> None:
    there(s.live).extension = None
    s.failures["live_extension.build"] = Failure(
        "error", ["LINK : fatal error LNK1181: cannot open input file 'cudart.lib'"]
    )


@fault("live.kitchen-backends", setup=ran_live)
def triton_backend_is_wrong(s: Snapshot) -> None:
    set_flags(s, "--enable-triton-backend")
    there(s.kitchen).backends["triton"].disabled = False
    there(s.live).backends["triton"][0] = Operation(_OPERATIONS[0], "mismatch", 1.0, 0.1)


@fault("live.vram", "warn", ran_live)
def a_game_holds_the_card(s: Snapshot) -> None:
    there(s.gpu).used, there(s.gpu).processes = 11 * GIB, [GpuProcess(7312, "game.exe")]
    s.live = Live("cuda", there(s.gpu).name, GIB)


@fault("live.pinned-memory", "warn", ran_live)
def pinning_is_refused(s: Snapshot) -> None:
    there(s.live).pinning = Pinning(64 * 2**20, code=2)


@fault("live.oom-recovery", setup=ran_live)
def allocator_does_not_recover(s: Snapshot) -> None:
    s.host.env["PYTORCH_CUDA_ALLOC_CONF"] = "expandable_segments:True"
    there(s.live).overflow = None
    s.failures["live_memory.overflow"] = Failure("error", ["RuntimeError: CUDA error: invalid argument"])
