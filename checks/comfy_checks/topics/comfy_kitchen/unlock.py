"""Whether the edit that the repair kitchen-unlock made is still there."""

from __future__ import annotations

from ...advice import shell
from ...core.i18n import N_, _
from ...core.skip import NotApplicable, need
from ...core.versions import major
from ...evidence import required
from ...evidence.snapshot import Snapshot
from ..registry import Result, check
from .checks import PROBLEM, min_cuda


@check(
    "kitchen.unlock-kept",
    N_("No update has undone the repair kitchen-unlock"),
    PROBLEM,
    section="lower-the-gate",
    needs=("install", "facts"),
)
def unlock_kept(s: Snapshot) -> Result:
    """Compares ComfyUI's minimum CUDA version with the one in the repair journal. An update puts ComfyUI's own back silently."""
    required.install(s)
    written = need(s.unlocked_to, _("The repair kitchen-unlock is not in use here."), NotApplicable)
    gate = min_cuda(s)
    if gate <= written:
        return Result("pass", _("The minimum CUDA version is still lowered to {gate}.", gate=gate))
    if major(required.cuda_version(s)) >= gate:
        return Result("pass", _("The repair's edit is gone, and this torch does not need it."))
    return Result(
        "warn",
        _(
            "The repair's edit is gone, probably after an update: ComfyUI asks for CUDA {gate} again.",
            gate=gate,
        ),
        impact=_("Workflows still run. Quantised models (fp8, fp4, int8) use slower code."),
        fix=[
            _("An update may bring new kernels, so test them again:"),
            shell.again(s, "fix", "kitchen-unlock"),
        ],
        repair="kitchen-unlock",
    )
