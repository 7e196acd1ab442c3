"""The Manager's map from nodes to repositories. Only the reader's own copy is read."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from ...core.json_values import as_dict, as_list, as_text
from ...core.text import read_text

_NAME = "extension-node-map.json"
_CACHES = ("user/__manager/cache", "user/default/ComfyUI-Manager/cache")


def map_files(base: Path | None, site_packages: Path | None, packs: Iterable[Path]) -> list[Path]:
    """List the places of the map, best first: the copy that the Manager fetched, then the one it came with."""
    fetched = [file for cache in _CACHES if base for file in sorted((base / cache).glob(f"*_{_NAME}"))]
    shipped = [pack / _NAME for pack in packs if "manager" in pack.name.lower()]
    return [*fetched, *([site_packages / "comfyui_manager" / _NAME] if site_packages else []), *shipped]


def _matches(pattern: str, kind: str) -> bool:
    try:
        return bool(pattern and re.search(pattern, kind[:200]))
    except re.error:
        return False


def providers(files: Iterable[Path], types: Collection[str]) -> dict[str, list[str]]:
    """Find the repositories that claim each type of node. If the map prefers one, only that is given."""
    entries = {}
    for file in files:
        with contextlib.suppress(ValueError, RecursionError):
            if file.is_file() and (entries := as_dict(json.loads(read_text(file) or ""))):
                break
    found: dict[str, list[str]] = {}
    first: dict[str, list[str]] = {}
    by_pattern: dict[str, list[str]] = {}
    for address, entry in entries.items():
        names, about, *_rest = [*as_list(entry), None, None]
        for kind in filter(types.__contains__, map(as_text, as_list(names))):
            found.setdefault(kind, []).append(address)
        for kind in filter(types.__contains__, map(as_text, as_list(as_dict(about).get("preemptions")))):
            first[kind] = [address]
        if pattern := as_text(as_dict(about).get("nodename_pattern")):
            by_pattern |= {kind: [address] for kind in types if _matches(pattern, kind)}
    return by_pattern | found | first
