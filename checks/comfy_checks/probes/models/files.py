"""Walk the model folders, following links as ComfyUI does, but each folder once."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...evidence.contents import BadModel, Models
from ...evidence.models import Misplaced, ModelKind
from ...knowledge.loaders import FOLDERS, HOME_OF
from ..engine.probe import ProbeContext
from .headers import IN_THE_CLOUD, PARTIAL, examine
from .kinds import kind_of
from .search import sought_in, usual_folder
from .ties import note_ties

_MODELS = {".safetensors", ".sft", ".gguf", ".ckpt", ".pt", ".pt2", ".pth", ".bin", ".pkl", ".onnx"}


def examine_models(folders: Sequence[str], by_key: Mapping[str, Sequence[str]] | None = None) -> Models:
    models = Models()
    kinds: dict[Path, ModelKind | None] = {}
    seen: set[Path] = set()
    waiting = [Path(folder) for folder in reversed(folders)]
    while waiting:
        folder = waiting.pop()
        if (real := Path(os.path.realpath(folder))) in seen:
            continue
        seen.add(real)
        try:
            with os.scandir(folder) as listing:
                # Hidden folders are download caches, and "._x" is what macOS leaves on a foreign disk.
                entries = [entry for entry in listing if not entry.name.startswith(".")]
        except (FileNotFoundError, NotADirectoryError, ValueError):
            # A folder that nobody made is no fault. A link to a disk that is unplugged is one.
            gone = next(filter(_dangling, [folder, *folder.parents]), None)
            if gone and (model := BadModel(str(gone), "link")) not in models.bad:
                models.bad.append(model)
            continue
        except OSError:
            models.bad.append(BadModel(str(folder), "unreadable"))
            continue
        for entry in entries:
            path = Path(entry.path)
            if not os.path.isdir(path):  # noqa: PTH112
                _examine_file(path, models, kinds)
            elif real.is_relative_to(os.path.realpath(path)):
                models.bad.append(BadModel(entry.path, "loop"))
            else:
                waiting.append(path)
    models.bad.sort(key=lambda model: model.path)
    found = (_misplaced(path, kind, by_key) for path, kind in sorted(kinds.items()) if kind and by_key)
    models.misplaced = list(filter(None, found)) if by_key else None
    return models


def _misplaced(path: Path, kind: ModelKind, by_key: Mapping[str, Sequence[str]]) -> Misplaced | None:
    """Say where a file belongs, if no loader that lists it takes its kind. Unknown loaders take any kind."""
    text = str(path)
    holders = {
        key: one for key, folders in by_key.items() for one in folders if text.startswith(one + os.sep)
    }
    if not holders or any(key not in FOLDERS or kind in (FOLDERS[key].takes or [kind]) for key in holders):
        return None
    key, home = next(iter(holders)), usual_folder(HOME_OF[kind], by_key.get(HOME_OF[kind], ()))
    # Two keys may share a folder through a link.
    linked = (os.path.realpath(one) for k in FOLDERS if kind in FOLDERS[k].takes for one in by_key.get(k, ()))
    if not home or any(map(Path(os.path.realpath(path.parent)).is_relative_to, linked)):
        return None
    # A part of a model in the diffusers layout, or a VAE that another program expects beside its checkpoint.
    if os.path.exists(path.with_name("config.json")) or ".vae." in path.name:  # noqa: PTH110
        return None
    return Misplaced(text, kind, key, str(Path(home, path.relative_to(holders[key]))))


def _dangling(path: Path) -> bool:
    """Whether this is a symbolic link or a Windows junction whose target is gone."""
    return os.path.lexists(path) and not os.path.exists(path)  # noqa: PTH110


def _examine_file(path: Path, models: Models, kinds: dict[Path, ModelKind | None]) -> None:
    suffix = path.suffix.lower()
    if suffix in PARTIAL:
        models.bad.append(BadModel(str(path), "partial"))
    if suffix not in _MODELS:
        if _dangling(path):
            models.bad.append(BadModel(str(path), "link"))
        return
    try:
        status = path.stat()
        if not path.is_file():
            return
        if getattr(status, "st_file_attributes", 0) & IN_THE_CLOUD:
            models.unread.append(str(path))
            return
        with path.open("rb") as stream:
            verdict = examine(
                stream, suffix, status.st_size, lambda header: kinds.update({path: kind_of(header)})
            )
        if verdict:
            models.bad.append(BadModel(str(path), verdict[0], status.st_size, verdict[1]))
    except OSError:
        models.bad.append(BadModel(str(path), "link" if _dangling(path) else "unreadable"))
    models.examined += 1


def fault_of(path: Path) -> BadModel | None:
    """Examine one model file, as the walk through the folders would."""
    _examine_file(path, models := Models(), {})
    return next(iter(models.bad), None)


def probe(ctx: ProbeContext) -> None:
    if paths := ctx.s.paths:
        ctx.s.models = examine_models(paths.models, paths.by_key)
        ctx.s.models.sought = sought_in(ctx.s.log, paths) if ctx.s.log else []
        found = (one for model in ctx.s.models.sought for one in model.found or ())
        note_ties(paths, [*(ctx.s.models.misplaced or ()), *found])
