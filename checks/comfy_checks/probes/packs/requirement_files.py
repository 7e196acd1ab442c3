"""Read a node pack's requirements as pip does, and note whatever cannot be read."""

from __future__ import annotations

import functools
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from packaging.utils import canonicalize_name

from ...analysis.requirements import extras_of, parse
from ...core.text import read_text
from ...evidence.contents import NodePack
from ...evidence.install import Interpreter
from ..comfyui.git import repository
from ..python.packages import installed_from

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_INCLUDE = re.compile(r"""(?:-r|--requirement)[\s=]*["']?(.+?)["']?""")
_OWN_INDEX = re.compile(r"(?:^|\s)(?:-[if]|--(?:extra-)?index-url|--find-links)")
# pip takes the first word that starts with a hyphen, and all after it, for options.
_OPTIONS = re.compile(r"(?:^|\s)-.*")
_EDITABLE = re.compile(r"^(?:-e|--editable)[\s=]*")
_EGG = re.compile(r"\S+[#&]egg=([A-Za-z0-9][\w.-]*?)(?:-\d[^\s&;]*)?(?:[\[&=]\S*?)?\s*(;.*)?")
_WHEEL = re.compile(r"(?:\S*[/\\])?(\w+)-\d[^/\s]*\.whl\S*?\s*(;.*)?")
_ADDRESS = re.compile(r"(?:git\+\w+|https?)://\S+")
# Where a line is, such as "requirements.txt:3", and the line. None stands for a file that cannot be read.
_Line = tuple[str, str | None]


class Installed:
    """Finds the installed package for a requirement that is only an address."""

    def __init__(self, python: Interpreter) -> None:
        self._python = python

    @functools.cached_property
    def _by_repository(self) -> dict[str, str]:
        return installed_from(Path(self._python.site_packages))

    def package_from(self, address: str) -> str | None:
        return self._by_repository.get(repository(address))

    def has_namesake(self, address: str) -> bool:
        """Whether a package has the repository's name. It may be the same one, installed from an index."""
        return canonicalize_name(repository(address).rpartition("/")[2]) in self._python.packages


def _lines(file: Path, seen: set[str]) -> Iterator[_Line]:
    """Give the lines of a requirements file, and of the files that it includes."""
    if "\0" in str(file) or (text := read_text(file)) is None:
        yield file.name, None
        return
    if os.path.realpath(file) in seen:
        return
    seen.add(os.path.realpath(file))
    start = ""
    for number, part in enumerate([*text.split("\n"), ""], 1):
        part = re.split(r"(?:^|\s)#", part, maxsplit=1)[0]
        if part.endswith("\\"):
            start += part[:-1]
            continue
        line, start = (start + part).strip(), ""
        if (included := _INCLUDE.fullmatch(line)) and "://" in line:
            yield f"{file.name}:{number}", None
        elif included:
            yield from _lines(file.parent / included[1], seen)
        elif line:
            yield f"{file.name}:{number}", line


def read_pyproject(file: Path) -> dict[str, Any] | None:
    if (text := read_text(file)) is None:
        return None
    try:
        return dict(tomllib.loads(text))
    except (ValueError, RecursionError):
        return None


def _dependencies(file: Path) -> list[_Line]:
    if (table := read_pyproject(file)) is None:
        return [(file.name, None)]
    try:
        project = table.get("project", {})
        listed, computed = project.get("dependencies", []), "dependencies" in project.get("dynamic", [])
    except (AttributeError, TypeError):
        return [(file.name, None)]
    if computed or not isinstance(listed, list):
        return [(file.name, None)]
    return [(file.name, line if isinstance(line, str) else None) for line in listed]


def _add(place: str, line: str, pack: NodePack, installed: Installed | None) -> bool:
    """Add one line's requirement to the pack, and say whether the line was understood."""
    pack.own_index |= bool(_OWN_INDEX.search(line))
    line = _OPTIONS.sub("", _EDITABLE.sub("", line)).strip()
    if line in ("", "."):
        return True
    if named := _EGG.fullmatch(line) or _WHEEL.fullmatch(unquote(line)):
        line = f"{named[1]} @ file: {named[2] or ''}"
    elif installed and _ADDRESS.fullmatch(line):
        if name := installed.package_from(line):
            line = f"{name} @ file:"
        elif not installed.has_namesake(line):
            pack.not_installed.append(place)
    if (requirement := parse(line)) is None:
        return False
    marker = f"; {requirement.marker}" if requirement.marker else ""
    pack.requirements.append(f"{requirement.name}{extras_of(requirement)}{requirement.specifier}{marker}")
    if requirement.url:
        pack.elsewhere.append(canonicalize_name(requirement.name))
    return True


def read_requirements(folder: Path, pack: NodePack, installed: Installed | None = None) -> None:
    """Fill in a pack's requirements from requirements.txt, or else from pyproject.toml."""
    lines: list[_Line] = []
    if os.path.lexists(folder / "requirements.txt"):
        lines = list(_lines(folder / "requirements.txt", set()))
    elif os.path.lexists(folder / "pyproject.toml"):
        lines = _dependencies(folder / "pyproject.toml")
    unread = [place for place, line in lines if line is None or not _add(place, line, pack, installed)]
    pack.unread = list(dict.fromkeys(unread))
