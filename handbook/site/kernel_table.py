"""The table of what comfy-kitchen's Triton backend compiles, from the lab's record."""

from __future__ import annotations

from comfy_checks.analysis import kernels
from comfy_checks.core.i18n import _
from comfy_checks.knowledge.kernels import trials

from .markup import table

_CARDS = {75: "GTX 16, RTX 20", 86: "RTX 30", 89: "RTX 40", 90: "H100", 120: "RTX 50"}


def _cell(name: str, arch: int) -> str:
    if str(arch) not in trials()[name].targets:
        return _("not tried")
    package, version = name.split("==")
    return f"**{_('fp8 crashes')}**" if kernels.crashing(package, version, arch) else _("compiles")


def kernel_table() -> str:
    names = sorted(trials(), key=kernels.post_number)
    rows = [
        (f"{cards} (sm_{arch})", *(_cell(name, arch) for name in names)) for arch, cards in _CARDS.items()
    ]
    return table([_("Card"), *(name.replace("==", " ") for name in names)], rows)
