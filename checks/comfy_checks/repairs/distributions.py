"""The files that a change of packages removes and adds, read from each package's RECORD file."""

from __future__ import annotations

import contextlib
import csv
import itertools
import os
from pathlib import Path

from packaging.utils import canonicalize_name

from ..core.i18n import _
from ..core.text import read_text
from ..evidence.journal import PackageChange
from .refusal import Refused

# What lies between a prefix and its site-packages on Windows, elsewhere, and with Debian's own Python.
_LAYOUTS = ("[Ll]ib", "lib*/py*", "local/lib/py*")


def package_of(info: Path) -> str:
    return canonicalize_name(info.stem.partition("-")[0])


def _prefix(site: Path) -> Path:
    return site.parents[1 if site.parent.name.lower() == "lib" else 2]


def listed_in(record: Path) -> set[str] | None:
    """The names in a RECORD file, or None if it cannot be read."""
    if (text := read_text(record)) is not None:
        # After a power cut the file may hold nothing but zeros.
        with contextlib.suppress(csv.Error):
            return {os.path.normpath(row[0]) for row in csv.reader(text.splitlines()) if row}
    return None


def _listed(info: Path) -> set[str]:
    if (names := listed_in(info / "RECORD")) is None:
        raise Refused(_("{path} does not list its files, so they cannot be backed up.", path=info))
    return names


def _files(info: Path) -> list[str]:
    """A package's files, relative to site-packages. Any that lie outside the environment are left out."""
    names = _listed(info) | {str(path.relative_to(info.parent)) for path in info.rglob("*")}
    # Strings, because pathlib takes seconds over the files of a few large packages.
    site, inside = str(info.parent), os.path.join(_prefix(info.parent), "")  # noqa: PTH118
    paths = (os.path.normpath(os.path.join(site, name)) for name in names)  # noqa: PTH118
    return [
        path[len(site) + 1 :] if path.startswith(site + os.sep) else os.path.relpath(path, site)
        for path in paths
        if path.startswith(inside) and (os.path.isfile(path) or os.path.islink(path))  # noqa: PTH113, PTH114
    ]


def _under(site: Path, name: str) -> Path:
    return Path(os.path.normpath(site / name)) if name.startswith("..") else site / name


def package_swaps(site: Path, prefixes: list[Path], changes: list[PackageChange]) -> dict[Path, Path | None]:
    """Map each file that the changes touch to its new content under `prefixes`, or to None if it is removed."""
    # site-packages itself may be a link to another disk, and the scripts still belong beside the link.
    site = Path(os.path.realpath(_prefix(site))) / site.relative_to(_prefix(site))
    names = {change.name for change in changes}
    installed = list(site.glob("[!~]*-info"))
    going = {name for info in installed if package_of(info) in names for name in _files(info)}
    # Two packages can list one file, such as a namespace's __init__.py. The one that stays keeps it.
    tops = {name.partition(os.sep)[0] for name in going}
    for info in installed if going else ():
        if package_of(info) not in names:
            text = "\n" + (read_text(info / "RECORD") or "")
            if any(f"\n{top}" in text for top in tops):
                going -= _listed(info)
    sources: dict[str, Path | None] = dict.fromkeys(going)
    for prefix, layout in itertools.product(prefixes, _LAYOUTS):
        for info in prefix.glob(f"{layout}/*-packages/*.dist-info"):
            sources.update({name: _under(info.parent, name) for name in _files(info)})
    return {_under(site, name): source for name, source in sources.items()}
