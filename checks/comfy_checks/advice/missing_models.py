"""What to say about a model that ComfyUI does not list, and where to move a file that may be it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import PurePath
from urllib.parse import unquote

from ..core.i18n import N_, _
from ..evidence.contents import PathsProblem
from ..evidence.models import Difference, Lookalike, MissingModel, Tie
from ..evidence.snapshot import Snapshot
from ..knowledge.loaders import FOLDERS, KIND_NAMES

_CHOOSE = N_("Where the file is listed under another name, choose that name in the node.")
_MOVE = N_(
    "Move a file that lies elsewhere into the folder named above, with any preview or notes of its name. "
    "Then press R on ComfyUI's page."
)
# What was seen, and what to do about it.
_DIFFERENCES: dict[Difference, tuple[str, str]] = {
    "there": (N_("It is there now: {path}"), N_("Press R on ComfyUI's page, and choose the file again.")),
    "slash": (N_("It is there, but this system spells it {listed}"), _CHOOSE),
    "case": (N_("It is there in other letter case, as {listed}"), _CHOOSE),
    "subfolder": (N_("It is there under another path, as {listed}"), _CHOOSE),
    "unread": (
        N_("It lies in a folder of the extra model paths that ComfyUI has not taken in: {path}"),
        N_("Restart ComfyUI once the extra model paths are right. The file need not be moved or downloaded."),
    ),
    "elsewhere": (N_("It lies in another folder: {path}"), _MOVE),
    "somewhere": (
        N_("A file of that name: {path}"),
        N_("See in the node's documentation which folder it reads, and move the file there."),
    ),
    "renamed": (
        N_("A file with nearly that name: {path}"),
        N_(
            "A near name may be another model or version. If it is the right one, choose it in the node; "
            "if it is not listed there, first move it into the folder named above."
        ),
    ),
    "partial": (
        N_("Its download has not finished: {path}"),
        N_("Let the download finish, or start it again."),
    ),
}
TIES: dict[Tie, tuple[str, str]] = {
    "shared": (
        N_("{path} lies in a folder that may be another program's too."),
        N_(
            "Leave a file in a shared folder where it is. Add that folder to extra_model_paths.yaml, under the name "
            "of the folder where the file belongs, and restart ComfyUI. Or copy the file there."
        ),
    ),
    "linked": (
        N_("A link leads to {path}, and a move would break it."),
        N_("Copy a file that a link leads to, rather than move it. Then press R on ComfyUI's page."),
    ),
    "at-home": (
        N_("{path} lies in the folder for its kind, where other workflows may load it."),
        N_("Load such a file with the loader of its own folder, or copy it into the folder named above."),
    ),
}
_DOWNLOAD = N_(
    "Download what is absent into the folder named above, or choose a file of the same kind that you have."
)
_AFTER_NODES = N_(
    "For a node that is not loaded, see in its pack's README where the model goes. Some packs download their own."
)
_OTHER_KIND = N_("A file of another kind needs its own loader. Moving it does not help.")
# Many different models are published under these names.
_COMMON_NAME = re.compile(r"(?:diffusion_)?(?:pytorch_)?(?:model|lora_weights)\.|adapter_model\.")
# Characters that Windows forbids in a name, and names that would lead out of the folder.
_UNSAFE = re.compile(r'[<>:"|?*\x00-\x1f]|^[. ]*$')


def _of_other_kind(model: MissingModel, found: Lookalike) -> bool:
    takes = FOLDERS[model.folder].takes if model.folder in FOLDERS else ()
    return bool(found.kind and takes and found.kind not in takes)


def _line(model: MissingModel, found: Lookalike) -> str:
    if found.kind and _of_other_kind(model, found):
        return _(
            "{path} is {kind}, which this loader cannot load.",
            path=found.path,
            kind=_(KIND_NAMES[found.kind]),
        )
    if found.tie and found.difference == "elsewhere":
        return _(TIES[found.tie][0], path=found.path)
    return _(_DIFFERENCES[found.difference][0], path=found.path, listed=found.listed_as)


def _advice(model: MissingModel) -> str:
    if not model.found:
        return _DOWNLOAD if model.loaded or model.folder else _AFTER_NODES
    fitting = [one for one in model.found if not _of_other_kind(model, one)]
    if fitting and fitting[0].tie and not fitting[0].listed_as:
        return TIES[fitting[0].tie][1]
    return _DIFFERENCES[fitting[0].difference][1] if fitting else _OTHER_KIND


def describe(model: MissingModel) -> list[str]:
    place = model.directory or model.folder
    if place:
        first = _("{name} belongs in {folder}", name=model.name, folder=place)
    elif not model.loaded:
        first = _("{name}, for {node}, which is not loaded", name=model.name, node=model.node_type)
    else:
        first = _("{name}, in the folder that its loader reads", name=model.name)
    found = [_line(model, one) for one in model.found or ()]
    if model.address:
        found.append(_("The workflow gives this address: {address}", address=model.address))
    return [first, *(f"  {line}" for line in found)]


def advice(models: Iterable[MissingModel]) -> list[str]:
    return [_(text) for text in dict.fromkeys(map(_advice, models))]


def key_to_mend(s: Snapshot, model: MissingModel) -> PathsProblem | None:
    """The misspelt key in the extra model paths that hides this model."""
    unread = [s.path(one.path) for one in model.found or () if one.difference == "unread"]
    for problem in s.paths.problems if s.paths else ():
        folders = s.paths.by_key.get(problem.detail, ()) if s.paths and problem.kind == "key" else ()
        if any(path.is_relative_to(folder) for path in unread for folder in folders):
            return problem
    return None


def _downloaded_as(name: str, file_name: str) -> bool:
    """Whether a browser could have saved that name so: with a number, an ending twice, or %20 for a space."""
    stem, _dot, ending = map(re.escape, name.rpartition("."))
    return bool(re.fullmatch(rf"(?i){stem}(?:\.{ending})?(?: ?[(（]\d+[)）])?\.{ending}", unquote(file_name)))


def move_for(s: Snapshot, model: MissingModel) -> tuple[Lookalike, PurePath] | None:
    """Find the one file that is surely this model and is free to move, and the path where it belongs.

    A file that the loader lists already stays, since other workflows know it by that name.
    """
    whole = [
        one for one in model.found or () if one.difference != "partial" and not _of_other_kind(model, one)
    ]
    parts = re.split(r"[\\/]", model.name)
    # A name from a workflow never leaves the folder.
    if not (whole and model.directory) or any(map(_UNSAFE.search, parts)) or _COMMON_NAME.match(parts[-1]):
        return None
    best = whole[0]
    free = best.difference in ("elsewhere", "renamed") and not (best.listed_as or best.tie)
    rivals = [one for one in whole[1:] if one.difference == best.difference]
    sure = not rivals and _downloaded_as(parts[-1], s.path(best.path).name)
    # ComfyUI would list the moved file with this system's slash, which is not the workflow's.
    listed = str(s.path(*parts)) == model.name
    return (best, s.path(model.directory, *parts)) if free and sure and listed else None


def repairable(s: Snapshot, models: Iterable[MissingModel]) -> bool:
    return any(key_to_mend(s, model) or move_for(s, model) for model in models)
