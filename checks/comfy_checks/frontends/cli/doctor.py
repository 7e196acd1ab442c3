"""`comfy-checks doctor`. The terminal's code is imported late, so that the probes start sooner."""

from __future__ import annotations

import argparse

from ...advice import shell
from ...api import Report, diagnose
from ...core.errors import InputError
from ...core.i18n import _, current_language
from ...evidence.snapshot import Snapshot
from ...topics.trial import PACKS_CHECK
from ..output.progress import shown
from ..output.subject import subject_rows
from .options import add_menu, add_options, chosen_options
from .result import Result, judged, print_json


def configure(parser: argparse.ArgumentParser) -> None:
    add_options(parser.add_argument)
    parser.add_argument(
        "--only", action="append", default=[], metavar="NAME", help=_("one article or check; may be repeated")
    )
    parser.add_argument("--save", metavar="FILE", help=_("also save the evidence as a snapshot"))
    parser.add_argument(
        "--verbose", action="store_true", help=_("also show each check that passed or was skipped")
    )
    add_menu(parser)


def _mention_start(options: argparse.Namespace, s: Snapshot) -> None:
    from ..output import terminal

    if options.comfy_start or options.comfy_snapshot or options.comfy_quick or not (s.install and s.python):
        return
    if (options.only and PACKS_CHECK not in s.wanted) or s.nodes == [] or not (s.trial and s.trial.came_up):
        return
    console = terminal.open_console()
    if options.in_menu:
        terminal.line(console, _("Your node packs were not loaded."))
    else:
        terminal.line(console, _("Your node packs were not loaded. To try them too, which runs their code:"))
        terminal.command_line(
            console, shell.doctor(s, "--start", *([f"--workflow={s.workflow.file}"] if s.workflow else []))
        )


def _show(options: argparse.Namespace, report: Report) -> None:
    from ..output import terminal

    console = terminal.open_console()
    terminal.show_rows(console, subject_rows(report._snapshot))
    terminal.show_findings(console, report.findings, everything=options.verbose or bool(options.only))
    if options.save:
        terminal.line(console, _("The snapshot is saved as {path}.", path=options.save))
    _mention_start(options, report._snapshot)


def run(options: argparse.Namespace) -> Result:
    if options.save and options.comfy_snapshot:
        raise InputError(_("Choose either --save or --snapshot."))
    with shown(quiet=options.json) as progress:
        report = diagnose(
            **chosen_options(options), only=options.only, lang=current_language(), progress=progress
        )
    if options.save:
        options.save = report.save(options.save)
    if options.json:
        print_json(report.to_dict() | ({"saved": str(options.save)} if options.save else {}))
    else:
        _show(options, report)
    return judged(report.findings, report._snapshot)
