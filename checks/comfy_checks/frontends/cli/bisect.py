"""`comfy-checks bisect`."""

from __future__ import annotations

import argparse

from ...core.errors import InputError
from ...core.i18n import _
from ...service.bisect import bisect
from ..output import terminal
from .options import add_options, chosen_options
from .questions import yes_or_no
from .result import Result, judged, print_json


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


def _ask(url: str, printed: str) -> bool:
    _say(
        "    "
        + _("Open {url} in your browser and try it. Its console text is in {path}", url=url, path=printed)
    )
    try:
        return yes_or_no(_("Does the fault show?"))
    except EOFError:
        raise InputError(_("--ask needs an answer for each start, and the input has ended.")) from None


def run(options: argparse.Namespace) -> Result:
    report, starts = bisect(
        **chosen_options(options),
        workflow=options.workflow,
        ask=_ask if options.ask else None,
        on_install=lambda rows: terminal.show_rows(
            terminal.open_console(stderr=True), [] if options.json else rows
        ),
        progress=_say,
    )
    findings = report.findings
    if options.json:
        print_json({**report.to_dict(), "starts": starts})
    else:
        console = terminal.open_console()
        console.print()
        for finding in findings:
            terminal.show_finding(console, finding)
    return judged(findings)
