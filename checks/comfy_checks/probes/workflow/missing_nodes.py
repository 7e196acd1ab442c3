"""For each node that the server lacks: which pack provides it, and what has become of that pack."""

from __future__ import annotations

import functools
import re
from collections.abc import Collection, Mapping
from pathlib import Path

from ...core.text import last_lines, printable
from ...evidence.trial import PackLoad
from ...evidence.workflow import MissingNode
from ...knowledge import core_nodes
from ...workflows.origins import NodeOrigin
from ..server.answers import Answers
from ..server.scripts import registered_in
from .hiding_flags import HidingFlags
from .manager_map import map_files, providers
from .packs import DiskPack, disk_packs, plain_name

# As a key of NODE_CLASS_MAPPINGS, or in a schema.
_DECLARED = re.compile(
    r"""(["'])([^"'\n]{1,200})\1\s*(?::|\]\s*=)\s*[A-Z_a-z]|node_id\s*=\s*["']([^"'\n]+)"""
)
_FAILED = re.compile(r"Cannot import (.+?) module for custom nodes: (.*)")
_LONGEST_TYPE = 200
# ComfyUI comes with this pack. Its source names its one node.
_OWN_PACK = "websocket_image_save.py"


class NodeSearch:
    def __init__(
        self,
        answers: Answers,
        flags: HidingFlags,
        loads: list[PackLoad],
        old_log: str,
        base: Path | None,
        site_packages: Path | None,
        *,
        packs_left_out: bool = False,
        held_back: Collection[str] = (),
    ) -> None:
        self.answers, self.flags, self.old_log, self.packs_left_out = answers, flags, old_log, packs_left_out
        self.held_back = held_back
        self.loads = {load.name: load for load in loads if load.name not in held_back}
        self.packs = disk_packs(answers.folders["custom_nodes"]) if answers.on_this_disk else []
        self.maps = map_files(base, site_packages, (pack.path for pack in self.packs))

    @functools.cached_property
    def _errors(self) -> dict[str, str]:
        """Each failed pack's error. The log file is read too, since the server keeps only its last lines."""
        text = printable(self.old_log + "\n" + self.answers.console)
        errors = {re.split(r"[\\/]", path)[-1]: reason for path, reason in _FAILED.findall(text)}
        failed = {name: load.lines[-1:] for name, load in self.loads.items() if load.state == "failed"}
        return {name: "".join(lines) for name, lines in failed.items()} | errors

    @functools.cached_property
    def _loaded(self) -> set[str]:
        by_trial = [name for name, load in self.loads.items() if load.state == "loaded"]
        return {*self.answers.definitions.packs, *by_trial}

    def _is_loaded(self, pack: DiskPack) -> bool:
        name = pack.path.name.removesuffix(".py")
        serves = not pack.names.isdisjoint(map(plain_name, self.answers.script_paths))
        return not pack.disabled and (name in self._loaded or (serves and pack.path.name not in self._errors))

    def _is_untried(self, pack: DiskPack) -> bool:
        """Tell whether the reader's own start would load a pack that this one left out."""
        left_out = self.packs_left_out or pack.path.name in self.held_back
        return left_out and not (pack.disabled or self.flags.hides_pack(pack.path.name))

    @functools.cached_property
    def any_untried(self) -> bool:
        untried = (self._is_untried(pack) and pack.path.name != _OWN_PACK for pack in self.packs)
        return bool(self.held_back) or any(untried)

    def _place(self, node: MissingNode, pack: DiskPack) -> None:
        node.pack, node.address, node.core = pack.path.name, None, False
        if self._is_loaded(pack) and pack.path.name not in self.held_back:
            node.state = "loaded"
        elif self._is_untried(pack):
            node.state = "untried"
        elif pack.disabled:
            node.state = "disabled"
        elif self.flags.hides_pack(pack.path.name):
            node.state = "flagged"
        elif (error := self._errors.get(pack.path.name)) is not None:
            node.state, node.error = "failed", "".join(last_lines(error, 1)) or None
        else:
            node.state = "unloaded"

    def _place_by_name(self, node: MissingNode, names: list[str], address: str | None) -> None:
        """Tie a node to the pack with one of these names, which may be on disk, loaded, or neither."""
        wanted = set(map(plain_name, names))
        if on_disk := [pack for pack in self.packs if pack.names & wanted]:
            self._place(node, max(on_disk, key=self._is_loaded))
        elif loaded := next((name for name in sorted(self._loaded) if plain_name(name) in wanted), None):
            node.pack, node.state = loaded, "loaded"
        else:
            node.pack, node.address = names[0], address
            node.state = "absent" if self.answers.on_this_disk else "unknown"

    def _from_sources(self, nodes: dict[str, MissingNode]) -> None:
        """Look for the nodes in the source of unloaded packs. A loaded one may name another pack's nodes."""
        for pack in self.packs:
            # A fork, or a pack in a renamed folder, may stand in for one that is absent or turned off.
            stands_in = ("absent", "disabled") if self._is_untried(pack) else ()
            left = {kind for kind, node in nodes.items() if not node.pack or node.state in stands_in}
            if left and not self._is_loaded(pack):
                sources = (text for text in pack.sources(".py") if "NODE_C" in text or "node_id" in text)
                declared = {match[2] or match[3] for text in sources for match in _DECLARED.finditer(text)}
                for kind in (left & declared) | registered_in(pack.sources(".js"), left):
                    self._place(nodes[kind], pack)

    def _from_map(self, nodes: dict[str, MissingNode]) -> None:
        left = {kind for kind, node in nodes.items() if not node.pack}
        for kind, addresses in providers(self.maps, left).items() if left else ():
            names = [address.rstrip("/").rpartition("/")[2] for address in addresses]
            if "comfyui" in map(plain_name, names):
                nodes[kind].core = True
                continue
            self._place_by_name(nodes[kind], names, addresses[0] if len(names) == 1 else None)
            if nodes[kind].state in ("absent", "unknown"):
                nodes[kind].pack = " / ".join(names[:3])

    def missing(self, origins: Mapping[str, NodeOrigin]) -> list[MissingNode]:
        nodes = {
            kind: MissingNode(kind[:_LONGEST_TYPE], saved_with=one.version) for kind, one in origins.items()
        }
        for kind, origin in origins.items():
            nodes[kind].core, nodes[kind].replacement = origin.core, self.answers.replacements.get(kind)
            names = [name for name in (origin.registry_id, origin.repository) if name]
            if names and not origin.core:
                address = origin.repository and f"https://github.com/{origin.repository}"
                self._place_by_name(nodes[kind], names, address)
        unnamed = {kind: node for kind, node in nodes.items() if not (node.core or node.replacement)}
        self._from_sources(unnamed)
        self._from_map(unnamed)
        # The server's own form of a workflow, and that of an older page, name no origins.
        for kind, node in unnamed.items():
            node.core |= not node.pack and kind in core_nodes.NAMES
            if self.any_untried and not (node.pack or node.core):
                node.state = "untried"
        for node in nodes.values():
            self.flags.mark(node)
        return list(nodes.values())
