"""What to say about a model that ComfyUI does not list, and where a lookalike would have to be moved."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import PurePath

from ..core.i18n import N_, _
from ..evidence.models import Difference, Lookalike, MissingModel
from ..evidence.snapshot import Snapshot
from .loaders import FOLDERS, KIND_NAMES

_CHOOSE = N_("Where the file is listed under another name, choose that name in the node.")
_MOVE = N_("Move a file that lies elsewhere into the folder named above, then press R on ComfyUI's page.")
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
            "If the file with the near name is the right one, give it the exact name, in the folder named above."
        ),
    ),
    "partial": (
        N_("Its download has not finished: {path}"),
        N_("Let the download finish, or start it again."),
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
    return _(_DIFFERENCES[found.difference][0], path=found.path, listed=found.listed_as)


def _advice(model: MissingModel) -> str:
    if not model.found:
        return _DOWNLOAD if model.loaded or model.folder else _AFTER_NODES
    fitting = [one for one in model.found if not _of_other_kind(model, one)]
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


def move_for(s: Snapshot, model: MissingModel) -> tuple[Lookalike, PurePath] | None:
    """The one file that is surely meant, and its right path. A name from a workflow never leaves the folder."""
    whole = [
        one for one in model.found or () if one.difference != "partial" and not _of_other_kind(model, one)
    ]
    parts = re.split(r"[\\/]", model.name)
    if not (whole and model.directory) or whole[0].difference == "unread" or any(map(_UNSAFE.search, parts)):
        return None
    best, target = whole[0], s.path(model.directory, *parts)
    rivals = [one for one in whole[1:] if one.difference == best.difference]
    if _COMMON_NAME.match(parts[-1]) and best.difference != "case":
        return None
    # ComfyUI would list the moved file with this system's slash, which is not the workflow's.
    listed = str(s.path(*parts)) == model.name
    return (best, target) if listed and not rivals and target != s.path(best.path) else None
