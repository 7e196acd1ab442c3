"""`comfy-checks undo`."""

from __future__ import annotations

import argparse

from ...core.i18n import _
from ...repairs.undo import undo
from .options import add_options
from .result import Result, concluded
from .target import install_to_change, named


def configure(parser: argparse.ArgumentParser) -> None:
    add_options(parser.add_argument, "comfyui", "python")
    parser.add_argument(
        "--forget", action="store_true", help=_("change nothing, and take the last repair off the list")
    )


def run(options: argparse.Namespace) -> Result:
    return concluded(undo(install_to_change(named(options)), forget=options.forget), as_json=options.json)
