"""`comfy-checks changes`."""

from __future__ import annotations

import argparse

from ...advice import shell
from ...api import Report, diagnose
from ...core.errors import InputError
from ...core.files import reader_path
from ...core.i18n import _, current_language
from ...core.records import build
from ...diagnosis import suspects
from ...diagnosis.compare import compare
from ...evidence import store
from ...evidence.redact import snapshot_data
from ...evidence.snapshot import Snapshot
from ...probes.packs.history import read_history
from ...topics.after_update.rollback import same_install
from ..output import terminal
from ..output.outcome import show_steps
from ..output.subject import install_rows
from .options import add_options, chosen_options
from .result import Result, print_json
from .target import named


def configure(parser: argparse.ArgumentParser) -> None:
    add_options(parser.add_argument, "comfyui", "python", "args", "log", "snapshot", "timeout")
    parser.add_argument("--since", metavar="SNAPSHOT", help=_("compare with a snapshot from when it worked"))


def run(options: argparse.Namespace) -> Result:
    old = None if options.since is None else store.load(reader_path(options.since))
    today = diagnose(**chosen_options(options), quick=True, lang=current_language())
    s, next_steps = today._snapshot, []
    if s.install is None:
        raise InputError(_("No ComfyUI was found. Name its folder with --comfyui."))
    if old:
        # The saved one has no secrets in its flags, so this one must not have them either.
        changes, unknown = compare(old, build(Snapshot, snapshot_data(s)))
        findings = suspects.between_snapshots(changes, unknown, s, today.findings)
        if any(change.kind == "packages" for change in changes) and same_install(old, s):
            back = shell.again(s, "fix", "rollback", f"--to={reader_path(options.since).absolute()}")
            next_steps = [_("To see how the packages can be put back:"), back]
    elif "snapshot" in named(options):
        findings = [suspects.no_record(_("A snapshot holds no dates. Name an earlier one with --since."))]
    else:
        findings = suspects.by_date(read_history(s), s, today.findings)
    if options.json:
        print_json(Report(tuple(findings), s, current_language()).to_dict())
        return Result(0)
    console = terminal.open_console()
    terminal.show_rows(console, install_rows(s))
    for finding in findings:
        terminal.show_finding(console, finding)
    if any(finding.status == "warn" for finding in findings):
        next_steps += [_("The doctor gives the steps:"), shell.doctor(s)]
    if next_steps:
        console.print()
    show_steps(next_steps)
    return Result(0)
