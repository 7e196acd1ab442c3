"""The handbook's text in a terminal."""

from __future__ import annotations

from collections.abc import Sequence

from rich.cells import cell_len
from rich.console import Console

from ...service import program
from ...service.pages import Block
from .terminal import line

_STEP = 4


def _show_block(console: Console, block: Block) -> None:
    indent = block.depth * _STEP
    if block.kind == "heading":
        line(console, block.text, style="bold")
        line(console, ("=" if block.depth < 3 else "-") * min(cell_len(block.text), console.width - 1))
    elif block.kind == "code":
        for text in block.text.split("\n"):
            line(console, program.runnable(text), indent=indent + _STEP, style="cyan", whole=True)
    elif block.kind == "item":
        line(console, block.text, lead=" " * indent + block.mark, indent=indent + _STEP)
    else:
        line(console, block.text, indent=indent, style="" if block.kind == "text" else "bold")


def show_blocks(console: Console, blocks: Sequence[Block]) -> None:
    for block, after in zip(blocks, [*blocks[1:], None], strict=True):
        _show_block(console, block)
        if not (block.kind in ("label", "setup") or (after and block.kind == after.kind == "item")):
            console.print()
