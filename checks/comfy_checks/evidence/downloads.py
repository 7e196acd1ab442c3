"""What a download depends on. An address or a token may be secret, so only what was found out about it is kept."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal


@dataclass
class Proxy:
    # The variable that names it, or None for the system's own settings.
    variable: str | None
    serves: Literal["http", "https", "all"]
    # None if the value is no address that a proxy can have.
    scheme: str | None
    # Set only for a proxy on this computer.
    local_port: int | None = None
    listening: bool | None = None


@dataclass
class Network:
    proxies: list[Proxy] = field(default_factory=list)
    # Each mirror variable that is set, and whether it holds a web address.
    mirrors: dict[str, bool] = field(default_factory=dict)
    # Each certificate variable that takes effect, and the path that it names if nothing is there.
    certificates: dict[str, str | None] = field(default_factory=dict)
    token_file: str = ""
    has_token: bool = False


@dataclass
class Disk:
    """A folder that downloads or results are written to."""

    role: Literal["models", "output", "packages", "hub"]
    path: str
    # None if the folder is absent and cannot be made.
    free: int | None = None


@dataclass
class Programs:
    """Where ComfyUI would find each. None of them is started."""

    git: str | None = None
    ffmpeg: str | None = None
