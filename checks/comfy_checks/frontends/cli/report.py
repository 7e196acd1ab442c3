"""`comfy-checks report`."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from ...api import diagnose, judge
from ...core.files import reader_path, write_new
from ...core.i18n import _, current_language
from ...core.records import build
from ...evidence.anonymise import anonymiser
from ...evidence.redact import map_strings, snapshot_data
from ...evidence.snapshot import Snapshot
from ..output import terminal
from ..output.markdown import report_markdown
from ..output.progress import shown
from .options import add_options, chosen_options
from .result import Result, judged

# These hold ids and addresses of the handbook, which a user's name must not change.
_PUBLIC_KEYS = ("check", "problem", "status", "article", "skip_reason")


def configure(parser: argparse.ArgumentParser) -> None:
    add_options(parser.add_argument)
    parser.add_argument("--output", metavar="FILE", help=_("write the report to a file"))


def _write(examined: Snapshot, path: Path | None, *, as_json: bool) -> Result:
    # The evidence is cleaned first: once it is inside a sentence or a command, it is harder to recognise.
    snapshot = build(Snapshot, snapshot_data(examined))
    report, clean = judge(snapshot), anonymiser(examined)
    text = report_markdown(report.findings, snapshot, clean)
    if as_json:
        data = report.to_dict()
        data["install"], data["snapshot"] = map_strings([data["install"], data["snapshot"]], clean)
        for finding in data["findings"]:
            finding.update({k: map_strings(v, clean) for k, v in finding.items() if k not in _PUBLIC_KEYS})
        text = json.dumps({"markdown": text, **data}, indent=2) + "\n"
    if path:
        path = write_new(path, text)
        terminal.line(terminal.open_console(stderr=True), _("The report is saved as {path}.", path=path))
    else:
        print(text, end="")
    return judged(report.findings)


def save(examined: Snapshot, path: Path) -> None:
    """Write the report of an examination that has been made already."""
    _write(examined, path, as_json=False)


def run(options: argparse.Namespace) -> Result:
    path = reader_path(options.output) if options.output else None
    with shown(quiet=options.json) as progress:
        examined = diagnose(**chosen_options(options), lang=current_language(), progress=progress)._snapshot
    return _write(examined, path, as_json=options.json)
