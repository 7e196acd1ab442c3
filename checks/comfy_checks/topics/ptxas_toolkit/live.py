"""Build and run a CUDA extension."""

from __future__ import annotations

import re

from ...analysis.builds import rejects_architecture
from ...core.i18n import N_, _
from ...core.skip import need
from ...evidence import required
from ...evidence.snapshot import Snapshot
from ..live import asked, failed, ran, succeeded, trouble
from ..registry import NVIDIA, Result, check
from .need import cost, install_toolkit, toolchain, toolkit, weight


@check(
    "live.cuda-extension",
    N_("A CUDA extension builds and runs"),
    "host-compiler",
    section="live-cuda-extension",
    needs=("python", "toolchain", "live.extension"),
    uses=("cuda_nodes",),
    vendors=NVIDIA,
    requires=("live.cuda-op", "toolkit.compiles", "toolkit.matches-torch", "toolkit.ninja"),
    also=("ptxas-missing", "gpu-arch-unsupported"),
    explains=("extension-build", "cuda-headers"),
)
def cuda_extension(s: Snapshot) -> Result:
    """Builds one kernel with torch's own extension builder, links it, loads it and launches it."""
    asked(s)
    toolkit(s)
    required.cuda_version(s)
    need(toolchain(s).ninja, _("ninja is not on PATH."))
    live, job = ran(s), "live_extension.build"
    if not (seen := trouble(s, job, live.extension)):
        on_gpu = _("torch built a CUDA extension, and its result is right.")
        on_cpu = _("torch built and loaded a CUDA extension. Without a GPU it was not launched.")
        return succeeded(live, live.extension, on_gpu, on_cpu)
    problem = None
    fix = [
        _("The first error above names the cause. A ready-made wheel of the node's package avoids compiling.")
    ]
    errors = " ".join(filter(_is_error, seen))
    if re.search(r"-lcudart|libcudart\.so|cudart\.lib", errors):
        problem = "ptxas-missing"
        fix = [_("This Toolkit lacks the CUDA runtime library that builds link to."), *install_toolkit(s)]
    elif rejects_architecture(seen) or re.search("Unknown CUDA arch|no kernel image", errors):
        problem = "gpu-arch-unsupported"
        fix = [_("If TORCH_CUDA_ARCH_LIST is set, correct or remove it. Otherwise:"), *install_toolkit(s)]
    return failed(s, job, weight(s), _("A minimal CUDA extension fails."), seen, cost(s), fix, problem)


def _is_error(line: str) -> bool:
    """ninja also prints the commands, which name every library."""
    return bool(re.search("error|cannot", line, re.IGNORECASE))
