"""A node pack lacks packages that it needs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from ...advice import damage
from ...advice.packages import install_beside_torch, install_companions, unmet
from ...analysis import dependencies
from ...analysis.compiled import COMPANIONS, companion_for
from ...analysis.requirements import Requirement, applicable
from ...analysis.variants import VARIANTS, installed_variants, one_of_each
from ...core.errors import InputError
from ...core.i18n import N_, _
from ...core.skip import need
from ...core.text import first_few
from ...evidence import required
from ...evidence.contents import NodePack
from ...evidence.snapshot import Snapshot
from ...knowledge.published import TORCH_FAMILY
from ...logs.patterns import text
from ...logs.signature import GENERAL, SYMPTOM, Signature, raised_in
from ...repairs.plan import Examination, Needless, Option, PackageRequest, Plan, Repair, by_hand
from ...repairs.refusal import Refused
from ..examples import fault, there
from ..log_advice import raised_in_pack, run_error_says
from ..registry import Result, check
from . import needs
from .conflicts import BEFORE_ANY_PACK, pass_if_all_read

_MOST_COMMANDS = 5


@check(
    "nodes.requirements",
    N_("Custom nodes have the packages they ask for"),
    "custom-node-import",
    section="requirements",
    needs=("python", "nodes"),
    explains=("node-missing-module", "node-dependency", "node-import-caught"),
    same_subject=("node_pack", "module"),
)
def requirements(s: Snapshot) -> Result:
    """Reads each node's requirements.txt, or else its pyproject.toml. No node is imported."""
    lacking = needs.lacking(s)
    required.torch_build(s)
    absent = [(pack, place) for pack in required.packs(s) for place in pack.not_installed]
    if not (lacking or absent):
        return pass_if_all_read(s, _("No package that a node asks for is missing or too old."))
    by_node: dict[str, list[Requirement]] = defaultdict(list)
    by_hand = [pack.name for pack, _place in absent]
    for pack, requirement in lacking:
        if needs.from_own_address(pack, requirement):
            by_hand.append(pack.name)
        else:
            by_node[pack.name].append(requirement)
    fix: list[str] = []
    for node, wanted in list(by_node.items())[:_MOST_COMMANDS]:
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


def no_such_pack(name: str) -> InputError:
    return InputError(_("No node pack is named {name}. Give its folder's name in custom_nodes.", name=name))


_INSTALL = N_(
    "Install the node's requirements.txt with the Python that runs ComfyUI, after checking that it "
    "would not replace torch. If the module is still missing, the pack's page says where to get it: a "
    "package of the same name may be another project."
)
_NEEDS_PACKAGE = N_("A node says that a package which it needs is missing or did not load.")


SIGNATURES = (
    Signature(
        "node-missing-module",
        "custom-node-import",
        N_("A module is missing from ComfyUI's Python, most likely one that a custom node needs."),
        _INSTALL,
        text("No module named '{module}'"),
        ("ModuleNotFoundError: No module named 'cv2'",),
        rank=SYMPTOM,
        optional=True,
        unless=rf"named 'comfy(?:_api|_extras|_execution)?[.']|{BEFORE_ANY_PACK}",
        separate_by="node_pack",
        section="requirements",
    ),
    Signature(
        "node-needs-package",
        "custom-node-import",
        _NEEDS_PACKAGE,
        _INSTALL,
        text("is not installed", "please install", "pip install", "failed to import"),
        (),
        samples=raised_in(
            "execution.py:execute custom_nodes/example/nodes.py:run",
            "RuntimeError: example is not installed. Please install it with pip install example",
            "RuntimeError: the example package failed to import",
        ),
        rank=SYMPTOM,
        optional=True,
        within=r"\nended run",
        separate_by="node_pack",
        section="requirements",
    ),
    Signature(
        "node-lacks-package",
        "custom-node-import",
        _NEEDS_PACKAGE,
        _INSTALL,
        (),
        (),
        samples=raised_in_pack(
            "ImportError: This node needs example", "RuntimeError: The example library is not available"
        ),
        rank=SYMPTOM,
        structural=True,
        within=r"\nraised (?:Import|[\w.]*(?:Module|Package)NotFound)Error\nended run|"
        + run_error_says(
            r"\b(?:library|packages?|dependenc\w+)\b(?![\\/])",
            r"not (?:available|found|installed)|missing|required",
        ),
        separate_by="node_pack",
        section="requirements",
    ),
    Signature(
        "node-import-caught",
        "custom-node-import",
        N_("A node pack could not import a module, and loaded without it."),
        N_(
            "This matters only if some of the pack's nodes are missing or fail. Then install what the pack's "
            "page asks for, with the Python that runs ComfyUI. A module's name is not always its package's name."
        ),
        text("No module named '{module}'", "cannot import name '{word}' from '{module}'"),
        (),
        samples=tuple(
            f"Checkpoint files will always be loaded safely.\n{printed}"
            for printed in raised_in(
                "custom_nodes/example/__init__.py:<module>",
                "ModuleNotFoundError: No module named 'cv2'",
                "ImportError: cannot import name 'Model' from 'example'",
            )
        ),
        weight="warning",
        rank=GENERAL,
        # The traceback begins in the pack, so the pack caught the error.
        within=r"^[^\n]*\nat [^\n]*custom_nodes/[\s\S]*\nin start, banner",
        separate_by="node_pack",
        section="requirements",
    ),
)


def _to_install(s: Snapshot, only: Sequence[str]) -> list[Requirement]:
    """The packages that the chosen packs, or all packs, lack and that pip can fetch by name."""
    if not (packs := [pack for pack in s.nodes or [] if not only or pack.name in only]):
        return []
    lacking = [r for pack, r in needs.lacking(s) if pack in packs and not needs.from_own_address(pack, r)]
    theirs = dependencies.closure(s, (r.name for pack, r in needs.asked_for(s) if pack in packs))
    return lacking + dependencies.missing_below(s, theirs - dependencies.needed_by_comfyui(s))


def _limits(s: Snapshot, lines: list[str]) -> list[str]:
    """The constraints that keep pip from changing torch, OpenCV or a version that ComfyUI needs."""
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


def plan_node_requirements(examined: Examination) -> Plan:
    s, only = examined.s, examined.options.get("node", ())
    required.torch_build(s)
    packs = need(s.nodes, _("The custom_nodes folders were not examined, or one cannot be opened."))
    if unknown := [name for name in only if all(pack.name != name for pack in packs)]:
        raise no_such_pack(unknown[0])
    broken = sorted(set(damage.damaged(s)) - set(damage.comfyui_damaged(s)))
    afresh = damage.mend(s, [*broken, *(names[0] for names in damage.doubled(s).values())])
    wanted = _to_install(s, only)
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
        plan_node_requirements,
        quick=True,
        for_packs=True,
        options=(Option("node", "FOLDER", N_("only this node pack; may be repeated"), repeated=True),),
    ),
)


@fault("nodes.requirements", "warn")
def never_installed(s: Snapshot) -> None:
    there(s.nodes).append(NodePack("example-masks", ["opencv-python", "scikit-image>=0.22"]))
