"""Which folder a loader lists. The server does not say, so it is read from the loader's source."""

from __future__ import annotations

import re
from pathlib import Path

from ...core.text import read_text
from ...knowledge.loaders import FOLDER_OF
from ...workflows.flat import Node
from ..comfyui.folder_keys import OLD_KEYS
from .packs import DiskPack

_LISTED = re.compile(r"""get_filename_list\(\s*["']([\w./-]+)["']""")


class LoaderFolders:
    def __init__(self, root: Path | None, node_folders: list[str]) -> None:
        self.root, self.node_folders = root, node_folders
        self._sources: dict[str, str] = {}
        self._keys: dict[tuple[str, str], str | None] = {}

    def _source(self, module: str) -> str:
        if module not in self._sources:
            package, _dot, name = module.partition(".")
            texts: list[str | None] = []
            if package == "custom_nodes" and not re.search(r"[\\/]|^\.*$", name):
                packs = (DiskPack(Path(folder, name), False) for folder in self.node_folders)
                texts = [text for pack in packs for text in pack.sources(".py")]
            elif self.root and re.fullmatch(r"\w+(?:\.\w+)*", module):
                texts = [read_text(self.root / f"{module.replace('.', '/')}.py")]
            self._sources[module] = "\n" + "\n".join(filter(None, texts))
        return self._sources[module]

    def _read(self, kind: str, module: str, input: str) -> str | None:
        source, quoted = self._source(module), rf"""["']{re.escape(kind)}["']"""
        mapped = re.search(rf"""{quoted}\s*:\s*(?:\{{\s*["']class["']\s*:\s*)?(\w+)""", source)
        header = rf"{re.escape(mapped[1] if mapped else kind)}\b"
        classes = source.split("\nclass ")
        body = next((one for one in classes if re.search(rf"node_id\s*=\s*{quoted}", one)), None)
        body = body or next((one for one in classes if re.match(header, one)), "")
        lines = [line for line in body.splitlines() if re.search(rf"""["']{re.escape(input)}["']""", line)]
        keys = set(_LISTED.findall("\n".join(lines))) or set(_LISTED.findall(body))
        return keys.pop() if len(keys) == 1 else None

    def key(self, node: Node, input: str) -> str | None:
        assert node.definition
        if node.type in FOLDER_OF and not node.pack:
            return FOLDER_OF[node.type]
        if (node.type, input) not in self._keys:
            key = self._read(node.type, node.definition.module, input.rpartition(".")[2])
            self._keys[node.type, input] = OLD_KEYS.get(key or "", key)
        return self._keys[node.type, input]
