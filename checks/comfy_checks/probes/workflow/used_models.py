"""The models that a workflow names: those that the server lacks, and the headers of those that it has."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...core.json_values import as_text
from ...evidence.contents import SearchPaths
from ...evidence.models import MissingModel, Pairing, UsedModel
from ...evidence.workflow import Workflow
from ...workflows.flat import Flat, Node, leading_to_outputs
from ...workflows.inputs import model_inputs, models_named_by
from ...workflows.origins import model_origins
from ...workflows.reader import WorkflowFile
from ...workflows.wiring import connected_outputs, pairs
from ..models.files import fault_of
from ..models.headers import whole_header
from ..models.kinds import format_of, kind_of
from ..models.search import ModelSearch, usual_folder
from ..models.ties import note_ties
from ..server.answers import Answers
from .loader_folders import LoaderFolders

_NOT_MODELS = ("custom_nodes", "datasets")


def _describe(model: UsedModel, folders: Iterable[str]) -> None:
    path = next(filter(os.path.lexists, (Path(folder, model.name) for folder in folders)), None)
    if path is None:
        return
    model.path = str(path)
    with contextlib.suppress(OSError):
        model.size = path.stat().st_size
        if header := whole_header(path):
            model.kind, model.format = kind_of(header), format_of(header)


def _encoder_type(node: Node) -> str | None:
    """What a text encoder's loader is set to load it as, if the loader offers that choice."""
    choice, specs = as_text(node.values.get("type")), node.definition.inputs if node.definition else []
    return choice if any(spec.name == "type" and spec.offers(choice) for spec in specs) else None


def _pairings(flat: Flat, by_loader: dict[str, list[int]]) -> list[Pairing]:
    """Find the models that are wired together. `by_loader` has the positions of each loader's files."""
    found = (
        (role, part, by_loader[model][0])
        for role, loader, model in pairs(flat)
        if len(by_loader.get(model, ())) == 1
        for part in by_loader.get(loader, ())
    )
    return [Pairing(*pairing) for pairing in dict.fromkeys(found)]


def _of_missing_nodes(workflow: Workflow, flat: Flat) -> Iterator[tuple[Node, str]]:
    types = {node.type for node in workflow.missing_nodes or ()}
    return ((node, name) for node in flat.values() if node.type in types for name in models_named_by(node))


def _search(
    workflow: Workflow, answers: Answers, by_key: dict[str, list[str]], paths: SearchPaths | None
) -> ModelSearch:
    """Prepare a search of the model folders, and of the packs that are not loaded, since some keep their models."""
    models = [str(Path(folder).parent) for folder in by_key.get("checkpoints", ())[:1]]
    packs = {
        node.pack or "" for node in workflow.missing_nodes or () if node.state not in ("absent", "unknown")
    }
    roots = [
        str(Path(folder, pack))
        for folder in answers.folders["custom_nodes"]
        for pack in sorted(packs)
        if pack
    ]
    # A running ComfyUI has not read what was added to the extra paths since its start.
    meant = (
        {key: [*paths.by_key.get(key, ()), *paths.ignored.get(key, ())] for key in by_key} if paths else {}
    )
    return ModelSearch(by_key, [*models, *roots], meant)


def read_models(
    workflow: Workflow,
    file: WorkflowFile,
    flat: Flat,
    answers: Answers,
    root: Path | None,
    paths: SearchPaths | None = None,
) -> None:
    """Fill in the workflow's models, once its missing nodes are known. `paths` are those of the same install."""
    by_key = {key: folders for key, folders in answers.folders.items() if key not in _NOT_MODELS}
    local = answers.on_this_disk
    loaders = LoaderFolders(root, answers.folders["custom_nodes"] if local else [])
    origins, running, outputs = model_origins(file, flat), leading_to_outputs(flat), connected_outputs(flat)
    missing: dict[tuple[str, str | None], MissingModel] = {}
    used: list[UsedModel] = []
    # Loaders that are set alike share an entry, so that each header is read once.
    positions: dict[tuple[object, ...], int] = {}
    by_loader: dict[str, list[int]] = {}
    for node, spec, name in model_inputs(flat):
        saved_key, address = origins.get(name, ("", None))
        key = loaders.key(node, spec.name) or (saved_key if saved_key in by_key else None)
        if not spec.offers(name):
            directory = usual_folder(key, by_key.get(key, ())) if key else None
            model = MissingModel(name, node.type, key, directory, address, needed=False)
            missing.setdefault((name, key), model).needed |= node.id in running
        elif node.id in running:
            one = UsedModel(name, node.type, key, outputs=outputs.get(node.id, []))
            one.encoder_type = _encoder_type(node)
            position = positions.setdefault((name, node.type, one.encoder_type, *one.outputs), len(used))
            by_loader.setdefault(node.id, []).append(position)
            if position == len(used):
                used.append(one)
                _describe(one, by_key.get(key or "", ()) if local else ())
    for node, name in _of_missing_nodes(workflow, flat):
        saved_key, address = origins.get(name, ("", None))
        key = saved_key if saved_key in by_key else None
        directory = usual_folder(saved_key, by_key[saved_key]) if key else None
        missing.setdefault((name, key), MissingModel(name, node.type, key, directory, address, loaded=False))
    files = [model.path for model in used if model.path]
    search = _search(workflow, answers, by_key, paths) if local else None
    workflow.missing_models = []
    for model in missing.values():
        if search:
            search.look_for(model)
        if not model.loaded and model.found and model.found[0].difference in ("there", "somewhere"):
            files.append(model.found[0].path)
        else:
            workflow.missing_models.append(model)
    if paths:
        note_ties(paths, (one for model in workflow.missing_models for one in model.found or ()))
    workflow.bad_models = list(filter(None, map(fault_of, map(Path, dict.fromkeys(files)))))
    workflow.models, workflow.pairings = used, _pairings(flat, by_loader)
