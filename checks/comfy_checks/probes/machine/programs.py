"""The outside programs that node packs call. They are looked for and not started."""

from __future__ import annotations

import os
import shutil

from ...evidence.downloads import Programs
from ..engine.probe import ProbeContext


def probe(ctx: ProbeContext) -> None:
    env = ctx.target.env
    folders = [env.get("PATH", "")]
    if python := ctx.target.python:
        # Activating an environment puts its folder on PATH, and Windows looks beside python.exe first.
        folders += [str(python.parent), str(python.parent / "Library/bin")]
    if os.name == "nt" and ctx.target.folder:
        folders.append(str(ctx.target.folder))
    path = os.pathsep.join(folders)
    git = env.get("GIT_PYTHON_GIT_EXECUTABLE") or "git"
    ctx.s.programs = Programs(shutil.which(git, path=path), shutil.which("ffmpeg", path=path))
