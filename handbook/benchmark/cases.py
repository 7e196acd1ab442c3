"""What the groups of cases have in common."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from comfy_checks.core.errors import InputError

Command = Sequence[object]
# Each case's name, our command, and its baseline. A case is timed before the next is asked for.
Cases = Iterator[tuple[str, Command, Command]]
COMFY_CHECKS = (sys.executable, "-m", "comfy_checks")


def install_baseline(requirement: str, folder: Path) -> None:
    command = [sys.executable, "-m", "pip", "install", "-q", "--target", str(folder), requirement]
    if subprocess.run(command, check=False).returncode:
        raise InputError(f"{requirement} could not be installed.")
