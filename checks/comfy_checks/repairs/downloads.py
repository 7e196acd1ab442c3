"""Keep the wheels that pip's dry run downloads, so that the repair does not download them again.

pip caches a download only if the index allows it, and deletes its temporary files as it ends. A hard link to
each one outlasts that. Whatever is missed here, or does not match pip's report, is simply downloaded.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from packaging.utils import canonicalize_name

from .journal import digest


class Downloads:
    def __init__(self, folder: Path) -> None:
        # pip's temporary folder, and the one with the links.
        self.temp, self.kept = folder / "t", folder / "w"
        self.temp.mkdir()
        self.kept.mkdir()
        self._reported: dict[tuple[str, str], dict[str, Any]] = {}

    def keep(self) -> None:
        """Link the wheels that pip has downloaded so far. Called while pip runs."""
        with contextlib.suppress(OSError):
            for wheel in self.temp.glob("pip-unpack-*/*.whl"):
                if not (self.kept / wheel.name).exists():
                    os.link(wheel, self.kept / wheel.name)

    def note(self, item: dict[str, Any]) -> None:
        """Take one package from pip's report of a dry run."""
        name, version = canonicalize_name(item["metadata"]["name"]), item["metadata"]["version"]
        self._reported[name, version] = item.get("download_info", {})

    def wheels(self, versions: Mapping[str, str]) -> dict[str, Path]:
        """For each package that has one on this machine, the very file that the dry run chose."""
        return {name: path for name, version in versions.items() if (path := self._wheel(name, version))}

    def _wheel(self, name: str, version: str) -> Path | None:
        reported = self._reported.get((name, version), {})
        address = str(reported.get("url", ""))
        if address.startswith("file:") and address.endswith(".whl"):
            path = Path(url2pathname(urlsplit(address).path))
            return path if path.is_file() else None
        expected = reported.get("archive_info", {}).get("hashes", {}).get("sha256")
        same = (
            path for path in self.kept.iterdir() if canonicalize_name(path.name.partition("-")[0]) == name
        )
        return next((path for path in same if expected and digest(path) == expected), None)
