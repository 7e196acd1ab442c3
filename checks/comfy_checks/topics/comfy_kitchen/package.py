"""What the checks of this topic need to know about the comfy-kitchen package."""

from __future__ import annotations

from ...advice.torch_builds import install_pinned
from ...core.i18n import _
from ...core.skip import NotApplicable, Skip, need
from ...evidence import required
from ...evidence.facts import Gate
from ...evidence.install import Kitchen
from ...evidence.snapshot import Snapshot

PACKAGE = "comfy-kitchen"
PROBLEM = "kitchen-backends"


def require_kitchen_in_use(s: Snapshot) -> None:
    if s.facts and s.facts.kitchen_gate == "absent":
        raise NotApplicable(_("ComfyUI {version} does not use comfy-kitchen.", version=s.facts.version))


def loaded(s: Snapshot) -> Kitchen:
    """Return what the probe learned by importing comfy-kitchen, or skip the check."""
    require_kitchen_in_use(s)
    required.torch_build(s)
    need(s.version_of(PACKAGE), _("comfy-kitchen is not installed."), NotApplicable)
    required.not_quick(s)
    return need(s.kitchen, _("comfy-kitchen was not imported."))


def min_cuda(s: Snapshot) -> int:
    """Return the gate: the CUDA version below which ComfyUI turns the CUDA backend off."""
    require_kitchen_in_use(s)
    gate = required.facts(s).kitchen_gate
    if not isinstance(gate, Gate):
        raise Skip(_("The CUDA version check in comfy/quant_ops.py was not recognised."))
    return gate.min_cuda


def reinstall(s: Snapshot) -> list[str]:
    return [_("Close ComfyUI, then reinstall this package:"), install_pinned(s, PACKAGE, again=True)]
