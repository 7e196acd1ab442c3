"""Small facts about an environment and its packages, read from files."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from packaging.utils import canonicalize_name

from ...core.text import read_text
from ...evidence.install import Interpreter
from ..comfyui.git import repository
from ..engine.probe import ProbeContext


def missing_base_python(python: Path) -> str | None:
    """Name the Python that a virtual environment was made from, with its version, if it is gone."""
    settings = dict(
        re.findall(r"^(\w+) *= *(.*\S)", read_text(python.parent.parent / "pyvenv.cfg") or "", re.M)
    )
    if "home" not in settings:
        return None
    base = Path(settings["home"], "python.exe") if os.name == "nt" else Path(os.path.realpath(python))
    if os.path.exists(base):  # noqa: PTH110
        return None
    version = settings.get("version") or settings.get("version_info")
    return f"{settings['home']} (Python {version})" if version else settings["home"]


def optional_packages(root: Path) -> list[str]:
    parts = re.split(r"(?im)^#\s*non[ -]?essential.*", read_text(root / "requirements.txt") or "", maxsplit=1)
    return [canonicalize_name(name) for part in parts[1:] for name in re.findall(r"(?m)^\w[\w.-]*", part)]


def numpy_bound(python: Interpreter) -> list[str]:
    """List the compiled packages that set an upper limit on NumPy. Pure Python ones do not count."""
    limited = {
        name
        for name, package in python.packages.items()
        if any(re.match(r"numpy\b[^;]*(<|[=~]=)", line, re.I) for line in package.requires)
    }
    return sorted(
        name
        for name, folder in (info_folders(Path(python.site_packages)) if limited else ())
        if name in limited and re.search(r"(?m)^Tag: (?!.*-any$)", read_text(folder / "WHEEL") or "")
    )


def info_folders(site: Path) -> Iterator[tuple[str, Path]]:
    for folder in sorted(site.glob("[!~]*.dist-info")):
        yield canonicalize_name(folder.name.partition("-")[0]), folder


def installed_from(site: Path) -> dict[str, str]:
    """Map each repository that pip has installed from to the name of that package."""
    found = {}
    for name, folder in info_folders(site):
        try:
            address = json.loads(read_text(folder / "direct_url.json") or "{}")["url"]
        except (ValueError, KeyError, TypeError, RecursionError):
            continue
        found[repository(str(address))] = name
    return found


def _leftovers(site_packages: Path) -> list[str] | None:
    """List the folders that an interrupted pip left, whose names start with a tilde. None if unreadable."""
    try:
        with os.scandir(site_packages) as entries:
            return sorted(
                e.path for e in entries if e.name.startswith("~") and e.is_dir(follow_symlinks=False)
            )
    except OSError:
        return None


def probe_leftovers(ctx: ProbeContext) -> None:
    if ctx.s.python:
        ctx.s.pip_leftovers = _leftovers(Path(ctx.s.python.site_packages))
