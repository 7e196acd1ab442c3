"""Turning JSON data into dataclasses, with every type checked."""

from __future__ import annotations

from typing import Any, TypeVar

import dacite

T = TypeVar("T")
# JSON does not tell 1 from 1.0.
_CONFIG = dacite.Config(type_hooks={float: lambda value: float(value) if isinstance(value, int) else value})


def build(kind: type[T], data: Any) -> T:
    """Make a dataclass from data, ignoring unknown keys. Raises ValueError with the name of what does not fit."""
    if not isinstance(data, dict):
        raise ValueError(kind.__name__)
    try:
        return dacite.from_dict(kind, data, _CONFIG)
    except (dacite.DaciteError, TypeError, ValueError, OverflowError) as error:
        # dacite names no field for an object in place of a list, or for a number too large for a float.
        raise ValueError(getattr(error, "field_path", None) or kind.__name__) from None
