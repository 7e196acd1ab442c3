"""Stability Matrix. Its library folder holds settings.json and, under Packages, each install."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from ....core.json_values import as_dict, as_text, dicts
from ....evidence.install import Unread
from ...system.command_line import windows_argv
from .settings import ManagedInstall, path_in, read_json, variables


def listed(settings: Path) -> list[ManagedInstall]:
    library = path_in(read_json(settings / "StabilityMatrix/library.json"), "LibraryPath")
    return at(library) if library else []


def at(folder: Path) -> list[ManagedInstall]:
    """List the installs in a library folder. In portable mode, that is the folder Data beside the program."""
    library = folder / "Data" if os.path.isdir(folder / "Data/Packages") else folder  # noqa: PTH112
    if not os.path.isdir(library / "Packages"):  # noqa: PTH112
        return []
    source = library / "settings.json"
    settings = as_dict(read_json(source))
    found = []
    for package in dicts(settings.get("InstalledPackages")):
        name, inside = as_text(package.get("PackageName")), path_in(package, "LibraryPath")
        if not (name.startswith("ComfyUI") and inside):
            continue
        root = library / str(inside).replace("\\", "/")
        app = ManagedInstall("stability-matrix", root, source, python=root / "venv", env=_variables(settings))
        options = package.get("LaunchArgs")
        # The app chooses the flags at the first start, and starts its ZLUDA package through another program.
        if (
            name == "ComfyUI"
            and isinstance(options, list)
            and package.get("LaunchCommand") in (None, "main.py")
        ):
            app.args = windows_argv(" ".join(map(_option, dicts(options))))
        else:
            app.unread = Unread(str(source), "choice")
        found.append(app)
    return found


def _option(option: dict[str, Any]) -> str:
    """Write a saved option as command-line text. The one without a name is what the reader typed."""
    name, value = as_text(option.get("Name")), option.get("OptionValue")
    if value is None or isinstance(value, bool):
        return name if value else ""
    text = str(value)
    if not name or not text.strip():
        return text
    return f'{name} "{text}"' if " " in text and not text.startswith('"') else f"{name} {text}"


def _variables(settings: dict[str, Any]) -> dict[str, str]:
    pairs = dicts(settings.get("UserEnvironmentVariablesList"))
    enabled = {as_text(pair.get("Key")): pair.get("Value") for pair in pairs if pair.get("IsEnabled", True)}
    env = variables(enabled if pairs else settings.get("EnvironmentVariables"))
    if "PATH" in env:
        env["PATH"] += os.pathsep + os.environ.get("PATH", "")
    return env
