"""Which install a command is for."""

from __future__ import annotations

import argparse
import os

from ...core.errors import InputError
from ...core.i18n import _
from ...probes.install import Target, locate
from .options import chosen_options


def named(options: argparse.Namespace) -> dict[str, str]:
    """The options that name an install or a snapshot, or else the variables that stand in for them."""
    names = ("comfyui", "python", "snapshot")
    given = {name: value for name, value in chosen_options(options).items() if name in names and value}
    return given or {
        name: value for name in names if (value := os.environ.get(f"COMFY_CHECKS_{name.upper()}"))
    }


def find_install(where: dict[str, str], args: str | None = None) -> Target:
    target = locate(where.get("comfyui"), where.get("python"), args)
    if target.install is None:
        raise InputError(_("No ComfyUI was found. Name its folder with --comfyui."))
    return target


def install_to_change(where: dict[str, str], args: str | None = None) -> Target:
    """An install that is written to must not be a guess."""
    if "snapshot" in where:
        raise InputError(_("A snapshot cannot be changed. Name ComfyUI's folder with --comfyui."))
    target = find_install(where, args)
    if target.install and target.install.other_installs:
        found = ", ".join([target.install.root, *target.install.other_installs])
        raise InputError(_("There are several installs. Name one with --comfyui: {found}", found=found))
    return target
