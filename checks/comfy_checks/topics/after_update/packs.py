"""Node packs that were written for another ComfyUI."""

from __future__ import annotations

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from ...analysis.requirements import Requirement
from ...core.i18n import N_, _
from ...core.skip import Skip
from ...core.text import first_few
from ...evidence import required
from ...evidence.snapshot import Snapshot
from ..registry import Result, check


def _understood(specifier: str) -> bool:
    try:
        SpecifierSet(specifier)
    except InvalidSpecifier:
        return False
    return True


@check(
    "nodes.comfyui-version",
    N_("No node pack asks for another ComfyUI"),
    "pack-version-skew",
    section="pack-version-skew",
    needs=("facts", "nodes"),
    may_explain=("node-comfyui-version", "pack-outdated-call"),
    same=("node_pack",),
)
def comfyui_version(s: Snapshot) -> Result:
    """Reads requires-comfyui in each node pack's pyproject.toml. Most packs do not state it."""
    packs = required.packs(s)
    if (version := required.facts(s).version) == "unknown":
        raise Skip(_("ComfyUI's version is not known."))
    asked = {
        p.name: Requirement("ComfyUI", p.identity.comfyui) for p in packs if p.identity and p.identity.comfyui
    }
    if not (unmet := {name: wanted for name, wanted in asked.items() if not wanted.accepts(version)}):
        unread = [
            p.name
            for p in packs
            if not (p.identity and p.identity.whole and _understood(p.identity.comfyui or ""))
        ]
        if unread:
            raise Skip(
                _(
                    "What these node packs ask of ComfyUI could not be read: {names}.",
                    names=", ".join(first_few(unread)),
                )
            )
        return Result(
            "pass", _("No node pack says that it needs another ComfyUI than {version}.", version=version)
        )
    newer = [name for name, wanted in unmet.items() if wanted.wants_newer(version)]
    older = [name for name in unmet if name not in newer]
    fix = [_("Update ComfyUI to use {names}.", names=", ".join(newer))] if newer else []
    fix += [_("Update {names}, or turn it off if it fails.", names=", ".join(older))] if older else []
    return Result(
        "warn",
        _("Some node packs ask for another ComfyUI than {version}.", version=version),
        first_few([f"{name}: {wanted}" for name, wanted in unmet.items()]),
        _("They may fail to import. ComfyUI itself still starts."),
        fix,
        subjects=unmet,
    )
