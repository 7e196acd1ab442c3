"""`comfy-checks changes`."""

from __future__ import annotations

import argparse

from ...core.i18n import _
from ...service.changes import changes
from ..output import terminal
from ..output.outcome import show_steps
from .options import add_options, chosen_options, file_name
from .result import Result, print_json


def configure(parser: argparse.ArgumentParser) -> None:
    add_options(parser.add_argument, "comfyui", "python", "args", "log", "snapshot", "timeout")
    parser.add_argument(
        "--since", metavar="SNAPSHOT", type=file_name, help=_("compare with a snapshot from when it worked")
    )


def run(options: argparse.Namespace) -> Result:
    report, rows, next_steps = changes(options.since, **chosen_options(options))
    if options.json:
        print_json(report.to_dict())
        return Result(0)
    console = terminal.open_console()
    terminal.show_rows(console, rows)
    for finding in report.findings:
        terminal.show_finding(console, finding)
    if next_steps:
        console.print()
    show_steps(next_steps)
    return Result(0)
