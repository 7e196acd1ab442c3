"""Pinokio. Each app is a folder under api, whose start.js names a folder, a venv and a command."""

from __future__ import annotations

import os
import re
import sys
from pathlib import Path

from ....evidence.install import Unread
from ...system import windows
from ...system.command_line import split_windows
from .settings import ManagedInstall, home, path_in, read_json, settings_text, variables

_STRING = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`"""
_CHOICE = r"\{\{([^?{}]*)\?\s*'([^']*)'\s*:\s*'([^']*)'\s*\}\}"
# No variable, template or second command.
_PLAIN_START = r"python3? (?:-\w )*main\.py((?: [^{}$%&|;<>^`'#]*)?)"


def listed() -> list[ManagedInstall]:
    chosen = path_in(read_json(home() / ".pinokio/config.json"), "home")
    return at(chosen or Path(os.environ.get("PINOKIO_HOME") or home() / "pinokio"))


def at(folder: Path) -> list[ManagedInstall]:
    """List the installs in Pinokio's home folder, or in the folder of one of its apps."""
    try:
        scripts = [folder / "start.js", *sorted((folder / "api").glob("*/start.js"))]
    except OSError:
        return []
    return [app for script in scripts if (app := _install(script))]


def _install(script: Path) -> ManagedInstall | None:
    text = re.sub(rf"({_STRING})|//.*|/\*[\s\S]*?\*/", r"\1", settings_text(script))
    commands = [string[1:-1] for string in re.findall(_STRING, text) if "main.py" in string]
    if not (commands and "shell.run" in text):
        return None

    def named(key: str) -> str:
        found = re.search(rf"""\b{key}["']?\s*:\s*({_STRING})""", text)
        return found[1][1:-1] if found else ""

    root = script.parent / named("path")
    app = ManagedInstall("pinokio", root, script, python=root / named("venv") if named("venv") else None)
    if block := re.search(r"""\benv["']?\s*:\s*\{([^{}]*)\}""", text):
        pairs = re.findall(rf"""(\w+)["']?\s*:\s*({_STRING})""", block[1])
        app.env = variables({name: value[1:-1].replace("\\\\", "\\") for name, value in pairs})
    joined = re.search(rf"\+\s*(?:{_STRING})|(?:{_STRING})\s*\+", text)
    lines = {re.sub(r"\\(.)", r"\1", re.sub(_CHOICE, _chosen, command)).strip() for command in commands}
    if len(lines) == 1 and not joined and (start := re.fullmatch(_PLAIN_START, lines.pop())):
        app.args = split_windows(start[1])
    else:
        app.unread = Unread(str(script), "choice")
    return app


def _chosen(choice: re.Match[str]) -> str:
    """Decide a template that asks for the system and the GPU. Any other stays as it is."""
    facts = {"platform": sys.platform, "gpu": _gpu()}
    tests = [re.fullmatch(r"\s*(\w+)\s*===?\s*'(\w+)'\s*", test) for test in choice[1].split("&&")]
    if not all(tests):
        return choice[0]
    known = [facts[test[1]] == test[2] for test in tests if test and facts.get(test[1])]
    if not all(known):
        return choice[3]
    return choice[2] if len(known) == len(tests) else choice[0]


def _gpu() -> str | None:
    """Name the card's maker as Pinokio does, which prefers NVIDIA to AMD. Known only on Windows."""
    ids = " ".join(windows.display_adapter_ids()).lower()
    return next((name for name, id in {"nvidia": "ven_10de", "amd": "ven_1002"}.items() if id in ids), None)
