"""The repairs of node packs."""

from __future__ import annotations

import itertools
import os
from collections.abc import Sequence
from pathlib import Path

from ...advice import damage
from ...advice.packages import install_beside_torch, install_companions, unmet
from ...analysis import dependencies
from ...analysis.builds import TORCH_FAMILY
from ...analysis.compiled import COMPANIONS, companion_for
from ...analysis.requirements import Requirement, applicable
from ...analysis.variants import VARIANTS, installed_variants, one_of_each
from ...core.errors import InputError
from ...core.i18n import N_, _
from ...core.skip import need
from ...evidence import required
from ...evidence.snapshot import Snapshot
from ...repairs.plan import Examination, Move, Needless, Option, PackageRequest, Plan, Repair, by_hand
from ...repairs.refusal import Refused
from . import needs

_OFF = ".disabled"


def _no_such_pack(name: str) -> InputError:
    return InputError(_("No node pack is named {name}. Give its folder's name in custom_nodes.", name=name))


def _named(folders: list[str], name: str) -> list[Path]:
    """The node packs with this name or path. A pack can also be a single Python file."""
    wanted = Path(name)
    found = {
        Path(os.path.realpath(folder), wanted.name)
        for folder in folders
        if len(wanted.parts) == 1 or os.path.realpath(wanted.parent) == os.path.realpath(folder)
    }
    return sorted(path for path in found if wanted.name not in ("", "..") and os.path.lexists(path))


def _turned_off(path: Path) -> Path:
    names = (f"{path.name}{f'.{number}' * (number > 1)}{_OFF}" for number in itertools.count(1))
    return next(off for off in map(path.with_name, names) if not os.path.lexists(off))


def _to_turn_off(folders: list[str], name: str) -> list[Path]:
    found = _named(folders, name)
    if len(found) > 1:
        raise InputError(
            _(
                "Several node packs have that name. Give one of these: {paths}",
                paths=", ".join(map(str, found)),
            )
        )
    if not (found or _named(folders, name + _OFF)):
        raise _no_such_pack(name)
    return [path for path in found if not path.name.endswith(_OFF)]


def disable_node(examined: Examination) -> Plan:
    s, names = examined.s, examined.options["node"]
    folders = need(s.paths, _("The custom_nodes folders were not examined, or one cannot be opened.")).nodes
    if examined.target is None:
        return Plan([_("This adds .disabled to the name of {name}.", name=name) for name in names])
    paths = dict.fromkeys(path for name in names for path in _to_turn_off(folders, name))
    if not (moves := [Move(path, _turned_off(path)) for path in paths]):
        raise Needless(_("Already turned off: {names}.", names=", ".join(names)))
    return Plan(
        [_("This renames {path} to {name}.", path=move.path, name=move.to.name) for move in moves],
        moves=moves,
        afterwards=[_("Workflows that use its nodes will show them as missing.")],
    )


def _wanted(s: Snapshot, only: Sequence[str]) -> list[Requirement]:
    """What the chosen packs, or all, lack and pip can fetch by name."""
    if not (packs := [pack for pack in s.nodes or [] if not only or pack.name in only]):
        return []
    lacking = [r for pack, r in needs.lacking(s) if pack in packs and not needs.from_own_address(pack, r)]
    theirs = dependencies.closure(s, (r.name for pack, r in needs.asked_for(s) if pack in packs))
    return lacking + dependencies.missing_below(s, theirs - dependencies.needed_by_comfyui(s))


def _limits(s: Snapshot, lines: list[str]) -> list[str]:
    requested = [requirement.name for requirement in applicable(s, lines)]
    torch = [
        f"{name}=={version.partition('+')[0]}" for name in TORCH_FAMILY if (version := s.version_of(name))
    ]
    # A second OpenCV is left out in the end. Its newest version must not bring a newer NumPy on the way.
    opencv = installed_variants(s, VARIANTS["cv2"][0])
    stays = opencv and set(opencv).isdisjoint(requested)
    others = [
        f"{name}<={s.version_of(opencv[0])}" for name in VARIANTS["cv2"] if stays and name not in opencv
    ]
    return [*torch, *others, *dependencies.comfyui_limits(s, requested)]


def node_requirements(examined: Examination) -> Plan:
    s, only = examined.s, examined.options.get("node", ())
    required.torch_build(s)
    packs = need(s.nodes, _("The custom_nodes folders were not examined, or one cannot be opened."))
    if unknown := [name for name in only if all(pack.name != name for pack in packs)]:
        raise _no_such_pack(unknown[0])
    broken = sorted(set(damage.damaged(s)) - set(damage.comfyui_damaged(s)))
    afresh = damage.mend(s, [*broken, *(names[0] for names in damage.doubled(s).values())])
    wanted = _wanted(s, only)
    # A package that is about to be installed may need one of these too.
    builds = {
        name: build for name in COMPANIONS if not s.version_of(name) and (build := companion_for(s, name))
    }
    companions = [name for name in COMPANIONS if Requirement(name) in wanted]
    if unknown := [name for name in companions if name not in builds]:
        raise Refused(
            _("Install {names} by hand first. The doctor gives the steps.", names=", ".join(unknown))
        )
    by_name = [requirement for requirement in wanted if requirement.name not in COMPANIONS]
    lines = needs.for_pip(s, by_name) if by_name else []
    if not (lines or companions or afresh.install):
        if examined.findings["nodes.requirements"].status == "warn" and not only:
            raise Refused(_("What is missing comes from the node packs' own addresses. Follow their README."))
        raise Needless(_("No package that pip can fetch by name is missing, damaged or doubled."))
    known = dependencies.comfyui_conflicts(s)

    def faults(after: Snapshot) -> list[str]:
        new = [conflict.wanted for conflict in dependencies.comfyui_conflicts(after) if conflict not in known]
        left = [r for r in wanted if not installed_variants(after, r.name)]
        return [unmet(after, r) for r in (*new, *left)] + [
            n for n in damage.damaged(after) if n in afresh.install
        ]

    request = PackageRequest(
        lines,
        constraints=_limits(s, lines),
        exact=afresh.install | {name: builds[name][0] for name in companions},
        indexes={name: index for name, (_version, index) in builds.items()},
        remove=afresh.remove,
        settle=lambda chosen: (
            one_of_each(s, chosen) | {name: builds[name][0] for name in builds if name in chosen}
        ),
        if_impossible=_("If one node pack is the cause, name the others with --node=FOLDER, or turn it off."),
    )
    steps = by_hand(
        *afresh.commands(s),
        *(install_companions(s, companions)[1:] if companions else []),
        *([install_beside_torch(s, *lines)] if lines else []),
    )
    if lines:
        steps.append(
            _("It also keeps to one OpenCV and one onnxruntime, and to what ComfyUI's packages accept.")
        )
    return Plan(steps, request=request, faults=faults)


REPAIRS = (
    Repair(
        "node-requirements",
        N_("Install or mend the packages that node packs need"),
        node_requirements,
        quick=True,
        for_packs=True,
        options=(Option("node", "FOLDER", N_("only this node pack; may be repeated"), repeated=True),),
    ),
    Repair(
        "disable-node",
        N_("Turn a node pack off"),
        disable_node,
        quick=True,
        for_packs=True,
        options=(
            Option(
                "node",
                "FOLDER",
                N_("the node pack to turn off; may be repeated"),
                required=True,
                repeated=True,
            ),
        ),
    ),
)
