"""The launch flags with which ComfyUI leaves nodes out."""

from __future__ import annotations

import contextlib
import functools
from dataclasses import dataclass
from pathlib import Path

import yaml

from ...core.json_values import as_dict, as_list
from ...core.text import read_text
from ...evidence.workflow import NO_PACKS_FLAG, NODE_LIST_FLAG, MissingNode
from ...knowledge import core_nodes

_NO_API_FLAGS = ("--disable-api-nodes", "--offline", "--disable-partner-nodes")


@dataclass
class HidingFlags:
    arguments: list[str]
    # Where ComfyUI is started. None if that is unknown, or not on this disk.
    folder: Path | None = None

    @functools.cached_property
    def _words(self) -> list[str]:
        return [part for word in self.arguments for part in word.split("=", 1)]

    def _after(self, flag: str) -> list[str] | None:
        """Give the words that follow a flag, which may be abbreviated, or None if it is not there."""
        places = [index for index, word in enumerate(self._words) if len(word) > 2 and flag.startswith(word)]
        return self._words[places[-1] + 1 :] if places else None

    @functools.cached_property
    def _listed(self) -> list[object] | None:
        """Give the types of node that the file after the flag turns off, or None if it cannot be read."""
        if not (after := self._after(NODE_LIST_FLAG)):
            return []
        if self.folder and (text := read_text(self.folder / after[0])):
            with contextlib.suppress(yaml.YAMLError, ValueError, RecursionError):
                return as_list(as_dict(yaml.safe_load(text)).get("disabled_nodes"))
        return None

    def hides_pack(self, name: str | None) -> bool:
        return self._after(NO_PACKS_FLAG) is not None and name not in self._words

    def mark(self, node: MissingNode) -> None:
        """Note which flag hides a missing node, if one does or may."""
        no_api = " ".join(flag for flag in _NO_API_FLAGS if self._after(flag) is not None)
        if node.type in (self._listed or ()):
            node.turned_off, node.flag = "yes", NODE_LIST_FLAG
        elif no_api and node.core and node.type not in core_nodes.LOCAL:
            node.turned_off, node.flag = "yes" if node.type in core_nodes.API else "perhaps", no_api
        elif not (node.core or node.replacement) and self.hides_pack(node.pack):
            node.turned_off, node.flag = "yes" if node.state == "flagged" else "perhaps", NO_PACKS_FLAG
        elif self._listed is None:
            node.turned_off, node.flag = "perhaps", NODE_LIST_FLAG
