"""Get model files listed by their loaders: mend a key of the extra model paths, or move the files."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath

from ...advice.missing_models import TIES, advice, key_to_mend, move_for
from ...core.i18n import N_, _
from ...core.skip import need
from ...evidence.contents import PathsProblem
from ...evidence.models import Misplaced, MissingModel
from ...evidence.snapshot import Snapshot
from ...probes.models.ties import Ties
from ...repairs.plan import Edit, Examination, Move, Needless, Option, Plan, Repair
from ...repairs.refusal import Refused
from ...repairs.renames import same_disk
from .path_keys import with_keys_renamed

# Previews, notes and settings, which model managers and loaders look for under the model's name.
_SIDECARS = (
    *(".png", ".jpg", ".jpeg", ".webp", ".gif", ".mp4", ".webm", ".json", ".yaml", ".yml"),
    *(".txt", ".md", ".html", ".info", ".sha256", ".hash", ".data"),
)


def _faulty(s: Snapshot, *, for_workflow: bool) -> tuple[list[MissingModel], list[Misplaced]]:
    if for_workflow:
        workflow = need(s.workflow, _("No workflow was given. Name one with --workflow."))
        why = _("ComfyUI could not be asked which nodes it has. {why}", why=" ".join(workflow.unasked))
        return need(workflow.missing_models, why), []
    models = need(s.models, _("The model folders were not examined."))
    return models.sought, models.misplaced or []


def _wanted(s: Snapshot, missing: list[MissingModel], misplaced: list[Misplaced]) -> dict[str, PurePath]:
    """Where each file should go. One that the workflow uses where it lies stays there."""
    in_use = {model.path for model in s.workflow.models or ()} if s.workflow else set()
    moves = filter(None, (move_for(s, model) for model in missing))
    return {one.path: s.path(one.belongs) for one in misplaced if not one.tie} | {
        found.path: target for found, target in moves if found.path not in in_use
    }


def _sidecars(path: Path, to: Path) -> Iterator[Move]:
    """The files that bear the model's name, unless that is also the name of a model that stays."""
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


def _edits(keys: list[PathsProblem]) -> Iterator[Edit]:
    for name in dict.fromkeys(key.file for key in keys):
        file = Path(os.path.realpath(name))
        old = file.read_bytes()
        new = with_keys_renamed(old, {key.detail: key.meant or "" for key in keys if key.file == name})
        if new == old:
            raise Refused(
                _("A section of {path} has both spellings of the key. Join them by hand.", path=file)
            )
        yield Edit(file, file, old, new)


def move_models(examined: Examination) -> Plan:
    s, plan = examined.s, Plan()
    missing, misplaced = _faulty(s, for_workflow=examined.option("workflow") is not None)
    wanted = _wanted(s, missing, misplaced)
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
    plan.edits = list(_edits(keys)) if examined.target else []
    ties = Ties(s.paths) if examined.target and s.paths else None
    for source, target in wanted.items():
        moves = [Move(Path(source), Path(target))]
        moves += _sidecars(Path(source), Path(target)) if ties else ()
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
