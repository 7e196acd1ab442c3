"""`comfy-checks flags`."""

from __future__ import annotations

import argparse

from ...core.i18n import _
from ...service.flags import judge_flags
from ..output import terminal
from .options import add_options, chosen_options
from .result import Result, print_json


def configure(parser: argparse.ArgumentParser) -> None:
    add_options(parser.add_argument, "comfyui", "python")
    parser.add_argument("--release", metavar="X.Y.Z", help=_("a documented release, in place of an install"))
    parser.add_argument("flags", nargs="*", metavar="-- FLAGS", help=_("the launch flags, after two hyphens"))


def run(options: argparse.Namespace) -> Result:
    release, accepted, dynamic_vram, findings, rows = judge_flags(
        options.flags if options.flags or options.separated else None,
        **chosen_options(options),
        release=options.release,
    )
    if options.json:
        verdict = {"release": release, "accepted": accepted, "dynamic_vram_requested": dynamic_vram}
        print_json({**verdict, "findings": [finding.to_dict() for finding in findings]})
    else:
        console = terminal.open_console()
        if accepted:
            asked = _("The flags ask for it; the machine decides the rest.")
            rows.append((_("Dynamic VRAM"), asked if dynamic_vram else _("Not asked for.")))
        terminal.show_rows(console, rows)
        for finding in findings:
            terminal.show_finding(console, finding)
    return Result(int(not accepted))
