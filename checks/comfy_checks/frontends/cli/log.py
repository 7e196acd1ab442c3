"""`comfy-checks log`."""

from __future__ import annotations

import argparse
import os
import sys
from dataclasses import replace

from ...core.errors import InputError
from ...core.files import reader_path
from ...core.findings import Finding
from ...core.i18n import _
from ...core.quoting import quote
from ...core.status import ALARMS
from ...core.steps import Command
from ...diagnosis.log_reading import describe_banner, log_findings, read_log
from ...evidence.redact import hide_log_secrets
from ...logs.findings import MESSAGES
from ...probes.machine.host import current_shell
from ..output import program
from .options import add_menu
from .result import Result, judged, print_json


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", help=_("a saved log or Error Report, or - for standard input")
    )
    add_menu(parser)


def _runnable(finding: Finding) -> Finding:
    """The same finding, with commands that start this program as the reader has it."""
    steps = (
        replace(step, command=Command(program.runnable(step.command)).running(*step.command.own_words))
        if step.command
        else step
        for step in finding.steps
    )
    return replace(finding, steps=tuple(steps))


def run(options: argparse.Namespace) -> Result:
    log_option = ""
    if options.file != "-":
        path = reader_path(options.file)
        digest = read_log(path)
        # A pipe cannot be read a second time.
        if path.is_file():
            log_option = quote(f"--log={path.resolve()}", current_shell())
    elif sys.stdin is None:
        raise InputError(_("There is no standard input to read."))
    else:
        if sys.stdin.isatty():
            keys = "Ctrl+Z, Enter" if os.name == "nt" else "Ctrl+D"
            print(_("Paste the log, then press {keys} on a new line.", keys=keys), file=sys.stderr)
        digest = read_log(sys.stdin.buffer)
    hide_log_secrets(digest)
    findings = log_findings(digest, log_option)

    if options.json:
        listed = [_runnable(finding).to_dict() for finding in findings]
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
