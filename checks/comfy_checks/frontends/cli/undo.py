"""`comfy-checks undo`."""

from __future__ import annotations

import argparse

from ...core.i18n import _
from ...service.repairs import undo_repair
from ..output.outcome import show_outcome
from .options import add_options
from .result import Result


def configure(parser: argparse.ArgumentParser) -> None:
    add_options(parser.add_argument, "comfyui", "python")
    parser.add_argument(
        "--forget", action="store_true", help=_("change nothing, and take the last repair off the list")
    )


def run(options: argparse.Namespace) -> Result:
    outcome = undo_repair(options.comfy_comfyui, options.comfy_python, forget=options.forget)
    show_outcome(outcome, as_json=options.json)
    return Result(int(outcome.failed), outcome=outcome.kind)
