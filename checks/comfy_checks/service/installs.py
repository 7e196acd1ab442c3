"""Which install a command is for."""

from __future__ import annotations

import os
from typing import NamedTuple

from ..core.errors import InputError
from ..core.i18n import _
from ..probes.install import PathLike, Target, locate


class Where(NamedTuple):
    """The install or the snapshot that the caller named."""

    comfyui: str | None
    python: str | None
    snapshot: str | None


def named(comfyui: PathLike | None, python: PathLike | None, snapshot: PathLike | None = None) -> Where:
    """Give these three, or if all are empty, the environment variables that stand in for them."""
    given = [os.fspath(path) if path else None for path in (comfyui, python, snapshot)]
    variables = [os.environ.get(f"COMFY_CHECKS_{name.upper()}") or None for name in Where._fields]
    return Where(*(given if any(given) else variables))


def find_install(where: Where, args: str | None = None) -> Target:
    target = locate(where.comfyui, where.python, args)
    if target.install is None:
        raise InputError(_("No ComfyUI was found. Name its folder with --comfyui."))
    return target


def install_to_change(where: Where, args: str | None = None) -> Target:
    """Find the install to write to. One of several is never guessed."""
    if where.snapshot:
        raise InputError(_("A snapshot cannot be changed. Name ComfyUI's folder with --comfyui."))
    target = find_install(where, args)
    if target.install and target.install.other_installs:
        found = ", ".join([target.install.root, *target.install.other_installs])
        raise InputError(_("There are several installs. Name one with --comfyui: {found}", found=found))
    return target
