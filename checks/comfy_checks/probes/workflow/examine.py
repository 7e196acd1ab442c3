"""Examine a workflow with the server that was named, this install's running one, or else a trial start."""

from __future__ import annotations

import os
from pathlib import Path

from ...core.errors import InputError
from ...core.i18n import _
from ...core.json_values import as_list, as_text
from ...core.text import read_text
from ...evidence.trial import Trial
from ...evidence.workflow import Workflow
from ...workflows.needs import needs
from ..engine.probe import ProbeContext
from ..engine.workflow_request import WorkflowRequest
from ..server.answers import Answers
from ..server.client import ServerError, find_server
from ..server.workflow_reply import WorkflowReply, ask_about
from .hiding_flags import HidingFlags
from .identify import identify_models
from .missing_nodes import NodeSearch
from .used_models import read_models

_LARGEST_LOG = 16 * 2**20


def _is_this_install(ctx: ProbeContext, answers: Answers) -> bool:
    ours = set(map(os.path.realpath, ctx.s.paths.nodes[:1] if ctx.s.paths else ()))
    return answers.on_this_disk and not ours.isdisjoint(
        map(os.path.realpath, answers.folders["custom_nodes"])
    )


def _log_text(ctx: ProbeContext) -> str:
    log = ctx.target.latest_log
    return (read_text(log) or "") if log and os.path.getsize(log) < _LARGEST_LOG else ""  # noqa: PTH202


def _judge(
    ctx: ProbeContext, request: WorkflowRequest, workflow: Workflow, reply: WorkflowReply, trial: Trial | None
) -> None:
    """Compare a server's reply with the files on disk. `trial` is None if the server was already running."""
    s, answers, flat = ctx.s, reply.answers, reply.flat
    ours = workflow.this_install = request.server is None or _is_this_install(ctx, answers)
    workflow.node_count, workflow.comfyui = len(flat), as_text(answers.system.get("comfyui_version")) or None
    arguments = ctx.target.whole_args if trial else list(map(as_text, as_list(answers.system.get("argv"))))
    search = NodeSearch(
        answers,
        HidingFlags(arguments, ctx.target.folder if ours else None),
        trial.packs if trial else [],
        _log_text(ctx) if ours and reply.unknown and not trial else "",
        Path(s.install.base) if s.install else None,
        Path(s.python.site_packages) if s.python else None,
        packs_left_out=trial is not None and not s.start_asked,
        held_back=workflow.held_back,
    )
    workflow.missing_nodes, workflow.packs_left_out = search.missing(reply.unknown), search.any_untried
    workflow.invalid, workflow.unseen_files = reply.invalid, reply.unseen_files
    workflow.needs = needs(flat, [node.name for node in s.cuda_nodes or ()] if ours else ())
    read_models(workflow, request.file, flat, answers, ctx.target.root, s.paths if ours else None)


def _judge_trial(ctx: ProbeContext, request: WorkflowRequest, workflow: Workflow, trial: Trial) -> None:
    workflow.held_back = trial.held_back
    if isinstance(request.from_trial, WorkflowReply):
        _judge(ctx, request, workflow, request.from_trial, trial)
    elif (stop := trial.stop) and stop.pack not in trial.held_back:
        workflow.does_not_start, workflow.unasked = True, [*filter(None, [stop.pack]), *stop.lines]
    else:
        workflow.unasked = [str(request.from_trial or trial.obstacle or "")]


def _examine(ctx: ProbeContext, request: WorkflowRequest) -> Workflow:
    """Find a server and ask it. Raises InputError if there is none, or if the named one does not answer."""
    workflow = Workflow(str(request.path))
    if not (request.server or ctx.target.root):
        raise InputError(
            _("No ComfyUI was found. Name its folder with --comfyui, or its address with --server.")
        )
    try:
        if server := request.server or find_server(ctx.target):
            _judge(ctx, request, workflow, ask_about(request.file, server, ctx.runner.timeout), None)
        elif not ctx.thorough:
            workflow.unasked = [_("It is not running, and --quick starts nothing.")]
        elif not ctx.target.python:
            workflow.unasked = [_("ComfyUI's Python was not found or does not start. Name it with --python.")]
        else:
            _judge_trial(
                ctx, request, workflow, ctx.s.trial or Trial(obstacle=_("The trial start was not made."))
            )
    except ServerError as error:
        if request.server:
            raise InputError(str(error)) from error
        workflow.unasked = [str(error)]
    if workflow.this_install:
        identify_models(ctx, workflow)
    return workflow


def probe(ctx: ProbeContext) -> None:
    if ctx.workflow:
        ctx.s.workflow = _examine(ctx, ctx.workflow)
