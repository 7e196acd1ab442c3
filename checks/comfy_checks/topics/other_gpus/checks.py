"""Settings and node packs that were made for another GPU than this one."""

from __future__ import annotations

import re

from ...advice.variables import remove_variables
from ...analysis.requirements import applicable
from ...core.i18n import N_, _
from ...core.makers import download
from ...core.skip import NotApplicable, Skip, need
from ...core.text import first_few
from ...core.versions import major
from ...evidence import required
from ...evidence.machine import NO_CUDA_NAME, VENDOR_NAMES, Vendor
from ...evidence.snapshot import Snapshot
from ..registry import Result, check

_PROBLEM = "backend-unsupported"
_OTHERS: tuple[Vendor, ...] = ("amd", *NO_CUDA_NAME)
_OVERRIDE = "HSA_OVERRIDE_GFX_VERSION"
# The first digit of a Radeon RX's number, and the generation of its chip.
_GENERATIONS = {"6": 10, "7": 11, "9": 12}
_NVIDIA_ONLY = re.compile(r"nunchaku|pycuda|cupy-cuda\w+|tensorrt(-cu\d+)?")


def _vendor(s: Snapshot) -> str:
    return VENDOR_NAMES[need(s.vendor, _("No GPU is visible."), NotApplicable)]


@check(
    "backend.override",
    N_("No variable makes an AMD card pose as another generation"),
    _PROBLEM,
    section="override",
    needs=("switches",),
    uses=("gpu",),
    systems=("linux",),
    vendors=("amd",),
    explains=("backend-fault",),
    decided_by=("HSA_OVERRIDE_GFX_VERSION",),
)
def override(s: Snapshot) -> Result:
    """Compares HSA_OVERRIDE_GFX_VERSION with the generation that the card's name gives."""
    _vendor(s)
    if not (value := need(s.switches, _("The environment was not examined.")).get(_OVERRIDE)):
        return Result("pass", _("{name} is not set.", name=_OVERRIDE))
    name = required.gpu(s).name
    if not (series := re.search(r"\bRX ?([679])\d{3}", name)):
        raise Skip(_("The generation of {name} is not known from its name.", name=name))
    seen = [f"{_OVERRIDE}={value}"]
    if major(value) == _GENERATIONS[series[1]]:
        return Result("pass", _("The variable names the generation of {name}.", name=name), seen)
    return Result(
        "warn",
        _("{name} is made to pose as a card of another generation.", name=name),
        seen,
        _("It is given code that it cannot run. That can crash ComfyUI or freeze the computer."),
        remove_variables(s, _OVERRIDE),
        subjects=[_OVERRIDE],
    )


@check(
    "backend.flags",
    N_("The launch flags suit this GPU"),
    _PROBLEM,
    section=_PROBLEM,
    needs=("flags",),
    vendors=_OTHERS,
    requires=("flags.accepted", "flags.packages"),
    background=True,
    explains=("backend-lacks",),
)
def backend_flags(s: Snapshot) -> Result:
    """Looks for DirectML, and for flags that ask for fp8 where ComfyUI itself would not use it."""
    vendor, given = _vendor(s), required.flags(s).given
    fp8 = [flag for flag in given if re.fullmatch(r"--fp8_\w+-unet|--supports-fp8-compute", flag)]
    if fp8 and s.vendor in ("apple", "directml"):
        return Result(
            "warn",
            _(
                "{flags} asks for fp8, which ComfyUI does not support on {vendor}.",
                flags=" ".join(fp8),
                vendor=vendor,
            ),
            impact=_("Loading or sampling can stop with an error about Float8."),
            fix=[_("Remove it. To save memory, use a GGUF file of the model.")],
            subjects=fp8,
        )
    if s.vendor == "directml":
        return Result(
            "info",
            _("ComfyUI runs through DirectML, which its authors advise against."),
            impact=_("It is slow, and many models and nodes fail on it."),
            fix=[
                _(
                    "With an RX 6000 or later, or an Intel Arc, install the torch that ComfyUI's README "
                    "gives for it, and remove --directml."
                ),
                download("comfyui"),
            ],
            subjects=["--directml"],
        )
    return Result("pass", _("No launch flag is known to fail on {vendor}.", vendor=vendor))


@check(
    "backend.nodes",
    N_("No node pack assumes an NVIDIA card"),
    _PROBLEM,
    section="nodes",
    needs=("nodes",),
    uses=("cuda_calls",),
    vendors=_OTHERS,
    background=True,
    explains=("assumes-cuda",),
)
def backend_nodes(s: Snapshot) -> Result:
    """Reads each pack's requirements, and its source for calls such as .cuda() in a file that never asks for the device."""
    vendor = _vendor(s)
    signs = {
        pack.name: _("{pack} asks for {package}.", pack=pack.name, package=wanted.name)
        for pack in need(s.nodes, _("The node packs were not examined."))
        for wanted in applicable(s, pack.requirements)
        if _NVIDIA_ONLY.fullmatch(wanted.name)
    }
    if s.vendor in NO_CUDA_NAME:
        if not signs:
            required.not_quick(s)
            need(s.cuda_calls, _("The node packs were not examined."))
        for pack, place in (s.cuda_calls or {}).items():
            signs.setdefault(pack, _("{pack} names CUDA in {place}.", pack=pack, place=place))
    if not signs:
        return Result("pass", _("No node pack shows a sign of needing NVIDIA."))
    return Result(
        "info",
        _(
            "Parts of these node packs are written for NVIDIA cards: {names}.",
            names=", ".join(first_few(list(signs))),
        ),
        first_few(list(signs.values())),
        _("A node that reaches such a part fails on {vendor}. The others still work.", vendor=vendor),
        [
            _(
                "If one fails, look for a device setting on it, or use another node. Do not change torch for it."
            )
        ],
        subjects=list(signs),
    )
