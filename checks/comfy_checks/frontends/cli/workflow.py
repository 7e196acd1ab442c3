"""`comfy-checks workflow`."""

from __future__ import annotations

import argparse

from ...core.i18n import _, current_language
from ...service.doctor import diagnose, needs_trial
from ..output import terminal
from ..output.progress import shown
from .options import add_menu, add_options, chosen_options, file_name
from .questions import agrees, can_ask
from .result import Result, judged, print_json


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        metavar="FILE",
        type=file_name,
        help=_("a workflow as JSON, or a picture, video or sound that holds one"),
    )
    add_options(parser.add_argument, "server", "comfyui", "python", "args", "start", "timeout")
    add_menu(parser)


def _agrees_to_packs(options: argparse.Namespace) -> bool:
    """Ask a reader at a terminal whether to load the node packs, if ComfyUI has to be started."""
    return (
        can_ask(options)
        and options.comfy_server is None
        and needs_trial(options.file, options.comfy_comfyui, options.comfy_python, options.comfy_args)
        and agrees(
            _(
                "ComfyUI is not running, so it is started for a trial. Load your node packs too? "
                "That runs their code, as your own start does. Without them, their nodes cannot be judged."
            )
        )
    )


def run(options: argparse.Namespace) -> Result:
    options.comfy_start = options.comfy_start or _agrees_to_packs(options)
    with shown(quiet=options.json) as progress:
        report = diagnose(
            **chosen_options(options),
            workflow=options.file,
            only="workflows",
            lang=current_language(),
            progress=progress,
        )
    if options.json:
        print_json(report.to_dict())
    else:
        console = terminal.open_console()
        terminal.show_rows(console, report.rows)
        terminal.show_findings(console, report.findings, everything=True)
    return judged(report.findings, report)
