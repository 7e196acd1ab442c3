"""The options that several commands share, and `pytest checks` with them."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import Any

from ...core.i18n import N_, _


def file_name(text: str) -> str:
    """Refuse an empty name, as from a variable that is not set. It would count as no option at all."""
    if not text:
        raise argparse.ArgumentTypeError(_("it needs a file's name"))
    return text


_OPTIONS: dict[str, dict[str, Any]] = {
    "comfyui": {"metavar": "FOLDER", "help": N_("ComfyUI's folder, or the portable folder around it")},
    "python": {"metavar": "FILE", "help": N_("the Python that runs ComfyUI, if it is not found")},
    "args": {"metavar": '"FLAGS"', "help": N_("launch flags to judge in place of the launcher's")},
    "log": {
        "metavar": "FILE",
        "type": file_name,
        "help": N_("a ComfyUI log to read in place of the install's latest"),
    },
    "workflow": {
        "metavar": "FILE",
        "type": file_name,
        "help": N_("also examine a workflow; ComfyUI is started for a trial unless it runs"),
    },
    "server": {
        "metavar": "URL",
        "help": N_("the ComfyUI to ask about the workflow, such as http://127.0.0.1:8188"),
    },
    "quick": {
        "action": "store_true",
        "help": N_("read files only; start neither ComfyUI, torch nor a compiler"),
    },
    "live": {"action": "store_true", "help": N_("also run small jobs on the GPU")},
    "start": {
        "action": "store_true",
        "help": N_("load your node packs in the trial start; this runs their code"),
    },
    "snapshot": {
        "metavar": "FILE",
        "type": file_name,
        "help": N_("diagnose a saved snapshot in place of this machine"),
    },
    "timeout": {"metavar": "SECONDS", "type": float, "help": N_("how long one probe may take")},
}


def add_options(add: Callable[..., object], *names: str) -> None:
    """Declare the named options, or all of them, with argparse's or pytest's function."""
    for name in names or _OPTIONS:
        add(f"--{name}", dest=f"comfy_{name}", **{**_OPTIONS[name], "help": _(_OPTIONS[name]["help"])})


def add_menu(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--ask", dest="menu", action="store_true", help=_("afterwards, offer the next steps by number")
    )


def chosen_options(namespace: object) -> dict[str, Any]:
    """The options that were given, as arguments for the service."""
    values = {name: getattr(namespace, f"comfy_{name}", None) for name in _OPTIONS}
    return {name: value for name, value in values.items() if value is not None and value is not False}
