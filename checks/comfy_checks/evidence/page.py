"""What the browser is served: the frontend, the node packs' scripts, and the Manager."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal


@dataclass
class Frontend:
    """The folder that ComfyUI would serve the page from."""

    folder: str
    chosen_by: Literal["package", "--front-end-root", "--front-end-version"] = "package"
    examined: int = 0
    # Files that the page needs and that are absent or cut short, relative to the folder.
    damaged: list[str] = field(default_factory=list)


@dataclass
class PackScripts:
    """The JavaScript that one node pack adds to the page."""

    pack: str
    # The names under which it registers extensions.
    names: list[str] = field(default_factory=list)
    # The frontend's files that it imports, and that this frontend does not have.
    missing: list[str] = field(default_factory=list)


@dataclass
class SettingsFile:
    """One user's comfy.settings.json. None of its text is kept."""

    path: str
    # "encoding" means that it is whole, and was saved in an encoding that ComfyUI does not read.
    state: Literal["sound", "damaged", "encoding", "unknown"]
    # How many settings can be read from it.
    readable: int = 0


@dataclass
class Manager:
    """The settings of the Manager that would load. Nothing else of its config.ini is kept."""

    kind: Literal["built-in", "node-pack", "none"]
    config: str = ""
    # None if the file is there and could not be understood.
    level: str | None = "normal"
    personal_cloud: bool = False
    # Versions that the registry has flagged are allowed, whatever --listen says.
    allows_flagged: bool = False
    # The node pack holds its level at "strong" beside a ComfyUI that cannot protect the file.
    locked: bool = False
    # The program that `git_exe` names exists.
    own_git: bool = False
