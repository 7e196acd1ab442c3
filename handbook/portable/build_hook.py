"""Hatch's build hook, which puts the handbook's text into the wheel, or for an editable install, into the checkout."""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PagesHook(BuildHookInterface):  # type: ignore[type-arg]
    def dependencies(self) -> list[str]:
        return list(self.metadata.config["dependency-groups"]["pages"])

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # Hatch loads this file by its path, so the checkout is not importable yet.
        sys.path[:0] = [self.root, str(Path(self.root, "checks"))]
        from handbook.site.plain_text import packed, write_into_checkout

        if version == "editable":
            write_into_checkout()
            return
        self._folder = tempfile.TemporaryDirectory()
        for number, (name, data) in enumerate(packed().items()):
            (path := Path(self._folder.name, str(number))).write_bytes(data)
            build_data["force_include"][str(path)] = name

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if version != "editable":
            self._folder.cleanup()
