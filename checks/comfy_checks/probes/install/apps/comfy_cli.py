"""The workspaces that comfy-cli lists in its config.ini."""

from __future__ import annotations

import configparser
from pathlib import Path

from ...system.command_line import split_windows
from .settings import ManagedInstall, path_in, settings_text


def listed(settings: Path) -> list[ManagedInstall]:
    source = settings / "comfy-cli/config.ini"
    config = configparser.ConfigParser(interpolation=None)
    try:
        config.read_string(settings_text(source))
    except configparser.Error:
        return []
    values = dict(config.defaults())
    extras = split_windows(values.get("default_launch_extras", ""))
    chosen = [("default_workspace", extras), ("recent_workspace", [])]
    return [
        ManagedInstall("comfy-cli", folder, source, args)
        for key, args in chosen
        if (folder := path_in(values, key))
    ]
