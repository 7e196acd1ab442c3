"""Look for a model that ComfyUI does not list: in other folders, under a near name, or half downloaded."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import get_args

from ...evidence.contents import SearchPaths
from ...evidence.log import LogDigest
from ...evidence.models import Difference, Lookalike, MissingModel
from ...knowledge.loaders import FOLDER_OF_INPUT
from ..comfyui.folder_keys import OLD_KEYS
from .headers import PARTIAL, whole_header
from .kinds import kind_of

# What browsers and file managers add to the name of a second copy.
_COPY = re.compile(r"(?: ?[(（]\d+[)）]| - (?:copy|副本)| copy)+$")
_MOST = 5
_NOT_IN_LIST = re.compile(
    r"Value not in list\b.{0,400}?(\w+): ?'(.{1,400}?\.(?:safetensors|sft|ckpt|pth?|bin|gguf|onnx))' not in"
)
_NOT_IN_FOLDER = re.compile(r"Model in folder '(\w+)' with filename '(.{1,400}?)' not found")


def _parts(name: str) -> list[str]:
    return re.split(r"[\\/]", name)


def _likeness(file_name: str) -> str:
    """Simplify a file name, leaving out case, separators, a copy's number and a doubled or partial ending."""
    name = file_name.lower()
    stem, ending = os.path.splitext(os.path.splitext(name)[0] if name.endswith(PARTIAL) else name)  # noqa: PTH122
    stem = _COPY.sub("", stem).removesuffix(ending)
    return re.sub(r"[ _-]|%20", "", stem) + (".safetensors" if ending == ".sft" else ending)


def usual_folder(key: str, folders: Sequence[str]) -> str | None:
    """Choose the folder that bears the key's name, such as "diffusion_models" and not the older "unet"."""
    named = [folder for folder in folders if _parts(folder)[-1] == key]
    return next(iter(named or folders), None)


def walk_files(roots: Iterable[str], skipped: tuple[str, ...] = (".",)) -> Iterator[Path]:
    """List the files under these folders, following each link once. `skipped` are starts of folder names."""
    seen: set[str] = set()
    for root in roots:
        for folder, children, names in os.walk(root, followlinks=True):
            if (real := os.path.realpath(folder)) in seen:
                children.clear()
                continue
            seen.add(real)
            children[:] = sorted(child for child in children if not child.startswith(skipped))
            yield from (Path(folder, name) for name in sorted(names))


class ModelSearch:
    """Find files by name. `by_key` holds the folders of each loader, and `unread` those that it was meant to have.

    `roots` may hold further folders, which no loader reads.
    """

    def __init__(
        self, by_key: Mapping[str, Sequence[str]], roots: Iterable[str], unread: Mapping[str, Sequence[str]]
    ) -> None:
        self.by_key, self.unread = by_key, unread
        self.roots = [*(one for folders in (*by_key.values(), *unread.values()) for one in folders), *roots]

    @functools.cached_property
    def _files(self) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        for path in walk_files(self.roots):
            found.setdefault(_likeness(path.name), []).append(path)
        return found

    def _compared(self, path: Path, model: MissingModel) -> Lookalike:
        folders = self.by_key.get(model.folder or "", ())
        inside = next((path.relative_to(one) for one in folders if path.is_relative_to(one)), None)
        listed, wanted = str(inside) if inside else None, _parts(model.name)
        difference: Difference
        if path.name.lower().endswith(PARTIAL):
            difference, listed = "partial", None
        elif path.name.lower() != wanted[-1].lower():
            difference = "renamed"
        elif inside is None and any(map(path.is_relative_to, self.unread.get(model.folder or "", ()))):
            difference = "unread"
        elif inside is None:
            difference = "elsewhere" if folders else "somewhere"
        elif list(inside.parts) == wanted:
            difference = "there" if listed == model.name else "slash"
        else:
            same = [part.lower() for part in inside.parts] == [part.lower() for part in wanted]
            difference = "case" if same else "subfolder"
        return Lookalike(str(path), difference, listed)

    def look_for(self, model: MissingModel) -> None:
        files = self._files.get(_likeness(_parts(model.name)[-1]), [])
        found = [self._compared(path, model) for path in files if os.path.isfile(path)]  # noqa: PTH113
        order = get_args(Difference)
        model.found = sorted(found, key=lambda one: (order.index(one.difference), not one.listed_as))[:_MOST]
        for one in model.found:
            one.kind = kind_of(whole_header(Path(one.path)))


def sought_in(log: LogDigest, paths: SearchPaths) -> list[MissingModel]:
    """Look for each model file that the log says ComfyUI did not find."""
    lines = [line for hit in log.about("model-file") for line in hit.lines]
    named = (pair for line in lines for rule in (_NOT_IN_LIST, _NOT_IN_FOLDER) for pair in rule.findall(line))
    search, found = ModelSearch(paths.by_key, paths.models, paths.ignored), []
    for place, name in dict.fromkeys(named):
        key = FOLDER_OF_INPUT.get(place, OLD_KEYS.get(place, place))
        search.look_for(model := MissingModel(name, folder=key if key in paths.by_key else None))
        # The loaders of text encoders and of vision models both call their input so.
        if place == "clip_name" and any(one.kind == "text-encoder" for one in model.found or ()):
            search.look_for(model := MissingModel(name, folder="text_encoders"))
        model.directory = (
            usual_folder(model.folder, paths.by_key.get(model.folder, ())) if model.folder else None
        )
        found.append(model)
    return found
