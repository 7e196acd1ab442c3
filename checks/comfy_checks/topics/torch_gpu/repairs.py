"""The repair that installs another torch."""

from __future__ import annotations

from ...advice import torch_builds
from ...analysis import builds
from ...core.i18n import N_, _
from ...evidence import required
from ...evidence.snapshot import Snapshot
from ...repairs.plan import Examination, Needless, PackageRequest, Plan, Repair, by_hand
from ...repairs.refusal import Refused


def torch_build(examined: Examination) -> Plan:
    s = examined.s
    required.python(s)
    required.cuda_arch(s)
    if (chosen := builds.torch_set(s)) is None:
        raise Refused(torch_builds.why_no_torch(s))
    checks = examined.calling_for("torch-build")
    if (
        builds.driver_for(chosen.build) >= builds.MIN_DRIVER[13]
        and examined.findings["kitchen.cu130-gate"].status == "warn"
    ):
        checks.append("kitchen.cu130-gate")
    if not checks and examined.findings["torch.supports-gpu"].status == "pass":
        raise Needless(examined.findings["torch.supports-gpu"].summary)
    if not checks:
        raise Refused(_("No finding shows that another torch would help. Run the doctor."))
    if update := torch_builds.driver_first(s, chosen.build):
        raise Refused(" ".join(update))
    index = builds.torch_index(chosen.build)
    request = PackageRequest(chosen.requirements, True, index=index, changes_torch=True)
    checks += ["torch.imports"] if s.on_cpu else ["torch.sees-gpu", "torch.supports-gpu"]
    steps = by_hand(torch_builds.torch_command(s, chosen), *torch_builds.torch_notes(s, chosen))
    return Plan(steps, request=request, checks=checks)


def _possible(s: Snapshot) -> bool:
    chosen = builds.torch_set(s) if builds.has_nvidia_card(s) else None
    return chosen is not None and not torch_builds.driver_first(s, chosen.build)


REPAIRS = (Repair("torch-build", N_("Install the torch build for this card"), torch_build, _possible),)
