"""Compile and launch a Triton kernel, by hand and through torch.compile."""

from __future__ import annotations

import re

from ...advice.packages import install_beside_torch
from ...advice.torch_builds import install_triton, reinstall_torch
from ...advice.variables import remove_variables
from ...core.i18n import N_, _
from ...evidence.snapshot import Snapshot
from ..live import asked, failed, ran, succeeded, trouble
from ..registry import NVIDIA, Result, check
from .package import cost, installed, wanted_by, weight

_OLDEST_SUPPORTED = 80


def _failed(s: Snapshot, job: str, summary: str, seen: list[str], impact: str) -> Result:
    if s.cuda_arch and s.cuda_arch < _OLDEST_SUPPORTED:
        fix = [_("Turn off SageAttention and compile nodes in the workflow and the launch flags.")]
        status = weight(s) if wanted_by(s) else "info"
        return failed(s, job, status, summary, seen, impact, fix, "gpu-arch-unsupported")
    fix = [_("Close ComfyUI and reinstall Triton:"), install_triton(s, again=True)]
    if "libcuda.so" in " ".join(seen) or "-lcuda" in " ".join(seen):
        fix = [
            _(
                "Triton cannot find the driver's library. Set TRITON_LIBCUDA_PATH to the folder that holds libcuda.so.1."
            )
        ]
    elif s.host.env.get("TRITON_OVERRIDE_ARCH"):
        fix = remove_variables(s, "TRITON_OVERRIDE_ARCH")
    return failed(s, job, weight(s), summary, seen, impact, fix)


def _not_tritons_fault(s: Snapshot, seen: list[str], on_gpu: bool) -> tuple[list[str], str] | None:
    """The advice and the problem where torch.compile failed in torch's own part. On the CPU it has no other."""
    missing = re.search(r"No module named '(\w+)", " ".join(seen))
    if missing and missing[1] not in ("torch", "triton"):
        restore = _("A package that torch needs is missing. This installs it, and leaves torch as it is:")
        return [restore, install_beside_torch(s)], "requirements-outdated"
    if not on_gpu or (missing and missing[1] == "torch"):
        return reinstall_torch(s), "binary-mismatch"
    return None


@check(
    "live.triton-kernel",
    N_("A Triton kernel runs and is right"),
    "triton-mismatch",
    section="live-triton-kernel",
    needs=("python", "live.triton"),
    uses=("gpu", "triton"),
    vendors=NVIDIA,
    requires=("live.cuda-op", "triton.assembles", "triton.c-compiler"),
    also=("gpu-arch-unsupported",),
    explains=("triton-helper-dll",),
)
def triton_kernel(s: Snapshot) -> Result:
    """Compiles a small kernel with an empty cache, launches it and compares. Without a GPU it only compiles."""
    asked(s)
    installed(s)
    live, job = ran(s), "live_triton.kernel"
    if seen := trouble(s, job, live.triton):
        return _failed(s, job, _("A small Triton kernel fails."), seen, cost())
    on_gpu = _("Triton compiled and launched a kernel, and its result is right.")
    return succeeded(
        live, live.triton, on_gpu, _("Triton compiled a kernel. Without a GPU it was not launched.")
    )


@check(
    "live.torch-compile",
    N_("torch.compile runs and is right"),
    "triton-mismatch",
    section="live-torch-compile",
    needs=("python", "live.compiled"),
    uses=("gpu", "triton"),
    vendors=NVIDIA,
    requires=("live.triton-kernel", "triton.matches-torch"),
    also=("gpu-arch-unsupported", "requirements-outdated", "binary-mismatch"),
    explains=("triton-api",),
)
def torch_compile(s: Snapshot) -> Result:
    """Compiles a tiny function, which uses parts of Triton that a plain kernel does not."""
    asked(s)
    installed(s)
    live, job = ran(s), "live_torch.compiled"
    if seen := trouble(s, job, live.compiled):
        impact = _("Compile nodes fail. Workflows without them still run.")
        summary = _("torch.compile fails on a tiny function.")
        if own := _not_tritons_fault(s, seen, live.on_gpu):
            return failed(s, job, weight(s), summary, seen, impact, *own)
        return _failed(s, job, summary, seen, impact)
    on_gpu = _("torch.compile built and ran a function, and its result is right.")
    on_cpu = _("torch.compile traced a function on the CPU. Without a GPU no kernel was generated.")
    return succeeded(live, live.compiled, on_gpu, on_cpu)
