"""`comfy-checks log`."""

from __future__ import annotations

import argparse
import os
import sys

from ...core.errors import InputError
from ...core.i18n import _
from ...core.status import ALARMS
from ...service.log import diagnose_log
from ..output import terminal
from .options import add_menu
from .result import Result, judged, print_json


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", help=_("a saved log or Error Report, or - for standard input")
    )
    add_menu(parser)


def run(options: argparse.Namespace) -> Result:
    if options.file != "-":
        log = diagnose_log(options.file)
    elif sys.stdin is None:
        raise InputError(_("There is no standard input to read."))
    else:
        if sys.stdin.isatty():
            keys = "Ctrl+Z, Enter" if os.name == "nt" else "Ctrl+D"
            print(_("Paste the log, then press {keys} on a new line.", keys=keys), file=sys.stderr)
        log = diagnose_log(sys.stdin.buffer)
    findings = log.findings
    if options.json:
        listed = [finding.to_dict() for finding in findings]
        print_json({"banner": log.banner, "starts": log.starts, "findings": listed})
    else:
        console = terminal.open_console()
        for finding in findings:
            terminal.show_finding(console, finding)
        if findings[-1].status not in ALARMS:
            console.print()
        terminal.show_rows(console, log.rows)
        if log.note:
            terminal.line(console, log.note)
    return judged(findings)
