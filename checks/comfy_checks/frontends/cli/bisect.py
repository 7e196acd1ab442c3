"""`comfy-checks bisect`."""

from __future__ import annotations

import argparse
import math
from typing import Any

from ...api import DEFAULT_TIMEOUT
from ...core.errors import InputError
from ...core.files import reader_path
from ...core.i18n import _
from ...diagnosis.bisect import Bisector
from ...diagnosis.bisect_findings import bisect_findings
from ...probes.collect import collect
from ...probes.engine.runner import open_runner
from ...probes.engine.workflow_request import WorkflowRequest
from ...probes.install import Target
from ...probes.server.client import Server
from ..output import terminal
from ..output.subject import subject_json, subject_rows
from .options import add_options
from .questions import yes_or_no
from .result import Result, judged, print_json
from .target import find_install, named

# How long a workflow may print nothing. Loading a large model from a slow disk is silent.
_PATIENCE = 900.0


def configure(parser: argparse.ArgumentParser) -> None:
    add_options(parser.add_argument, "comfyui", "python", "args", "timeout")
    fault = parser.add_mutually_exclusive_group()
    fault.add_argument(
        "--workflow",
        metavar="FILE",
        help=_("a workflow that fails, as API JSON or a picture, video or sound"),
    )
    fault.add_argument(
        "--ask", action="store_true", help=_("look at each start yourself, and say if the fault shows")
    )


def _say(text: str) -> None:
    terminal.line(terminal.open_console(stderr=True), text.lstrip(), indent=len(text) - len(text.lstrip()))


def _ask(server: Server, printed: str) -> bool:
    _say(
        "    "
        + _(
            "Open {url} in your browser and try it. Its console text is in {path}",
            url=server.url,
            path=printed,
        )
    )
    try:
        return yes_or_no(_("Does the fault show?"))
    except EOFError:
        raise InputError(_("--ask needs an answer for each start, and the input has ended.")) from None


def _prompt(name: str, target: Target) -> dict[str, Any]:
    path = reader_path(name)
    prompt = WorkflowRequest.read(path, None, target).file.prompt
    if prompt is None:
        raise InputError(
            _(
                "{path} is not in the form that the server runs. Save it with Export (API), or give a picture that it made.",
                path=path,
            )
        )
    return prompt


def run(options: argparse.Namespace) -> Result:
    timeout, where = options.comfy_timeout, named(options)
    if timeout is not None and not 0 < timeout < math.inf:
        raise InputError(_("--timeout needs a number of seconds above 0."))
    if "snapshot" in where:
        raise InputError(_("A snapshot cannot be started. Name ComfyUI's folder with --comfyui."))
    target = find_install(where, options.comfy_args)
    prompt = None if options.workflow is None else _prompt(options.workflow, target)
    s = collect(target, "quick", max(timeout or 0, DEFAULT_TIMEOUT), lambda text: None, ["paths"])
    if s.python is None:
        raise InputError(_("ComfyUI's Python was not found or does not start. Name it with --python."))
    if not options.json:
        terminal.show_rows(terminal.open_console(stderr=True), subject_rows(s))
    _say(_("ComfyUI is now started several times. This runs the code of your node packs."))
    if target.running:
        _say(_("Your ComfyUI is running too. Close it first if the GPU has no memory for both."))
    with open_runner(target.env, timeout or DEFAULT_TIMEOUT) as runner:
        bisection = Bisector(
            s, target, runner, _say, prompt, timeout or _PATIENCE, _ask if options.ask else None
        ).run()
    findings = bisect_findings(s, bisection)
    if options.json:
        listed = [finding.to_dict() for finding in findings]
        print_json({**subject_json(s), "starts": bisection.starts, "findings": listed})
    else:
        console = terminal.open_console()
        console.print()
        for finding in findings:
            terminal.show_finding(console, finding)
    return judged(findings)
