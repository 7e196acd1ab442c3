"""The files that come with this package, which may lie in a zip."""

from __future__ import annotations

from importlib import resources


def packed_text(package: str, name: str) -> str:
    """Read a text file of a package. Raises OSError if it is not there."""
    return resources.files(package).joinpath(name).read_text("utf-8")
