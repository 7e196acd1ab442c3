"""Compute something on the GPU."""

from __future__ import annotations

from ...advice.torch_builds import install_torch, torch_from_readme
from ...core.i18n import N_, _
from ...core.makers import download
from ...core.skip import Skip
from ...evidence.snapshot import Snapshot
from ..live import DEVICE_JOB, asked, failed, other_allocator, out_of_memory, ran, succeeded, trouble
from ..registry import NVIDIA, Result, check


@check(
    "live.cuda-op",
    N_("The GPU computes what the CPU does"),
    "driver",
    section="live-cuda-op",
    also_in={"bad-runs": "cuda-fault"},
    needs=("python", "live.operation"),
    uses=("gpu",),
    vendors=NVIDIA,
    requires=("torch.sees-gpu", "torch.supports-gpu"),
    also=("torch-gpu-unsupported",),
    explains=("no-kernel-image",),
)
def cuda_op(s: Snapshot) -> Result:
    """Runs a convolution and an attention step on the GPU, and again on the CPU in double precision."""
    asked(s)
    job = DEVICE_JOB if DEVICE_JOB in s.failures else "live_torch.operation"
    if job == DEVICE_JOB and out_of_memory(s.failures[job]):
        raise Skip(_("Too little VRAM is free to start CUDA. Close ComfyUI and run this again."))
    if not (seen := trouble(s, job, s.live.operation if s.live else None)):
        live = ran(s)
        on_gpu = _("A convolution and attention on {name} agree with the CPU.", name=live.name)
        return succeeded(live, live.operation, on_gpu, _("torch computes on the CPU. No GPU was used."))
    problem = None
    if s.gpu is None or s.on_cpu:
        fix = torch_from_readme()
    elif "no kernel image" in " ".join(seen):
        fix, problem = install_torch(s), "torch-gpu-unsupported"
    else:
        fix = [
            *(other_allocator(s) if "CUDA error" in " ".join(seen) else []),
            _("Turn off any overclock or undervolt, and restart the computer."),
            _("If the message names cuDNN or cuBLAS, look for a second copy of that library on PATH."),
            _("If it still fails, reinstall the NVIDIA driver."),
            download("nvidia-driver"),
        ]
    impact = _("Workflows stop with an error, or give black or noisy images.")
    return failed(s, job, "fail", _("A simple torch operation goes wrong."), seen, impact, fix, problem)
