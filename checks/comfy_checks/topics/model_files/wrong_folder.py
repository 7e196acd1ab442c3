"""A model lies in a folder that its loader does not read. The repair moves it, or mends the path's key."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePath

import yaml

from ...advice.missing_models import TIES, advice, key_to_mend, move_for
from ...core.i18n import N_, _
from ...core.skip import NotApplicable, need
from ...core.text import first_few
from ...evidence.contents import PathsProblem
from ...evidence.models import Misplaced, MissingModel
from ...evidence.snapshot import Snapshot
from ...knowledge.loaders import KIND_NAMES
from ...probes.models.ties import Ties
from ...repairs.plan import Edit, Examination, Move, Needless, Option, Plan, Repair
from ...repairs.refusal import Refused
from ...repairs.renames import same_disk
from ..examples import fault, there
from ..registry import Result, check
from .reading import MODELS, examined_models, require_all_read

# Previews, notes and settings, which model managers and loaders look for under the model's name.
_SIDECARS = (
    *(".png", ".jpg", ".jpeg", ".webp", ".gif", ".mp4", ".webm", ".json", ".yaml", ".yml"),
    *(".txt", ".md", ".html", ".info", ".sha256", ".hash", ".data"),
)


@check(
    "models.placed",
    N_("Each model lies in the folder for its kind"),
    "model-file",
    section="kinds",
    needs=("install", "paths", "models"),
)
def placed(s: Snapshot) -> Result:
    """Tells a safetensors file's kind from the names in its header. A file of no known kind is left alone."""
    models = examined_models(s)
    need(models.examined or None, _("No model file was found."), NotApplicable)
    misplaced = need(models.misplaced, _("Which folder this ComfyUI reads for each kind is unknown."))
    if not misplaced:
        require_all_read(s, models)
        return Result("pass", _("No header shows a file in the wrong folder."))
    seen = [
        _(
            "{path} is {kind}, in {folder}. It belongs in {right}",
            path=one.path,
            kind=_(KIND_NAMES[one.kind]),
            folder=one.folder,
            right=s.path(one.belongs).parent,
        )
        for one in misplaced
    ]
    seen += [_(TIES[one.tie][0], path=one.path) for one in misplaced if one.tie]
    move = N_("Move each other file, with any preview or notes of its name. Then press R on ComfyUI's page.")
    if not any(one.tie for one in misplaced):
        move = N_("Move each file, with any preview or notes of its name. Then press R on ComfyUI's page.")
    steps = dict.fromkeys(
        TIES[one.tie][1] if one.tie else move for one in sorted(misplaced, key=lambda one: not one.tie)
    )
    return Result(
        "warn",
        _("Some model files lie in the folder for another kind."),
        first_few(seen),
        _("The right loader does not list them, and the one that does cannot load them."),
        [_(step) for step in steps],
        subjects=[s.path(one.path).name for one in misplaced],
        repair=None if all(one.tie for one in misplaced) else "move-models",
    )


def _with_keys_renamed(data: bytes, right: Mapping[str, str]) -> bytes:
    """Correct misspelt keys in a file of extra model paths, and leave every other byte as it is.

    A section that already has the right key is left alone, since the second one would hide the first.
    """
    text = data.decode("utf-8")
    document, wrong = yaml.compose(text, yaml.SafeLoader), []
    for _title, section in document.value if document else ():
        keys = [key for key, _value in section.value] if isinstance(section, yaml.MappingNode) else []
        taken = {key.value for key in keys}
        for key in keys:
            if right.get(key.value, key.value) not in taken:
                taken.add(right[key.value])
                wrong.append(key)
    for key in reversed(wrong):
        text = text[: key.start_mark.index] + right[key.value] + text[key.end_mark.index :]
    return text.encode()


def _missing_and_misplaced(s: Snapshot, *, for_workflow: bool) -> tuple[list[MissingModel], list[Misplaced]]:
    if for_workflow:
        workflow = need(s.workflow, _("No workflow was given. Name one with --workflow."))
        why = _("ComfyUI could not be asked which nodes it has. {why}", why=" ".join(workflow.unasked))
        return need(workflow.missing_models, why), []
    models = need(s.models, _("The model folders were not examined."))
    return models.sought, models.misplaced or []


def _destinations(
    s: Snapshot, missing: list[MissingModel], misplaced: list[Misplaced]
) -> dict[str, PurePath]:
    """Map each file to the place where it should go. One that the workflow uses where it lies stays there."""
    in_use = {model.path for model in s.workflow.models or ()} if s.workflow else set()
    moves = filter(None, (move_for(s, model) for model in missing))
    return {one.path: s.path(one.belongs) for one in misplaced if not one.tie} | {
        found.path: target for found, target in moves if found.path not in in_use
    }


def _sidecar_moves(path: Path, to: Path) -> Iterator[Move]:
    """Move the files that bear the model's name with it, unless a model that stays has that name too."""
    named = sorted(
        file for file in path.parent.iterdir() if file.name.startswith(f"{path.stem}.") and file != path
    )
    others = tuple(f"{file.stem}." for file in named if file.suffix.lower() not in _SIDECARS)
    for file in named:
        if file.name.startswith(f"{path.name}.") and file.suffix.lower() in _SIDECARS:
            yield Move(file, to.with_name(to.name + file.name.removeprefix(path.name)))
        elif not file.name.startswith(others):
            yield Move(file, to.with_name(to.stem + file.name.removeprefix(path.stem)))


def _obstacle(move: Move, ties: Ties, planned: Sequence[Move]) -> str | None:
    """Say why a file cannot be moved safely, or None if it can."""
    path, to = move.path, move.to
    if os.path.lexists(to) or any(to == other.to for other in planned):
        return _("{path} exists already.", path=to)
    if path.is_symlink() and not path.readlink().is_absolute() and path.parent != to.parent:
        return _("{path} is a relative link, which a move would break.", path=path)
    if ties.is_linked(path):
        return _(TIES["linked"][0], path=path)
    if not ties.is_own(to.parent):
        return _(
            "{folder} may be another program's too. Move {path} there by hand.", folder=to.parent, path=path
        )
    if not same_disk(path, to):
        return _("{path} and {other} are on two disks. Move it by hand.", path=path, other=to)
    return None


def _key_edits(keys: list[PathsProblem]) -> Iterator[Edit]:
    for name in dict.fromkeys(key.file for key in keys):
        file = Path(os.path.realpath(name))
        old = file.read_bytes()
        new = _with_keys_renamed(old, {key.detail: key.meant or "" for key in keys if key.file == name})
        if new == old:
            raise Refused(
                _("A section of {path} has both spellings of the key. Join them by hand.", path=file)
            )
        yield Edit(file, file, old, new)


def move_models(examined: Examination) -> Plan:
    """Plan the moves and the corrected keys that get model files listed by their loaders."""
    s, plan = examined.s, Plan()
    missing, misplaced = _missing_and_misplaced(s, for_workflow=examined.option("workflow") is not None)
    wanted = _destinations(s, missing, misplaced)
    keys = [
        key for key in (s.paths.problems if s.paths else ()) if any(key == key_to_mend(s, m) for m in missing)
    ]
    tied = [(one.path, TIES[one.tie]) for one in misplaced if one.tie]
    left = [_(seen, path=path) for path, (seen, _cure) in tied]
    left += dict.fromkeys(_(cure) for _path, (_seen, cure) in tied)
    if not (wanted or keys or left):
        raise Needless(" ".join([_("No file was found whose right place is certain."), *advice(missing)]))
    plan.steps = [
        _("In {file}, spell the key {key} as {meant}.", file=k.file, key=k.detail, meant=k.meant)
        for k in keys
    ]
    plan.edits = list(_key_edits(keys)) if examined.target else []
    ties = Ties(s.paths) if examined.target and s.paths else None
    for source, target in wanted.items():
        moves = [Move(Path(source), Path(target))]
        moves += _sidecar_moves(Path(source), Path(target)) if ties else ()
        if ties and (obstacles := list(filter(None, (_obstacle(move, ties, plan.moves) for move in moves)))):
            left.append(obstacles[0])
            continue
        plan.moves += moves
        plan.steps.append(_("Move {path} to {to}", path=source, to=target))
        plan.steps += [_("Move {path} to {to}", path=move.path, to=move.to) for move in moves[1:]]
    if not plan.steps:
        raise Refused(_("None of the files can be moved."), left)
    plan.steps += left
    return plan


REPAIRS = (
    Repair(
        "move-models",
        N_("Move or rename model files so that their loaders list them"),
        move_models,
        options=(Option("workflow", "FILE", N_("move the files that this workflow asks for")),),
    ),
)


@fault("models.placed", "warn")
def lora_among_the_checkpoints(s: Snapshot) -> None:
    paths = (rf"{MODELS}\{folder}\style.safetensors" for folder in ("checkpoints", "loras"))
    there(s.models).misplaced = [Misplaced(next(paths), "lora", "checkpoints", next(paths))]
