"""`comfy-checks workflow`."""

from __future__ import annotations

import argparse

from ..api import diagnose
from ..core.errors import InputError
from ..core.i18n import _, current_language
from ..output import terminal
from ..output.progress import shown
from ..output.subject import subject_rows
from .options import add_menu, add_options, chosen_options
from .result import Result, judged, print_json


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=_("a workflow as JSON, or a PNG or WebP that holds one"))
    add_options(parser.add_argument, "server", "comfyui", "python", "args", "timeout")
    add_menu(parser)


def run(options: argparse.Namespace) -> Result:
    if not options.file:
        raise InputError(_("{path} is not a workflow. Give a JSON, PNG or WebP file.", path='""'))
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
