"""Work out how a cmd, sh or PowerShell script would start ComfyUI, without running it.

A script is read as if double-clicked: from its own folder, with no arguments, in the doctor's environment.
Where only running it would decide a condition, both ways are followed.
"""

from __future__ import annotations

from .batch import Batch
from .posix import Posix
from .powershell import PowerShell

SHELLS = {".bat": Batch, ".cmd": Batch, ".sh": Posix, ".ps1": PowerShell}
SUFFIXES = tuple(SHELLS)
