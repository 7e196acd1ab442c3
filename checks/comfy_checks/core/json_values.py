"""Read JSON that anyone may have written: a value of the wrong shape counts as absent."""

from __future__ import annotations

from typing import Any


def as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def dicts(value: Any) -> list[dict[str, Any]]:
    return [item for item in as_list(value) if isinstance(item, dict)]


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def as_id(value: Any) -> str | None:
    """Read an id as text, whether the file has a number or a string."""
    return str(value) if isinstance(value, int | str) else None


def as_index(value: Any) -> int:
    text = as_id(value) or ""
    return int(text) if text.isdecimal() and len(text) < 9 else -1
