"""The launch flag that makes ComfyUI depend on comfy-kitchen's attention."""

from __future__ import annotations

from ...advice.shell import where_flags_are
from ...core.i18n import N_, _
from ...core.skip import NotApplicable, need
from ...evidence import required
from ...evidence.snapshot import Snapshot
from ..registry import Result, check
from .checks import PROBLEM, loaded

_FLAG = "--use-ck-attention"


@check(
    "kitchen.attention",
    N_("comfy-kitchen's attention runs here if a flag asks for it"),
    PROBLEM,
    section="backends",
    needs=("flags", "python", "kitchen"),
    requires=("flags.accepted", "torch.sees-gpu", "kitchen.imports"),
    explains=("kitchen-attention",),
    stops_start=True,
)
def attention(s: Snapshot) -> Result:
    """Asks comfy-kitchen what ComfyUI asks it at the start with --use-ck-attention."""
    if _FLAG not in required.flags(s).given:
        raise NotApplicable(_("{flag} is not among the launch flags.", flag=_FLAG))
    if need(loaded(s).attention, _("comfy-kitchen did not say whether its attention runs here.")):
        return Result("pass", _("comfy-kitchen's attention runs here."))
    return Result(
        "fail",
        _("{flag} is set, but comfy-kitchen's attention does not run here.", flag=_FLAG),
        impact=_("ComfyUI cannot start."),
        fix=[_("Remove {flag} from the launch flags.", flag=_FLAG), *where_flags_are(s)],
        subjects=[_FLAG],
    )
