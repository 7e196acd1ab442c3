"""Custom nodes that compile CUDA code. Their source is read and never imported."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from pathlib import Path

from ...core.text import read_text
from ...evidence.install import CudaNode
from ..engine.probe import ProbeContext
from ..system.python_source import parse_source
from .nodes import node_folders, source_files


def _builds(node: ast.AST) -> bool:
    return any(
        isinstance(call, ast.Call)
        and ast.unparse(call.func).rpartition("cpp_extension.")[2] in ("load", "load_inline")
        and (call.keywords or len(call.args) > 1)
        for call in ast.walk(node)
    )


def _imported(pack: Path) -> set[Path]:
    """The files that importing the pack is sure to run: plain relative imports, outside any block."""
    found: set[Path] = set()
    waiting = [pack / "__init__.py"]
    while waiting:
        path = waiting.pop()
        if path in found or pack not in path.parents or (text := read_text(path)) is None:
            continue
        found.add(path)
        for line in parse_source(text).body:
            if isinstance(line, ast.ImportFrom) and 0 < line.level <= len(path.parents):
                for name in line.names:
                    module = path.parents[line.level - 1]
                    for part in filter(None, [*(line.module or "").split("."), name.name]):
                        module /= part
                        waiting += [module / "__init__.py", module.with_name(f"{part}.py")]
    return found


def _examine(pack: Path) -> CudaNode | None:
    sources = list(source_files(pack, ".py", ".cu"))
    has_cuda = any(path.suffix == ".cu" for path in sources)
    builders: list[Path] = []
    at_top_level: list[Path] = []
    # Without a .cu file only inline code is left, and reading every file of every pack is slow.
    for path in sorted(p for p in sources if p.suffix == ".py" and (has_cuda or p.parent == pack)):
        text = read_text(path) or ""
        if "cpp_extension" in text and re.search(r"""\.cu['"]|cuda_sources|CUDAExtension""", text):
            builders.append(path)
            if any(
                isinstance(line, ast.Assign | ast.Expr) and _builds(line) for line in parse_source(text).body
            ):
                at_top_level.append(path)
    # Many packs carry a vendored extension that they never import.
    if at_top_level and (reached := _imported(pack).intersection(at_top_level)):
        return CudaNode(pack.name, str(min(reached)), on_import=True)
    return CudaNode(pack.name, str(builders[0])) if builders else None


def find_cuda_nodes(folders: Sequence[str]) -> list[CudaNode] | None:
    packs = node_folders(folders)
    return None if packs is None else list(filter(None, map(_examine, packs)))


def probe(ctx: ProbeContext) -> None:
    if ctx.s.paths:
        ctx.s.cuda_nodes = find_cuda_nodes(ctx.s.paths.nodes)
