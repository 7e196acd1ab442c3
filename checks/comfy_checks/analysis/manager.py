"""Which of the two Managers ComfyUI loads."""

from __future__ import annotations

from ..evidence.snapshot import Snapshot

PACKAGE = "comfyui-manager"


def asked_for(s: Snapshot) -> bool:
    return "--enable-manager" in s.given or "--enable-manager-legacy-ui" in s.given


def built_in(s: Snapshot) -> bool:
    return asked_for(s) and s.version_of(PACKAGE) is not None


def node_packs(s: Snapshot) -> list[str]:
    """List the node packs that are a copy of the Manager. Like the built-in one, this goes by their names."""
    return [pack.name for pack in s.nodes or [] if pack.has_init and PACKAGE in pack.name.lower()]
