"""Build the wheel, and comfy-checks.pyz from the package and the dependencies that are installed here."""

from __future__ import annotations

import functools
import io
import tempfile
import zipfile
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

import comfy_checks

from ..notebooks import ROOT, WHEEL
from ..site.plain_text import packed

HERE = Path(__file__).parent
# rich's own dependencies serve Markdown and syntax colours, which the doctor does not use.
BUNDLED = ("charset-normalizer", "dacite", "nvidia-ml-py", "packaging", "polib", "pyyaml", "rich", "tomli")


def zipped(files: Mapping[str, bytes], *, start: bytes = b"") -> bytes:
    """The same files always give the same bytes."""
    stream = io.BytesIO(start)
    stream.seek(len(start))
    with zipfile.ZipFile(stream, "w") as archive:
        for name in sorted(files):
            entry = zipfile.ZipInfo(name, (2020, 1, 1, 0, 0, 0))
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, files[name], zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def _library(name: str) -> dict[str, bytes]:
    """Its Python files, and its metadata and licence, which keep its authors' credit."""
    files = {}
    for path in metadata.files(name) or []:
        if path.parts[0].endswith(".dist-info"):
            if path.name == "METADATA" or path.name.upper().startswith(("LICEN", "COPYING", "NOTICE")):
                files[f"licences/{name}/{path.name}"] = path.read_binary()
        elif path.suffix == ".py" and path.parts[0] not in ("..", "example.py"):
            files[path.as_posix()] = path.read_binary()
    return files


@functools.cache
def pyz() -> bytes:
    package = Path(comfy_checks.__file__).parent
    files = {
        path.relative_to(package.parent).as_posix(): path.read_bytes()
        for path in package.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    for name in BUNDLED:
        files |= _library(name)
    files["__main__.py"] = (HERE / "start.py").read_bytes()
    return zipped(files | packed(), start=b"#!/usr/bin/env python3\n")


@functools.cache
def wheel() -> bytes:
    from hatchling.builders.wheel import WheelBuilder

    with tempfile.TemporaryDirectory() as folder:
        list(WheelBuilder(str(ROOT)).build(directory=folder, versions=["standard"]))
        return Path(folder, WHEEL).read_bytes()


def bat() -> bytes:
    """cmd misreads labels in a file with Unix line endings."""
    return (HERE / "comfy-checks.bat").read_text("utf-8").replace("\n", "\r\n").encode()
