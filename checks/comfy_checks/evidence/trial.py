"""What happened when ComfyUI was started for a trial, or what the running one said of itself."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from .install import Backend
from .log import LogDigest


@dataclass
class PackLoad:
    """One node pack's part in a start. "unfinished" means that its import never returned, or never began."""

    name: str
    state: Literal["loaded", "failed", "unfinished"] = "unfinished"
    seconds: float = 0.0
    # The end of what it printed, if it failed.
    lines: list[str] = field(default_factory=list)
    prestartup_error: str | None = None
    # It ran pip or uv to change packages, which a trial does not allow.
    installs: bool = False
    # The errors that it printed and got past, if it loaded.
    caught: list[str] = field(default_factory=list)
    # Its files that define nodes and did not import, and its nodes that ComfyUI could not describe to the page.
    left_out: list[str] = field(default_factory=list)


@dataclass
class Stop:
    """Where ComfyUI ended or stalled."""

    kind: Literal["exit", "error", "crash", "stall"]
    # The node pack that was loading, or whose code was running.
    pack: str | None = None
    # The exit status, or for a stall the seconds that were waited.
    code: int | None = None
    seconds: float | None = None
    # The innermost call comes last.
    stack: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)


@dataclass
class WorkflowRun:
    """A workflow that was given to a trial's server. "stopped" means that the server ended or stalled."""

    state: Literal["done", "rejected", "error", "stopped"]
    node_type: str | None = None
    # The exception's class, or the type of the validation error.
    error: str | None = None
    lines: list[str] = field(default_factory=list)
    # The node packs whose code is in the traceback, the innermost first.
    packs: list[str] = field(default_factory=list)
    stop: Stop | None = None


@dataclass
class Answering:
    """The answers of this install's running server."""

    port: int
    pid: int
    # Why it gave none, and HTTP's status if it refused.
    error: str | None = None
    status: int | None = None
    args: list[str] | None = None
    devices: list[str] = field(default_factory=list)


@dataclass
class Trial:
    """The result of a trial start. With no `stop`, `obstacle` or `running`, the server came up and answered."""

    seconds: float = 0.0
    packs: list[PackLoad] = field(default_factory=list)
    # False if ComfyUI's loader was not recognised, so that `packs` may lack some.
    packs_watched: bool = False
    stop: Stop | None = None
    # Why no trial could be made: the system's error, or the options that this ComfyUI lacks.
    obstacle: str | None = None
    log: LogDigest | None = None
    backends: dict[str, Backend] = field(default_factory=dict)
    run: WorkflowRun | None = None
    # ComfyUI was running, so it was asked in place of a start.
    running: Answering | None = None
    # Why the server, once up, did not give its page or its list of nodes.
    page_error: list[str] = field(default_factory=list)
    # The packages, as NAME==VERSION, that were there only before the trial, and only after it.
    removed: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)

    @property
    def held_back(self) -> list[str]:
        """The node packs that failed, or ended the start, after the trial had kept them from changing packages."""
        return [
            pack.name
            for pack in self.packs
            if pack.installs
            and (
                pack.state == "failed"
                or pack.prestartup_error
                or pack.caught
                or pack.left_out
                or (self.stop and self.stop.pack == pack.name)
            )
        ]

    @property
    def came_up(self) -> bool:
        return not (self.stop or self.obstacle or self.running)
