"""`comfy-checks report`."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from ...core.files import reader_path, write_new
from ...core.i18n import _, current_language
from ...service.bug_report import bug_report
from ...service.doctor import Report, diagnose
from ..output import terminal
from ..output.progress import shown
from .options import add_options, chosen_options, file_name
from .result import Result, judged


def configure(parser: argparse.ArgumentParser) -> None:
    add_options(parser.add_argument)
    parser.add_argument("--output", metavar="FILE", type=file_name, help=_("write the report to a file"))


def write(examined: Report, path: Path | None, *, as_json: bool = False) -> Result:
    """Write the bug report of an examination to a new file, or print it."""
    report, data = bug_report(examined)
    text = json.dumps(data, indent=2) + "\n" if as_json else data["markdown"]
    if path:
        path = write_new(path, text)
        terminal.line(terminal.open_console(stderr=True), _("The report is saved as {path}.", path=path))
    else:
        print(text, end="")
    return judged(report.findings)


def run(options: argparse.Namespace) -> Result:
    path = reader_path(options.output) if options.output else None
    with shown(quiet=options.json) as progress:
        examined = diagnose(**chosen_options(options), lang=current_language(), progress=progress)
    return write(examined, path, as_json=options.json)
