"""Find out whether something else relies on a model file lying where it does."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterable
from pathlib import Path

from ...evidence.contents import SearchPaths
from ...evidence.models import Lookalike, Misplaced
from ...knowledge.loaders import HOME_OF
from .search import walk_files

# Where A1111 and Forge keep their checkpoints, and where Stability Matrix does.
_OF_ANOTHER_PROGRAM = ("Stable-diffusion", "StableDiffusion")


def _real(path: Path | str) -> Path:
    return Path(os.path.realpath(path))


class Ties:
    def __init__(self, paths: SearchPaths) -> None:
        self._paths = paths

    def is_own(self, folder: Path) -> bool:
        """Whether a folder is ComfyUI's own, and not one that a link or the extra model paths bring in."""
        return any(
            _real(folder).is_relative_to(_real(top))
            and not any((_real(top) / name).is_dir() for name in _OF_ANOTHER_PROGRAM)
            for top in (*self._paths.models[:1], *self._paths.saved)
        )

    @functools.cached_property
    def _links(self) -> list[tuple[Path, Path]]:
        """Each link to a file in the folders of models and node packs, and the file that it leads to."""
        files = walk_files((*self._paths.models, *self._paths.nodes), skipped=(".", "node_modules"))
        return [(_real(link.parent) / link.name, _real(link)) for link in files if link.is_symlink()]

    def is_linked(self, path: Path) -> bool:
        itself, file = _real(path.parent) / path.name, _real(path)
        return any(target == file and link != itself for link, target in self._links)


def note_ties(paths: SearchPaths, files: Iterable[Misplaced | Lookalike]) -> None:
    ties = Ties(paths)
    for file in files:
        if isinstance(file, Lookalike) and file.difference not in ("elsewhere", "somewhere", "renamed"):
            continue
        if not ties.is_own(Path(file.path).parent):
            file.tie = "shared"
        elif ties.is_linked(Path(file.path)):
            file.tie = "linked"
        elif file.kind and any(map(Path(file.path).is_relative_to, paths.by_key.get(HOME_OF[file.kind], ()))):
            file.tie = "at-home"
