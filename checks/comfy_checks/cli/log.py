"""`comfy-checks log`."""

from __future__ import annotations

import argparse
import os
import sys

from ..core.errors import InputError
from ..core.files import reader_path
from ..core.i18n import _
from ..core.status import ALARMS
from ..diagnosis.log_reading import describe_banner, log_findings, read_log
from ..logs.findings import MESSAGES
from .options import add_menu
from .result import Result, judged, print_json


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", help=_("a saved log or Error Report, or - for standard input")
    )
    add_menu(parser)


def run(options: argparse.Namespace) -> Result:
    if options.file != "-":
        digest = read_log(reader_path(options.file))
    elif sys.stdin is None:
        raise InputError(_("There is no standard input to read."))
    else:
        if sys.stdin.isatty():
            keys = "Ctrl+Z, Enter" if os.name == "nt" else "Ctrl+D"
            print(_("Paste the log, then press {keys} on a new line.", keys=keys), file=sys.stderr)
        digest = read_log(sys.stdin.buffer)
    findings = log_findings(digest)

    if options.json:
        listed = [finding.to_dict() for finding in findings]
        print_json({"banner": digest.banner, "starts": digest.starts, "findings": listed})
    else:
        from ..output import terminal

        console = terminal.open_console()
        # rich would otherwise ask the system for the size again at every line.
        console.size = console.size
        for finding in findings:
            terminal.show_finding(console, finding)
        if findings[-1].status not in ALARMS:
            console.print()
        terminal.show_rows(console, describe_banner(digest))
        if digest.starts > 1 and digest.hits:
            terminal.line(console, _(MESSAGES["starts"], count=digest.starts))
    return judged(findings)
