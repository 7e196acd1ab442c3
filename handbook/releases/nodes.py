"""The names of ComfyUI's own nodes, from which the log reader tells a pack's node."""

from __future__ import annotations

import ast
import json
import re
import sys
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from comfy_checks.knowledge import core_nodes

from .record import RECORDED

_API_FOLDER = "comfy_api_nodes"
_OTHER_FILES = ("nodes.py", "comfy_extras/**/*.py")
_NODE_ID = re.compile(r"(?i)(?:\w+\.)?node_?id")


def _declared(tree: ast.AST) -> Iterator[ast.expr | None]:
    """What is given as a schema's or a class's node id, or as a key of NODE_CLASS_MAPPINGS."""
    for node in ast.walk(tree):
        if isinstance(node, ast.keyword) and node.arg == "node_id":
            yield node.value
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                if _NODE_ID.fullmatch(name := ast.unparse(target)):
                    yield node.value
                elif name == "NODE_CLASS_MAPPINGS" and isinstance(node.value, ast.Dict):
                    yield from node.value.keys
                elif isinstance(target, ast.Subscript) and name.startswith("NODE_CLASS_MAPPINGS["):
                    yield target.slice


def _names_in(checkout: Path, *patterns: str) -> set[str]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return {
            name.value
            for pattern in patterns
            for path in checkout.glob(pattern)
            for name in _declared(ast.parse(path.read_bytes(), path))
            if isinstance(name, ast.Constant) and isinstance(name.value, str) and name.value
        }


def node_types(checkout: Path) -> tuple[set[str], set[str]]:
    """The nodes that run on the reader's machine, and the API nodes."""
    return _names_in(checkout, *_OTHER_FILES), _names_in(checkout, f"{_API_FOLDER}/*.py")


def unlisted_nodes(checkout: Path) -> list[str]:
    local, api = node_types(checkout)
    return sorted(local.difference(core_nodes.LOCAL) | api.difference(core_nodes.API))


def unread_nodes(checkout: Path, object_info: Mapping[str, Any]) -> list[str]:
    """The nodes that this checkout's server lists, with no node pack, and that were not found in its source."""
    local, api = node_types(checkout)
    return sorted(
        name
        for name, node in object_info.items()
        if name not in (api if node["python_module"].startswith(_API_FOLDER) else local)
    )


def main(checkouts: list[str]) -> None:
    """Add these checkouts' nodes to the list."""
    found = [node_types(Path(path)) for path in checkouts]
    local = set(core_nodes.LOCAL).union(*(names for names, _api in found))
    api = set(core_nodes.API).union(*(names for _local, names in found))
    text = json.dumps({"local": sorted(local), "api": sorted(api)}, indent=1)
    (RECORDED / "core-nodes.json").write_text(text + "\n", "utf-8", newline="\n")


if __name__ == "__main__":
    main(sys.argv[1:])
