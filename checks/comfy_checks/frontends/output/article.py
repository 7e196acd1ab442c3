"""The handbook's text in a terminal."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.console import Console

from ...core.pages import Block
from ...probes.machine.host import current_shell, this_system
from . import program
from .terminal import line

_STEP = 4


def _fitting(setups: Sequence[str]) -> list[str]:
    """The setups that may be the reader's. Only the one-file doctor is run by ComfyUI's own Python."""
    if this_system() != "windows":
        return [setup for setup in setups if setup.startswith("posix ")]
    python = sys.executable.lower() if program.ONE_FILE else ""
    same = [setup for setup in setups if python.endswith("\\" + setup.partition(" ")[2].lower())]
    return [setup for setup in same if setup.startswith(f"{current_shell()} ")] or same or list(setups)


def _for_this_reader(blocks: Sequence[Block]) -> Iterator[Block]:
    """Leave out the commands for other installs. One that is left needs no label, and says only once where to run."""
    kept = _fitting(list(dict.fromkeys(block.mark for block in blocks if block.kind == "setup")))
    setup, said = None, set[str]()
    for before, block in zip([None, *blocks], blocks, strict=False):
        if block.kind == "heading" or (setup and block.depth <= setup.depth):
            setup = None
        if block.kind == "setup":
            setup = block
        if setup is None:
            if not block.depth and block.kind != "label":
                said.clear()
            yield block
        elif setup.mark in kept and len(kept) > 1:
            yield block
        elif setup.mark in kept and block is not setup and block.text not in said:
            if before is setup and block.kind == "text" and block.text.endswith((":", "：")):
                said.add(block.text)
            yield block._replace(depth=block.depth - 1)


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
    shown = list(_for_this_reader(blocks))
    for block, after in zip(shown, [*shown[1:], None], strict=True):
        _show_block(console, block)
        if not (block.kind in ("label", "setup") or (after and block.kind == after.kind == "item")):
            console.print()
