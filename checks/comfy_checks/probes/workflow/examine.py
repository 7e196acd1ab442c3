"""Find a server to ask: the one that was named, this install's running one, or else a trial start."""

from __future__ import annotations

import os
from pathlib import Path

from ...core.errors import InputError
from ...core.findings import Notice
from ...core.i18n import _
from ...core.text import read_text
from ...evidence.trial import PackLoad
from ...evidence.workflow import Workflow
from ...workflows.flat import Flat
from ...workflows.flatten import flatten
from ...workflows.inputs import invalid_inputs
from ...workflows.loose import as_text
from ...workflows.needs import needs
from ...workflows.origins import node_origins
from ..probe import Visit
from ..server import Server, ServerError, find_server
from ..workflow_request import WorkflowRequest
from .answers import Answers
from .identify import identify_models
from .missing_nodes import NodeSearch
from .used_models import read_models

_LARGEST_LOG = 16 * 2**20


def _is_this_install(v: Visit, answers: Answers) -> bool:
    ours = set(map(os.path.realpath, v.s.paths.nodes[:1] if v.s.paths else ()))
    return answers.on_this_disk and not ours.isdisjoint(
        map(os.path.realpath, answers.folders["custom_nodes"])
    )


def _log_text(v: Visit) -> str:
    log = v.target.latest_log
    return (read_text(log) or "") if log and os.path.getsize(log) < _LARGEST_LOG else ""  # noqa: PTH202


def _judge_inputs(workflow: Workflow, flat: Flat, answers: Answers, *, trial: bool) -> None:
    """A file that the server does not list is invalid only if the server says that it lacks it."""
    invalid = invalid_inputs(flat, answers.definitions)
    lacks = {
        # A trial has output and temp folders of its own, so it cannot see a file that is marked as theirs.
        name: None if trial and name.endswith(("[output]", "[temp]")) else answers.lacks_file(name)
        for name in dict.fromkeys(one.value or "" for one in invalid if one.fault == "file")
    }
    workflow.invalid = [one for one in invalid if one.fault != "file" or lacks[one.value or ""]]
    workflow.unseen_files = [name for name, answer in lacks.items() if answer is None]


def _ask(
    v: Visit, request: WorkflowRequest, workflow: Workflow, server: Server, loads: list[PackLoad] | None
) -> None:
    """`loads` is what a trial start saw of the packs, and None for a server that was already running."""
    s, answers = v.s, Answers(server, v.runner.timeout)
    ours = workflow.this_install = request.server is None or _is_this_install(v, answers)
    flat = flatten(request.file, answers.definitions)
    workflow.node_count, workflow.comfyui = len(flat), as_text(answers.system.get("comfyui_version")) or None
    workflow.missing_nodes = []
    if origins := node_origins(flat):
        base = Path(s.install.base) if s.install else None
        site = Path(s.python.site_packages) if s.python else None
        search = NodeSearch(answers, loads or [], _log_text(v) if ours and loads is None else "", base, site)
        workflow.missing_nodes = search.missing(origins, on_page=request.file.graph is not None)
    _judge_inputs(workflow, flat, answers, trial=loads is not None)
    workflow.needs = needs(flat, [node.name for node in s.cuda_nodes or ()] if ours else ())
    read_models(workflow, request.file, flat, answers, v.target.root)


def _ask_a_trial(v: Visit, request: WorkflowRequest, workflow: Workflow) -> None:
    from ..trial import trial_start

    v.progress(
        Notice(
            _("ComfyUI is not running, so it is started for a trial. This runs the code of your node packs.")
        )
    )
    with trial_start(v.target, v.runner) as started:
        if started.server:
            _ask(v, request, workflow, started.server, started.trial.packs)
        elif stop := started.trial.stop:
            workflow.does_not_start, workflow.unasked = True, [*filter(None, [stop.pack]), *stop.lines]
        else:
            workflow.unasked = [started.trial.obstacle or ""]


def _examine(v: Visit, request: WorkflowRequest) -> Workflow:
    """Raises InputError if there is nothing to ask, or if a server that the reader named does not answer."""
    workflow = Workflow(str(request.path))
    if not (request.server or v.target.root):
        raise InputError(
            _("No ComfyUI was found. Name its folder with --comfyui, or its address with --server.")
        )
    try:
        if server := request.server or find_server(v.target):
            _ask(v, request, workflow, server, None)
        elif not v.thorough:
            workflow.unasked = [_("It is not running, and --quick starts nothing.")]
        elif not v.target.python:
            workflow.unasked = [_("ComfyUI's Python was not found or does not start. Name it with --python.")]
        else:
            _ask_a_trial(v, request, workflow)
    except ServerError as error:
        if request.server:
            raise InputError(str(error)) from error
        workflow.unasked = [str(error)]
    if workflow.this_install:
        identify_models(v, workflow)
    return workflow


def probe(v: Visit) -> None:
    if v.workflow:
        v.s.workflow = _examine(v, v.workflow)
