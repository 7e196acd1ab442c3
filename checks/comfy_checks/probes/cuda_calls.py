"""Node packs that put tensors on "cuda" by name. Their source is read and never imported."""

from __future__ import annotations

import os
import re
from pathlib import Path

from ..core.text import read_text
from .cuda_nodes import _NOT_SOURCE
from .nodes import node_folders
from .probe import Visit

_CALL = re.compile(r"""^[^#\n]*?\.(?:cuda\(\)|to\((?:device=)?["']cuda(?::0)?["'][,)])""", re.M)
# A file that asks for the device may well choose rightly.
_ASKS = re.compile(r"cuda\.is_available|get_torch_device|\.is_cuda")


def _first_call(pack: Path) -> str | None:
    for folder, children, names in os.walk(pack):
        children[:] = sorted(set(children) - _NOT_SOURCE)
        for path in (Path(folder, name) for name in sorted(names) if name.endswith(".py")):
            text = read_text(path) or ""
            if "cuda" in text and not _ASKS.search(text) and (call := _CALL.search(text)):
                line = text.count("\n", 0, call.end()) + 1
                return f"{path.relative_to(pack).as_posix()}:{line}"
    return None


def probe(v: Visit) -> None:
    s = v.s
    if not (s.paths and s.nodes is not None):
        return
    loaded = {pack.name for pack in s.nodes}
    packs = [pack for pack in node_folders(s.paths.nodes) or [] if pack.name in loaded]
    s.cuda_calls = {pack.name: call for pack in packs if (call := _first_call(pack))}
