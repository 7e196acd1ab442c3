"""The node packs on disk, turned off or not, with every name that a workflow might know them by."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ...core.text import read_text

_NOT_SOURCE = {"__pycache__", "node_modules", "venv", "models", "ckpts", "tests", "site-packages"}
_MOST_FILES = 2000
_NAMED_IN = {
    "pyproject.toml": r"""(?im)^\s*(?:name|repository)\s*=\s*["']([^"'\n]+)""",
    ".git/config": r"(?m)^\s*url\s*=\s*(\S+)",
}


def plain_name(name: str) -> str:
    """Simplify a name, so that a pack's folder, its repository and its registry id compare equal."""
    last = name.rstrip("/").rpartition("/")[2].lower().partition("@")[0]
    return re.sub(r"[-_ ]", "", re.sub(r"(?:-main|-master|\.git|\.py|\.disabled)+$", "", last))


@dataclass
class DiskPack:
    path: Path
    disabled: bool

    @functools.cached_property
    def names(self) -> set[str]:
        found = (
            re.findall(pattern, read_text(self.path / file) or "") for file, pattern in _NAMED_IN.items()
        )
        return {plain_name(name) for names in ([self.path.name], *found) for name in names}

    def sources(self, ending: str) -> Iterator[str]:
        paths = [self.path] if ending in self.path.suffixes else []
        for folder, children, names in os.walk(self.path):
            children[:] = [one for one in children if one not in _NOT_SOURCE and not one.startswith(".")]
            paths += [Path(folder, name) for name in names if name.endswith(ending)]
            if len(paths) > _MOST_FILES:
                break
        return filter(None, (read_text(path) for path in paths if os.path.isfile(path)))  # noqa: PTH113


def disk_packs(folders: Iterable[str]) -> list[DiskPack]:
    """List the packs in these folders, with those that the Manager has moved into `.disabled` last."""
    packs = []
    for folder in folders:
        for parent, disabled in ((Path(folder), False), (Path(folder, ".disabled"), True)):
            try:
                children = sorted(parent.iterdir())
            except (OSError, ValueError):
                continue
            packs += [
                DiskPack(path, disabled or path.name.endswith(".disabled"))
                for path in children
                if not path.name.startswith((".", "__pycache__"))
                and (os.path.isdir(path) or path.name.endswith((".py", ".py.disabled")))  # noqa: PTH112
            ]
    return sorted(packs, key=lambda pack: pack.disabled)
