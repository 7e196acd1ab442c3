"""The repair that installs Triton."""

from __future__ import annotations

from ...advice import shell, torch_builds
from ...analysis import builds
from ...core.i18n import N_, _
from ...core.skip import need
from ...evidence import required
from ...repairs.plan import Examination, Needless, PackageRequest, Plan, Repair, by_hand
from ...repairs.refusal import Refused


def triton(examined: Examination) -> Plan:
    s = examined.s
    required.vendor(s, "nvidia")
    required.torch_build(s)
    wanted = need(builds.triton_to_install(s), torch_builds.why_no_triton(s))
    present = [name for name in builds.TRITON_NAMES if s.version_of(name)]
    checks = examined.calling_for("triton")
    if present and not checks and not builds.triton_requirement(s):
        raise Refused(torch_builds.why_no_triton(s))
    if present and not checks:
        raise Needless(_("No finding shows that another Triton would help."))
    others = [name for name in present if name != builds.triton_package(s)]
    steps = by_hand(
        *([shell.pip(s, "uninstall", "-y", *others)] if others else []),
        shell.pip(s, "install", "--force-reinstall", "--no-deps", wanted),
    )
    checks += ["triton.package", "triton.imports"]
    if builds.triton_requirement(s):
        checks.append("triton.matches-torch")
    return Plan(steps, request=PackageRequest([wanted], afresh=True, remove=others), checks=checks)


REPAIRS = (Repair("triton", N_("Install the Triton that fits this torch"), triton, builds.triton_to_install),)
