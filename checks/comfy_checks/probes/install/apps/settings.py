"""Where apps keep their settings, and what is read from them."""

from __future__ import annotations

import json
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ....core.json_values import as_dict, as_text
from ....core.text import read_text
from ....evidence.install import Kind, Unread


@dataclass
class ManagedInstall:
    """An install that an app starts. `source` is the file that holds its flags."""

    kind: Kind
    folder: Path
    source: Path
    args: list[str] = field(default_factory=list)
    # The flags by which the app names its own folders, whatever the reader's flags are.
    folder_args: list[str] = field(default_factory=list)
    # Those that it puts after the reader's flags, so that they win.
    last_args: list[str] = field(default_factory=list)
    # The legacy Desktop app keeps ComfyUI's code in its program folder, and the reader's files in a base
    # folder. An install that was migrated from it keeps that base folder.
    base: Path | None = None
    logs: Path | None = None
    python: Path | None = None
    # The variables that the app sets, and the list of model folders that it names at each start.
    env: dict[str, str] = field(default_factory=dict)
    model_paths: Path | None = None
    # The folder that the app starts ComfyUI in, if not ComfyUI's own.
    started_in: Path | None = None
    unread: Unread | None = None


def home() -> Path:
    return Path(os.path.expanduser("~"))  # noqa: PTH111


def local_data() -> Path:
    return Path(os.environ.get("LOCALAPPDATA") or home() / "AppData/Local")


def settings_folders() -> list[Path]:
    if os.environ.get("APPDATA"):
        return [Path(os.environ["APPDATA"])]
    if sys.platform == "darwin":
        return [home() / "Library/Application Support", home() / ".config"]
    usual = {"XDG_CONFIG_HOME": ".config", "XDG_DATA_HOME": ".local/share"}
    return [Path(os.environ.get(name) or home() / folder) for name, folder in usual.items()]


def settings_text(path: Path) -> str:
    return (read_text(path) or "") if os.path.isfile(path) else ""  # noqa: PTH113


def read_json(path: Path) -> Any:
    """Read a file of settings. None if it is missing or damaged."""
    try:
        return json.loads(settings_text(path))
    except (ValueError, RecursionError):
        return None


def path_in(record: object, key: str) -> Path | None:
    text = as_text(as_dict(record).get(key))
    return Path(text) if text and "\0" not in text else None


def variables(pairs: object) -> dict[str, str]:
    """Take environment variables from an app's settings, without those that no program could be given."""
    return {
        name.strip().upper() if os.name == "nt" else name.strip(): value
        for name, value in as_dict(pairs).items()
        if isinstance(value, str) and name.strip() and "=" not in name and "\0" not in name + value
    }
