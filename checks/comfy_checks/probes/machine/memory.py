"""RAM, swap, the page file and a container's limit."""

from __future__ import annotations

import os
import re
import sys
from pathlib import Path

from ...core.text import read_text
from ...evidence.machine import Memory
from ..engine.probe import ProbeContext
from ..system import windows


def _memory() -> Memory:
    if sys.platform == "win32":
        ram, commit_limit = windows.memory()
        memory = Memory(ram, swap=max(0, commit_limit - ram))
        files = windows.paging_files()
        if files is not None:
            # "C:\pagefile.sys 4096 8192" is fixed; no sizes, or "0 0", leaves them to Windows.
            fixed = all(re.search(r"\s[1-9]\d*$", entry.strip()) for entry in files)
            memory.page_file = "off" if not files else "fixed" if fixed else "managed"
        return memory
    else:
        memory = Memory(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
        if (swaps := read_text(Path("/proc/swaps"))) is not None:
            memory.swap, memory.zram = _swap_sizes(swaps)
        for name in ("memory.max", "memory/memory.limit_in_bytes"):
            limit = (read_text(Path("/sys/fs/cgroup", name)) or "").strip()
            if limit.isdecimal() and int(limit) < memory.ram:
                memory.container_limit = int(limit)
        return memory


def _swap_sizes(table: str) -> tuple[int, int]:
    """Read /proc/swaps: the bytes of swap on disk, and of compressed swap in RAM."""
    rows = [line.rsplit(maxsplit=4) for line in table.splitlines()[1:]]
    sizes = [(Path(row[0]).name.startswith("zram"), int(row[2]) * 1024) for row in rows if len(row) == 5]
    return sum(size for zram, size in sizes if not zram), sum(size for zram, size in sizes if zram)


def probe(ctx: ProbeContext) -> None:
    ctx.s.memory = _memory()
