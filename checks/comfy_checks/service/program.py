"""This program's own commands, spelled so that they run in the reader's window."""

from __future__ import annotations

import shutil

from ..core.quoting import join
from ..core.steps import PROGRAM, Command
from ..probes.machine.host import current_shell, own_command

ONE_FILE = hasattr(__spec__.loader, "archive")


def command(*words: str) -> Command:
    """Write the command that starts this program with these words."""
    shell = current_shell()
    # cmd also looks in the current folder, where comfy-checks.bat lies.
    short = ONE_FILE and shell == "cmd" and shutil.which(PROGRAM)
    return join([*([PROGRAM] if short else own_command()), *words], shell)


def runnable(line: str) -> str:
    """Respell a line that starts with `comfy-checks`, which may not be on PATH."""
    if line.startswith(f"{PROGRAM} "):
        return command() + line.removeprefix(PROGRAM)
    return line
