"""The repairs of ComfyUI's requirements and of its database."""

from __future__ import annotations

from pathlib import Path

from ...advice.damage import comfyui_damaged, damaged, mend
from ...advice.packages import install_beside_torch
from ...analysis import builds
from ...analysis.dependencies import closure, comfyui_conflicts, comfyui_limits, mending
from ...analysis.requirements import SAME_MODULE, Requirement, applicable, comfyui_requirements
from ...core.i18n import N_, _
from ...core.skip import Skip, need
from ...evidence import required
from ...evidence.snapshot import Snapshot
from ...repairs.plan import Examination, Move, Needless, PackageRequest, Plan, Repair, by_hand
from ...repairs.refusal import Refused
from ...repairs.renames import free_name


def _unmet(s: Snapshot) -> list[str]:
    """What is missing or too old. A node may need a newer version, so only comfy-kitchen ever goes back."""
    required.facts(s)
    listed = need(comfyui_requirements(s) or None, _("ComfyUI's requirements.txt could not be read."))

    def unmet(requirement: Requirement) -> bool:
        version = s.version_of(requirement.name) or s.version_of(SAME_MODULE.get(requirement.name, ""))
        if version is None or requirement.wants_newer(version):
            return True
        return requirement.name == "comfy-kitchen" and requirement.wants_older(version)

    behind = [r for r in listed if r.name not in builds.TORCH_FAMILY and unmet(r)]
    # A package that is about to be replaced will bring its own requirements.
    replaced = closure(s, (requirement.name for requirement in behind))
    indirect = mending(conflict for conflict in comfyui_conflicts(s) if conflict.owner not in replaced)
    return [*map(str, behind), *indirect]


def requirements(examined: Examination) -> Plan:
    s = examined.s
    required.python(s)
    unmet, afresh = _unmet(s), mend(s, comfyui_damaged(s))
    if not (unmet or afresh.install):
        raise Needless(
            _("No package is missing or too old. This repair leaves torch, torchvision and torchaudio alone.")
        )
    limits = comfyui_limits(s, (requirement.name for requirement in applicable(s, unmet)))
    return Plan(
        by_hand(*afresh.commands(s), *([install_beside_torch(s, *unmet)] if unmet else [])),
        request=PackageRequest(unmet, constraints=limits, exact=afresh.install, remove=afresh.remove),
        checks=[id for id in examined.calling_for("requirements") if id == "kitchen.version"],
        faults=lambda after: [*_unmet(after), *(name for name in damaged(after) if name in afresh.install)],
    )


def database(examined: Examination) -> Plan:
    found = need(examined.s.database, _("The database was not examined."))
    if found.state == "unknown":
        raise Skip(_("The database could not be examined: {reason}", reason=found.detail))
    if found.state in ("none", "sound"):
        raise Needless(_("Nothing is wrong with the database."))
    if found.state in ("locked", "read-only"):
        finding = examined.findings["database.opens"]
        raise Refused(finding.summary, finding.by_hand)
    plan = Plan(checks=["database.opens"], afterwards=[_("ComfyUI makes a new database at its next start.")])
    if found.state == "no-folder":
        plan.steps = [_("This creates {path}.", path=examined.s.path(found.path).parent)]
        plan.new_folders = [Path(found.path).parent]
        return plan
    plan.steps = [_("This renames {path}. Nothing is deleted.", path=found.path)]
    if examined.target:
        aside = free_name(Path(found.path), "set-aside")
        # SQLite would apply a journal that was left behind to the new database.
        endings = [end for end in ("", "-journal", "-wal", "-shm") if Path(found.path + end).exists()]
        plan.moves = [Move(Path(found.path + end), Path(f"{aside}{end}"), rebuilt=True) for end in endings]
    return plan


REPAIRS = (
    Repair("requirements", N_("Install the packages that ComfyUI pins"), requirements, quick=True),
    Repair("database", N_("Let ComfyUI make a new database"), database, quick=True),
)
