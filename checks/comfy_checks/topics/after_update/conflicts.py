"""Installed packages that do not get the versions they ask for."""

from __future__ import annotations

from ...advice.damage import from_an_index
from ...advice.packages import install_beside_torch, pins_return, unmet
from ...analysis.dependencies import (
    BRING_TORCH,
    NEED_A_BUILD,
    Conflict,
    comfyui_conflicts,
    conflicts,
    failed_imports,
    holding_back,
    mending,
    missing_below,
    needed_by_packs,
)
from ...analysis.requirements import Requirement, comfyui_requirements
from ...core.i18n import N_, _
from ...core.skip import need
from ...core.text import first_few
from ...evidence import required
from ...evidence.snapshot import Snapshot
from ..registry import Result, check


def _lines(s: Snapshot, conflict: Conflict) -> list[str]:
    owner = f"{conflict.owner} {s.version_of(conflict.owner)}"
    return [
        _("{package} needs {requirement}", package=owner, requirement=unmet(s, conflict.wanted)),
        *(
            _("The node pack {node} asks for {pin}.", node=pack, pin=pin)
            for pack, pin in holding_back(s, conflict.wanted)
        ),
    ]


def _for_packs(
    s: Snapshot, found: list[Conflict], missing: list[Requirement], pinning: list[str]
) -> list[str]:
    """Only ever forward: going back to an old version is how these conflicts arise."""
    fix = [_("If your node packs work, change nothing.")]
    if missing:
        fix += [_("Close ComfyUI and install them. Naming torch keeps pip from replacing it:")]
        fix += [install_beside_torch(s, *dict.fromkeys(map(str, missing)))]
    older = (c.wanted.name if c.wanted.wants_newer(c.installed) else c.owner for c in found if c.installed)
    special = (*BRING_TORCH, *NEED_A_BUILD, *(requirement.name for requirement in comfyui_requirements(s)))
    if names := [name for name in dict.fromkeys(older) if from_an_index(s, name) and name not in special]:
        fix += [_("Close ComfyUI and update them:"), install_beside_torch(s, "--upgrade", *names)]
    # ComfyUI's own packages move only to a version that it accepts too.
    shared = [
        str(c.wanted)
        for c in found
        if c.installed and c.wanted.wants_newer(c.installed) and c.wanted.name not in BRING_TORCH
        for own in comfyui_requirements(s)
        if own.name == c.wanted.name and not own.excludes(c.wanted)
    ]
    if shared:
        fix += [_("If one fails, close ComfyUI and run:"), install_beside_torch(s, *dict.fromkeys(shared))]
    if len(fix) == 1:
        fix += [_("If one fails, update that node pack, or turn it off.")]
    return fix + pins_return(pinning)


@check(
    "packages.conflicts",
    N_("Each package has the packages that it asks for"),
    "package-version",
    section="package-version",
    needs=("facts", "python"),
    uses=("nodes", "package_imports"),
    requires=("python.starts",),
    stops_start=True,
    explains=(
        "library-version",
        "requirement-missing",
        "requirement-changed",
        "core-import",
        "node-dependency",
        "node-missing-module",
    ),
    same=("module",),
)
def package_conflicts(s: Snapshot) -> Result:
    """Compares each package's own requirements with what is installed, as pip check does. ComfyUI's come first."""
    required.python(s)
    required.facts(s)
    need(comfyui_requirements(s) or None, _("ComfyUI's requirements.txt could not be read."))
    if not (found := conflicts(s)):
        return Result("pass", _("No installed package lacks what it asks for."))
    own, of_packs = comfyui_conflicts(s), needed_by_packs(s)
    packs = [conflict for conflict in found if conflict.owner in of_packs]
    worst = own or packs or found
    seen = first_few(
        [line for conflict in dict.fromkeys([*own, *packs, *found]) for line in _lines(s, conflict)]
    )
    pinning = list(
        dict.fromkeys(pack for conflict in worst for pack, _pin in holding_back(s, conflict.wanted))
    )
    subjects = [
        *(conflict.wanted.name for conflict in worst),
        *(conflict.owner for conflict in worst),
        *pinning,
    ]
    owners = ", ".join(first_few(list(dict.fromkeys(conflict.owner for conflict in worst))))
    if own:
        fix: list[str] = []
        if wanted := mending(own):
            fix += [_("Close ComfyUI and install them. Naming torch keeps pip from replacing it:")]
            fix += [install_beside_torch(s, *wanted)]
        else:
            fix += [_("They were made for another torch. Update torch, or install older versions of them.")]
        fix += pins_return(pinning)
        errors = failed_imports(s, (conflict.owner for conflict in own))
        seen += [f"import {name}: {error[0]}" for name, error in errors.items()]
        impact = (
            _("ComfyUI cannot start, or starts without some of its nodes.")
            if errors
            else _("ComfyUI may not start.")
        )
        return Result(
            "fail" if errors or own[0].enforced else "warn",
            _("Packages that ComfyUI needs lack what they ask for: {names}.", names=owners),
            seen,
            _("ComfyUI cannot start.") if own[0].enforced else impact,
            fix,
            subjects=subjects,
            repair="requirements" if wanted else None,
        )
    if packs:
        missing = missing_below(s, of_packs)
        return Result(
            "warn",
            _("Packages that node packs need lack what they ask for: {names}.", names=owners),
            seen,
            _("Nodes that use it may fail. Other workflows still run."),
            _for_packs(s, packs, missing, pinning),
            subjects=subjects,
            repair="node-requirements" if missing else None,
        )
    return Result(
        "info",
        _("Other packages lack what they ask for: {names}.", names=owners),
        seen,
        _("ComfyUI does not need them, and no node pack that was read asks for them."),
        subjects=subjects,
    )
