"""Whether this install has and uses Triton, which decides how much a fault in it matters."""

from __future__ import annotations

from ...analysis.builds import TRITON_NAMES
from ...core.i18n import N_, _
from ...core.skip import NotApplicable, need
from ...core.status import Status
from ...evidence import required
from ...evidence.install import Package, Triton
from ...evidence.snapshot import Snapshot
from ..examples import set_flags, there

TURN_OFF = N_("Turn off SageAttention and compile nodes in the workflow and the launch flags.")


def wanted_by(s: Snapshot) -> list[str]:
    """List the flags, packages and log lines which show that this install uses Triton."""
    flags = [flag for flag in ("--use-sage-attention", "--enable-triton-backend") if flag in s.given]
    hits = [hit for hit in (s.log.about("triton-missing") if s.log else []) if hit.fatal]
    return [
        *flags,
        *(["sageattention"] if s.version_of("sageattention") else []),
        *(n for h in hits for n in h.lines[-1:]),
    ]


def severity(s: Snapshot) -> Status:
    """Choose how serious a fault is. Linux gets Triton with torch, used or not; Windows only on purpose."""
    return "fail" if s.windows or wanted_by(s) else "warn"


def cost() -> str:
    """Say what a fault in Triton breaks."""
    return _("SageAttention, torch.compile and other Triton kernels fail. Workflows without them still run.")


def cost_of_no_import(s: Snapshot, otherwise: str) -> str:
    """Say what fails if Triton does not import. With the flag, ComfyUI needs it to start."""
    return _("ComfyUI cannot start.") if "--use-sage-attention" in s.given else otherwise


def installed(s: Snapshot) -> str:
    """Return Triton's version, or skip the check if there is no Triton."""
    required.python(s)
    version = next(filter(None, map(s.version_of, TRITON_NAMES)), None)
    return need(version, _("Triton is not installed."), NotApplicable)


def probed(s: Snapshot) -> Triton:
    """Return what the probe learned by importing Triton, or skip the check."""
    installed(s)
    required.not_quick(s)
    return need(s.triton, _("Triton was not imported."))


def use_sage(s: Snapshot) -> None:
    """Make an example's machine use SageAttention."""
    set_flags(s, "--use-sage-attention")
    there(s.python).packages["sageattention"] = Package("1.0.6")
