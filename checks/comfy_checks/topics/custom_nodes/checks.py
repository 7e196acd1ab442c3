"""What custom nodes ask for, against what is installed and against each other."""

from __future__ import annotations

from collections import defaultdict

from ...advice.packages import unmet
from ...analysis.builds import TORCH_FAMILY
from ...analysis.dependencies import demands_a_torch
from ...analysis.requirements import Requirement, comfyui_requirements
from ...analysis.variants import VARIANTS
from ...core.i18n import N_, _
from ...core.skip import Skip, need
from ...core.text import first_few
from ...evidence import required
from ...evidence.contents import NodePack
from ...evidence.snapshot import Snapshot
from ..registry import Result, check
from . import needs

_PROBLEM = "custom-node-import"
_COMMANDS = 5


def _pass_if_all_read(s: Snapshot, summary: str) -> Result:
    """The fault may be in what was not read."""
    if unread := [str(s.path(pack.name, place)) for pack in required.packs(s) for place in pack.unread]:
        raise Skip(
            _("These could not be read, or name no package: {places}", places=", ".join(first_few(unread)))
        )
    return Result("pass", summary)


@check(
    "nodes.folders",
    N_("Each custom node's folder holds a node"),
    _PROBLEM,
    section="folders",
    needs=("install", "nodes"),
    explains=("node-import",),
    same=("node_pack",),
)
def folders(s: Snapshot) -> Result:
    """ComfyUI loads the __init__.py that lies directly in each folder."""
    packs = required.packs(s)
    faulty = [pack for pack in packs if not pack.has_init]
    seen = [
        _("{node}: the node is one level too deep, in {folder}", node=pack.name, folder=pack.nested)
        if pack.nested
        else _("{node}: the folder cannot be opened", node=pack.name)
        if pack.unread
        else _("{node}: no __init__.py", node=pack.name)
        for pack in faulty
    ]
    if not seen:
        return Result("pass", _("Custom nodes found: {count}.", count=len(packs)))
    fix = _("Move a node that is too deep up one level. Move the other listed folders out of custom_nodes.")
    impact = _("ComfyUI lists them as IMPORT FAILED.")
    return Result(
        "warn",
        _("Some folders in custom_nodes cannot be loaded."),
        first_few(seen),
        impact,
        [fix],
        subjects=[pack.name for pack in faulty],
    )


def _brings_torch(s: Snapshot, pack: NodePack, requirement: Requirement) -> bool:
    own_xformers = requirement.name == "xformers" and requirement.name in pack.elsewhere
    if not (own_xformers or demands_a_torch(s, requirement)):
        return False
    version = s.version_of(requirement.name)
    if version is None:
        # The checks of the requirements name the build of torchvision or torchaudio that fits.
        return requirement.name not in TORCH_FAMILY
    if requirement.name in pack.elsewhere:
        return requirement.name in TORCH_FAMILY
    tag = requirement.specifier.partition("+")[2]
    other_build = bool(tag) and requirement.specifier.startswith("==") and tag != version.partition("+")[2]
    return other_build or requirement.wants_newer(version) or requirement.wants_older(version)


@check(
    "nodes.torch",
    N_("No custom node would replace torch"),
    _PROBLEM,
    section="torch",
    needs=("python", "nodes"),
)
def torch(s: Snapshot) -> Result:
    """A pin on another torch, or a package that demands one, makes pip swap it. On Windows the new one has no CUDA."""
    asked = needs.asked_for(s)
    required.torch_build(s)
    swapping = [(pack, requirement) for pack, requirement in asked if _brings_torch(s, pack, requirement)]
    seen = [f"{pack.name}: {unmet(s, requirement)}" for pack, requirement in swapping]
    if not seen:
        return _pass_if_all_read(s, _("No node's own requirements ask for another torch."))
    return Result(
        "warn",
        _("Installing these nodes' requirements could replace torch."),
        first_few(seen),
        _("ComfyUI could then lose the GPU. The nodes may well work as they are."),
        [_("Do not install their requirements.txt as it is. Leave out the lines above.")],
        subjects=[pack.name for pack, _requirement in swapping],
    )


@check(
    "nodes.conflicts",
    N_("Custom nodes agree with each other and with ComfyUI"),
    _PROBLEM,
    section="conflicts",
    needs=("facts", "python", "nodes"),
    explains=("node-dependency",),
    same=("node_pack", "module"),
)
def conflicts(s: Snapshot) -> Result:
    """All nodes share one Python, which holds one version of each package."""
    if not (clashes := needs.clashes(s, needs.asked_for(s))):
        need(comfyui_requirements(s) or None, _("ComfyUI's requirements.txt could not be read."))
        return _pass_if_all_read(s, _("The nodes' requirements do not contradict each other or ComfyUI's."))
    return Result(
        "warn",
        _("No version of these packages suits everyone: {names}.", names=", ".join(first_few(list(clashes)))),
        first_few(
            [
                _("{one} against {other}", one=": ".join(one), other=": ".join(other))
                for one, other in clashes.values()
            ]
        ),
        _("Installing one side's requirements can break the other."),
        [
            _(
                "If both work, change nothing. Otherwise update the node that asks for the older version, or turn it off."
            )
        ],
        subjects=[
            *(owner for sides in clashes.values() for owner, _text in sides if owner != "ComfyUI"),
            *clashes,
        ],
    )


@check(
    "nodes.requirements",
    N_("Custom nodes have the packages they ask for"),
    _PROBLEM,
    section="requirements",
    needs=("python", "nodes"),
    explains=("node-missing-module", "node-dependency", "node-import-caught"),
    same=("node_pack", "module"),
)
def requirements(s: Snapshot) -> Result:
    """Reads each node's requirements.txt, or else its pyproject.toml. No node is imported."""
    lacking = needs.lacking(s)
    required.torch_build(s)
    absent = [(pack, place) for pack in required.packs(s) for place in pack.not_installed]
    if not (lacking or absent):
        return _pass_if_all_read(s, _("No package that a node asks for is missing or too old."))
    by_node: dict[str, list[Requirement]] = defaultdict(list)
    by_hand = [pack.name for pack, _place in absent]
    for pack, requirement in lacking:
        if needs.from_own_address(pack, requirement):
            by_hand.append(pack.name)
        else:
            by_node[pack.name].append(requirement)
    fix: list[str] = []
    for node, wanted in list(by_node.items())[:_COMMANDS]:
        fix += needs.install_steps(s, node, wanted)
    if by_node and any(wanted.name in VARIANTS["cv2"] for _pack, wanted in needs.asked_for(s)):
        fix.append(_("pip may bring a second OpenCV along with these. The repair does not."))
    if by_hand:
        fix.append(needs.see_readme(by_hand))
    seen = [f"{pack.name}: {unmet(s, requirement)}" for pack, requirement in lacking]
    seen += [
        _("{node}: nothing is installed from the address in {place}", node=pack.name, place=place)
        for pack, place in absent
    ]
    return Result(
        "warn",
        _("Some custom nodes lack packages that they ask for."),
        first_few(seen),
        _("They may fail to import. ComfyUI itself still starts."),
        fix,
        subjects=[
            *(pack.name for pack, _what in (*lacking, *absent)),
            *(requirement.name for _pack, requirement in lacking),
        ],
        repair="node-requirements"
        if any(needs.repairable(s, pack, by_node.get(pack.name, ())) for pack, _r in lacking)
        else None,
    )
