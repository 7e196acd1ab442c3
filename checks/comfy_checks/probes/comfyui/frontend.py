"""Whether the files of ComfyUI's page are all there."""

from __future__ import annotations

import csv
import os
import re
from pathlib import Path

from ...core.text import read_text
from ...evidence.page import Frontend
from ..engine.named_paths import from_start
from ..engine.probe import ProbeContext

_PACKAGE = "comfyui_frontend_package"
_PAGE_FILES = (".html", ".js", ".css")


def size_of(path: Path | str) -> int:
    try:
        return os.path.getsize(path)  # noqa: PTH202
    except (OSError, ValueError):
        return 0


def _from_folder(found: Frontend) -> Frontend:
    """Look for the scripts that index.html names. This serves a folder that has no list of its files."""
    page = read_text(Path(found.folder, "index.html")) or ""
    names = ["index.html", *re.findall(r"""(?:src|href)="(?:\./)?(assets/[^"?#]+\.js)""", page)]
    found.examined = len(names)
    found.damaged = [name for name in names if not size_of(Path(found.folder, name))]
    return found


def _from_package(site_packages: Path, version: str) -> Frontend | None:
    """Look for the package's missing or empty files. Edited ones are fine: themes and translations edit them."""
    static = site_packages / _PACKAGE / "static"
    record = read_text(site_packages / f"{_PACKAGE}-{version}.dist-info" / "RECORD")
    start = f"{_PACKAGE}/static/"
    names = [
        row[0].removeprefix(start)
        for row in csv.reader((record or "").splitlines())
        if len(row) == 3 and row[0].startswith(start) and row[0].endswith(_PAGE_FILES) and row[2] != "0"
    ]
    if not names:
        return _from_folder(Frontend(str(static))) if static.is_dir() else None
    return Frontend(
        str(static), "package", len(names), [name for name in names if not size_of(f"{static}/{name}")]
    )


def probe(ctx: ProbeContext) -> None:
    s = ctx.s
    if not ctx.target.root:
        return
    if root := s.recognised.get("--front-end-root"):
        s.frontend = _from_folder(Frontend(str(from_start(ctx, root[0])), "--front-end-root"))
    elif wanted := s.recognised.get("--front-end-version"):
        # Any other version is looked up on GitHub at each start.
        if named := re.fullmatch(r"([\w-]+)/([\w.-]+)@v([\w.-]+)", wanted[0]):
            folder = ctx.target.root / "web_custom_versions" / f"{named[1]}_{named[2]}" / named[3]
            if folder.is_dir():
                s.frontend = _from_folder(Frontend(str(folder), "--front-end-version"))
    elif s.python and (version := s.version_of("comfyui-frontend-package")):
        s.frontend = _from_package(Path(s.python.site_packages), version)
