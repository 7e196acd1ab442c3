"""`comfy-checks workflow`."""

from __future__ import annotations

import argparse
import contextlib
import sys

from ...api import diagnose
from ...core.errors import InputError
from ...core.files import reader_path
from ...core.i18n import _, current_language
from ...probes.engine.workflow_request import WorkflowRequest
from ...probes.install import locate
from ...workflows.near_misses import not_a_workflow
from ..output import terminal
from ..output.progress import shown
from ..output.subject import subject_rows
from .options import add_menu, add_options, chosen_options
from .questions import drop_early_keys, yes_or_no
from .result import Result, judged, print_json
from .target import named


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", help=_("a workflow as JSON, or a picture, video or sound that holds one")
    )
    add_options(parser.add_argument, "server", "comfyui", "python", "args", "start", "timeout")
    add_menu(parser)


def _agrees_to_packs(options: argparse.Namespace) -> bool:
    """Ask a reader at a terminal whether to load the node packs, if ComfyUI has to be started."""
    at_terminal = sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()
    if not at_terminal or options.json or options.comfy_server is not None:
        return False
    where = named(options)
    target = locate(where.get("comfyui"), where.get("python"), options.comfy_args)
    if "snapshot" in where or target.running or not (target.root and target.python):
        return False
    # A file that cannot be used is refused before the question.
    WorkflowRequest.read(reader_path(options.file), None, target)
    drop_early_keys()
    with contextlib.suppress(EOFError):
        return yes_or_no(
            _(
                "ComfyUI is not running, so it is started for a trial. Load your node packs too? "
                "That runs their code, as your own start does. Without them, their nodes cannot be judged."
            )
        )
    return False


def run(options: argparse.Namespace) -> Result:
    if not options.file:
        raise InputError(not_a_workflow('""'))
    options.comfy_start = options.comfy_start or _agrees_to_packs(options)
    with shown(quiet=options.json) as progress:
        report = diagnose(
            **chosen_options(options),
            workflow=options.file,
            only="workflows",
            lang=current_language(),
            progress=progress,
        )
    if options.json:
        print_json(report.to_dict())
    else:
        console = terminal.open_console()
        terminal.show_rows(console, subject_rows(report._snapshot))
        terminal.show_findings(console, report.findings, everything=True)
    return judged(report.findings, report._snapshot)
