"""Node packs that put tensors on "cuda" by name. Their source is read and never imported."""

from __future__ import annotations

import re
from pathlib import Path

from ...core.text import read_text
from ..engine.probe import ProbeContext
from .nodes import folders_of, source_files

_CALL = re.compile(r"""^[^#\n]*?\.(?:cuda\(\)|to\((?:device=)?["']cuda(?::0)?["'][,)])""", re.M)
# A file that asks for the device may well choose rightly.
_ASKS = re.compile(r"cuda\.is_available|get_torch_device|\.is_cuda")


def _first_call(pack: Path) -> str | None:
    """Find the file and line where a pack first asks for "cuda" by name."""
    for path in source_files(pack, ".py"):
        text = read_text(path) or ""
        if "cuda" in text and not _ASKS.search(text) and (call := _CALL.search(text)):
            line = text.count("\n", 0, call.end()) + 1
            return f"{path.relative_to(pack).as_posix()}:{line}"
    return None


def probe(ctx: ProbeContext) -> None:
    s = ctx.s
    if s.nodes is not None:
        packs = folders_of(s, (pack.name for pack in s.nodes))
        s.cuda_calls = {pack.name: call for pack in packs if (call := _first_call(pack))}
