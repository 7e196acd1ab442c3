"""For each node that the server lacks: which pack provides it, and what has become of that pack."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping
from pathlib import Path

from ...core.text import last_lines, printable
from ...evidence.trial import PackLoad
from ...evidence.workflow import MissingNode
from ...knowledge import core_nodes
from ...workflows.origins import NodeOrigin
from .answers import Answers
from .manager_map import map_files, providers
from .packs import DiskPack, disk_packs, plain_name
from .scripts import registered_in

# As a key of NODE_CLASS_MAPPINGS, or in a schema.
_DECLARED = re.compile(
    r"""(["'])([^"'\n]{1,200})\1\s*(?::|\]\s*=)\s*[A-Z_a-z]|node_id\s*=\s*["']([^"'\n]+)"""
)
_FAILED = re.compile(r"Cannot import (.+?) module for custom nodes: (.*)")
_LONGEST_TYPE = 200


class NodeSearch:
    def __init__(
        self,
        answers: Answers,
        loads: list[PackLoad],
        old_log: str,
        base: Path | None,
        site_packages: Path | None,
    ) -> None:
        self.answers, self.old_log = answers, old_log
        self.loads = {load.name: load for load in loads}
        self.packs = disk_packs(answers.folders["custom_nodes"]) if answers.on_this_disk else []
        self.maps = map_files(base, site_packages, (pack.path for pack in self.packs))

    @functools.cached_property
    def _errors(self) -> dict[str, str]:
        """The server keeps only its last lines, so the log file may know more."""
        text = printable(self.old_log + "\n" + self.answers.console())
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

    def _hidden_by_flags(self, pack: DiskPack) -> bool:
        hidden = self.answers.started_with("--disable-all-custom-nodes")
        return hidden and pack.path.name not in self.answers.arguments

    def _place(self, node: MissingNode, pack: DiskPack) -> None:
        node.pack, node.address, node.core = pack.path.name, None, False
        if self._is_loaded(pack):
            node.state = "loaded"
        elif pack.disabled or self._hidden_by_flags(pack):
            node.state = "disabled"
        elif (error := self._errors.get(pack.path.name)) is not None:
            node.state, node.error = "failed", "".join(last_lines(error, 1)) or None
        else:
            node.state = "unloaded"

    def _place_by_name(self, node: MissingNode, names: list[str], address: str | None) -> None:
        """Its pack goes by one of these names, and may be on disk, loaded, or neither."""
        wanted = set(map(plain_name, names))
        if on_disk := [pack for pack in self.packs if pack.names & wanted]:
            self._place(node, max(on_disk, key=self._is_loaded))
        elif loaded := next((name for name in sorted(self._loaded) if plain_name(name) in wanted), None):
            node.pack, node.state = loaded, "loaded"
        else:
            node.pack, node.address = names[0], address
            node.state = "absent" if self.answers.on_this_disk else "unknown"

    def _from_sources(self, nodes: dict[str, MissingNode]) -> None:
        """Only the packs that gave no nodes are read. A loaded one may name another pack's nodes."""
        for pack in self.packs:
            left = {kind for kind, node in nodes.items() if not node.pack}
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

    def missing(self, origins: Mapping[str, NodeOrigin], *, on_page: bool) -> list[MissingNode]:
        """`on_page` is false for the server's own form of a workflow, in which no script has a say."""
        left = dict(origins)
        for pack in self.answers.script_paths if on_page else ():
            for kind in registered_in(self.answers.scripts(pack), left) if left else ():
                del left[kind]
        nodes = {kind: MissingNode(kind[:_LONGEST_TYPE], saved_with=left[kind].version) for kind in left}
        for kind, origin in left.items():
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
        if self.answers.started_with("--disable-api-nodes"):
            for kind, node in nodes.items():
                if node.core and kind not in core_nodes.LOCAL:
                    node.turned_off = "yes" if kind in core_nodes.API else "perhaps"
        return list(nodes.values())
