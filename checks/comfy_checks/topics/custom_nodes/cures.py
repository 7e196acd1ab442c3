"""What the packages have to do with the error by which a node pack failed to load."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from ...analysis.dependencies import closure, missing_below
from ...analysis.requirements import Requirement, applicable, provides
from ...core.i18n import _
from ...evidence.log import LogHit
from ...evidence.snapshot import Snapshot
from . import needs


@dataclass
class Cure:
    steps: list[str] = field(default_factory=list)
    # The repair node-requirements would do these steps.
    repairable: bool = False


def _ends(s: Snapshot, wanted: Requirement, module: str, lines: list[str]) -> bool:
    """Whether installing this requirement can end an error, which may name a module."""
    installed = s.version_of(wanted.name)
    if module and provides(wanted.name, module):
        return True
    if installed:
        # A library that is too old fails in its own code, as it imports from another.
        named = re.findall(r"site-packages[\\/]+(\w+)|module '(\w+)", "\n".join(lines))
        return any(provides(wanted.name, folder or name) for folder, name in named)
    # Some packs catch the error, and raise one that names the package.
    words = [] if module else re.findall(r"[\w-]+", lines[-1].rpartition("for custom nodes:")[2])
    return any(provides(wanted.name, word) for word in words)


def _other_version(s: Snapshot, node: str, module: str, asked: list[Requirement]) -> list[str]:
    packages = s.python.packages if s.python else {}
    library = next((name for name in packages if provides(name, module)), None)
    if library is None:
        return []
    seen = {"node": node, "library": library, "version": packages[library].version}
    pins = [pin for pin in asked if pin.name == library and not pin.accepts(seen["version"])]
    return [
        _("{node} was written for another version of {library} than {version}, which is installed.", **seen),
        *(_("The node pack {node} asks for {pin}.", node=node, pin=pin) for pin in pins),
        _(
            "Update {node} and the packages that it lists, or turn it off. "
            "Another version of {library} can break ComfyUI or other node packs.",
            **seen,
        ),
    ]


def cure(s: Snapshot, node: str, hits: Iterable[LogHit], lines: list[str]) -> Cure:
    """The steps for a pack that failed with these lines, the error last. They are empty if no package is known to be the cause."""
    pack = next((pack for pack in s.nodes or [] if pack.name == node), None)
    if pack is None or not lines or s.python is None or s.python.torch is None:
        return Cure()
    named = re.search(r"(?:No module named|(cannot import name) \S+ from) '([\w.]+)'", lines[-1])
    module = named[2] if named else ""
    asked = list(applicable(s, pack.requirements))
    lacking = [requirement for owner, requirement in needs.lacking(s) if owner.name == node]
    lacking += missing_below(s, closure(s, (requirement.name for requirement in asked)))
    if curing := [requirement for requirement in lacking if _ends(s, requirement, module, lines)]:
        if any(needs.from_own_address(pack, requirement) for requirement in curing):
            return Cure([needs.see_readme([node])])
        # The next import would fail on the others.
        wanted = [requirement for requirement in lacking if not needs.from_own_address(pack, requirement)]
        return Cure(needs.install_steps(s, node, wanted), needs.repairable(s, pack, curing))
    # Some names that are gone have advice of their own.
    general = {hit.problem for hit in hits if hit.values.get("node_pack") == node} <= {"custom-node-import"}
    return Cure(_other_version(s, node, module, asked) if named and named[1] and general else [])
