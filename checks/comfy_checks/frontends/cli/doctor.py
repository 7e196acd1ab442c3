"""`comfy-checks doctor`."""

from __future__ import annotations

import argparse

from ...core.errors import InputError
from ...core.i18n import _, current_language
from ...service.doctor import Report, diagnose
from ...service.follow_up import command_to_try_packs
from ..output import terminal
from ..output.progress import shown
from .options import add_menu, add_options, chosen_options, file_name
from .result import Result, judged, print_json


def configure(parser: argparse.ArgumentParser) -> None:
    add_options(parser.add_argument)
    parser.add_argument(
        "--only", action="append", default=[], metavar="NAME", help=_("one article or check; may be repeated")
    )
    parser.add_argument(
        "--save", metavar="FILE", type=file_name, help=_("also save the evidence as a snapshot")
    )
    parser.add_argument(
        "--verbose", action="store_true", help=_("also show each check that passed or was skipped")
    )
    add_menu(parser)


def _show(options: argparse.Namespace, report: Report) -> None:
    console = terminal.open_console()
    terminal.show_rows(console, report.rows)
    terminal.show_findings(console, report.findings, everything=options.verbose or bool(options.only))
    if options.save:
        terminal.line(console, _("The snapshot is saved as {path}.", path=options.save))
    command = command_to_try_packs(report, options.only)
    if command and options.in_menu:
        terminal.line(console, _("Your node packs were not loaded."))
    elif command:
        terminal.line(console, _("Your node packs were not loaded. To try them too, which runs their code:"))
        terminal.command_line(console, command)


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
    return judged(report.findings, report)
