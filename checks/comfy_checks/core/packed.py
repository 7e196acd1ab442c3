"""The files that come with this package, which may lie in a zip."""

from __future__ import annotations

import pkgutil


def packed_text(package: str, name: str) -> str:
    """Not with importlib.resources, whose import alone would slow every start. Raises OSError if it is not there."""
    if (data := pkgutil.get_data(package, name)) is None:
        raise FileNotFoundError(name)
    return data.decode().replace("\r\n", "\n")
