"""`comfy-checks report`."""

from __future__ import annotations

import argparse
import json
import re
from pathlib import Path

from ..api import diagnose, judge
from ..core.errors import InputError
from ..core.files import reader_path, write_output
from ..core.i18n import _, current_language
from ..core.records import build
from ..core.text import decode
from ..evidence.anonymise import anonymiser, without_prompts
from ..evidence.redact import map_strings, snapshot_data
from ..evidence.snapshot import Snapshot
from ..output import terminal
from ..output.markdown import MARK, report_markdown
from ..output.progress import shown
from .options import add_options, chosen_options
from .result import Result, judged

# These hold ids and addresses of the handbook, which a user's name must not change.
_PUBLIC_KEYS = ("check", "problem", "status", "article", "skip_reason")


def configure(parser: argparse.ArgumentParser) -> None:
    add_options(parser.add_argument)
    parser.add_argument("--output", metavar="FILE", help=_("write the report to a file"))


def _may_replace(path: Path) -> bool:
    """Only an earlier report is written over. The writer itself names what else is wrong with a path."""
    try:
        if not path.is_file():
            return True
        with path.open("rb") as stream:
            head = decode(stream.read(200))
    except OSError:
        return False
    return not head or bool(re.match(rf'(\{{\s*"markdown": ")?{MARK}', head))


def _refuse_other_file(path: Path) -> None:
    if not _may_replace(path):
        raise InputError(_("{path} exists and is not a report. Choose another name.", path=path))


def _write(examined: Snapshot, path: Path | None, *, as_json: bool) -> Result:
    # The evidence is cleaned first: once it is inside a sentence or a command, it is harder to recognise.
    snapshot = build(Snapshot, snapshot_data(examined))
    for hit in snapshot.log.hits if snapshot.log else []:
        hit.lines, hit.values = map_strings([hit.lines, hit.values], without_prompts)
    report, clean = judge(snapshot), anonymiser(examined)
    text = report_markdown(report.findings, snapshot, clean)
    if as_json:
        data = report.to_dict()
        data["install"] = map_strings(data["install"], clean)
        for finding in data["findings"]:
            finding.update({k: map_strings(v, clean) for k, v in finding.items() if k not in _PUBLIC_KEYS})
        text = json.dumps({"markdown": text, **data}, indent=2) + "\n"
    if path:
        write_output(path, text)
        terminal.line(terminal.open_console(stderr=True), _("The report is saved as {path}.", path=path))
    else:
        print(text, end="")
    return judged(report.findings)


def save(examined: Snapshot, path: Path) -> None:
    """Write the report of an examination that has been made already."""
    _refuse_other_file(path)
    _write(examined, path, as_json=False)


def run(options: argparse.Namespace) -> Result:
    if path := reader_path(options.output) if options.output else None:
        _refuse_other_file(path)
    with shown(quiet=options.json) as progress:
        examined = diagnose(**chosen_options(options), lang=current_language(), progress=progress)._snapshot
    return _write(examined, path, as_json=options.json)
