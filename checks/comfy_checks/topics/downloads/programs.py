"""git and ffmpeg, which are programs and not Python packages."""

from __future__ import annotations

from ...analysis.requirements import applicable
from ...core.i18n import N_, _
from ...core.makers import download
from ...core.skip import NotApplicable, Skip, need
from ...core.text import first_few
from ...evidence import required
from ...evidence.downloads import Programs
from ...evidence.snapshot import Snapshot
from ..registry import Result, check
from ..symptoms import if_logged

# These start the ffmpeg that is on PATH, and bring none.
_CALL_FFMPEG = {"ffmpeg-python", "ffmpy", "openai-whisper", "pydub"}
# Their launchers can add folders to PATH that the doctor does not see.
_OWN_PATH = ("desktop", "aki", "stability-matrix", "pinokio")


def _programs(s: Snapshot) -> Programs:
    required.install(s)
    return need(s.programs, _("PATH was not searched."))


def _path_is_known(s: Snapshot) -> None:
    if required.install(s).kind in _OWN_PATH:
        raise Skip(_("It is not on PATH here, but this install's launcher may bring its own."))


def _install(s: Snapshot, name: str) -> list[str]:
    on_windows = [_("Install {name}, and have its folder on PATH.", name=name), download(name)]
    elsewhere = [_("Install {name} with your system's package manager.", name=name)]
    return [
        *(on_windows if s.windows else elsewhere),
        _("Then close every console, and start ComfyUI again."),
    ]


@check(
    "tools.git",
    N_("The Manager can find git"),
    "tool-missing",
    section="tool-missing",
    needs=("install", "programs"),
    uses=("manager",),
    explains=("git-missing",),
    background=True,
    decided_by=("GIT_PYTHON_GIT_EXECUTABLE",),
    found_by=("PATH",),
)
def git(s: Snapshot) -> Result:
    """Searches the PATH that the launcher gives ComfyUI. The built-in Manager can use pygit2 in its place."""
    if path := _programs(s).git:
        return Result("pass", _("{name} is {path}.", name="git", path=path))
    manager = need(s.manager, _("The Manager's settings were not read."))
    if manager.kind == "none":
        raise NotApplicable(_("No Manager is in use."))
    if manager.kind == "built-in" and s.version_of("pygit2"):
        return Result("pass", _("The built-in Manager uses pygit2 in place of git."))
    if manager.own_git:
        raise Skip(_("git is not on PATH, and the Manager's settings name their own."))
    _path_is_known(s)
    return Result(
        "warn",
        _("{name} was not found.", name="git"),
        impact=_("The Manager cannot load."),
        fix=_install(s, "git"),
        subjects=["git"],
    )


@check(
    "tools.ffmpeg",
    N_("Node packs that call ffmpeg can find it"),
    "tool-missing",
    section="tool-missing",
    needs=("install", "programs"),
    uses=("nodes",),
    background=True,
    explains=("tool-missing",),
    found_by=("PATH",),
)
def ffmpeg(s: Snapshot) -> Result:
    """Looks for node packs that ask for a wrapper of ffmpeg, and for the program that the wrapper starts."""
    if path := _programs(s).ffmpeg:
        return Result("pass", _("{name} is {path}.", name="ffmpeg", path=path))
    callers = {
        pack.name: wanted.name
        for pack in need(s.nodes, _("The node packs were not examined."))
        for wanted in applicable(s, pack.requirements)
        if wanted.name in _CALL_FFMPEG
    }
    if not callers:
        raise NotApplicable(
            _("ffmpeg is not on PATH, and no node pack asks for a package that needs it there.")
        )
    _path_is_known(s)
    return Result(
        if_logged(s, "tool-missing"),
        _("{name} was not found.", name="ffmpeg"),
        first_few(
            [_("The node pack {node} asks for {pin}.", node=pack, pin=name) for pack, name in callers.items()]
        ),
        _("Their nodes may fail to read or write sound and video."),
        _install(s, "ffmpeg"),
        subjects=["ffmpeg", *callers],
    )
