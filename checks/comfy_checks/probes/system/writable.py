"""Whether a folder can be written to, and which temporary folder can."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

# On Windows, Python prefers TEMP and most other programs TMP. A build uses both.
TEMP_VARIABLES = ("TEMP", "TMP") if os.name == "nt" else ("TMPDIR",)


def can_create_in(folder: str) -> bool:
    """Whether a file can be made in a folder. tempfile would retry a denied one for hours on Windows."""
    probe = Path(folder, f"comfy-checks-{os.urandom(16).hex()}")
    try:
        probe.touch(exist_ok=False)
        probe.unlink()
    except OSError:
        return False
    return True


def temp_folders(env: Mapping[str, str]) -> list[str]:
    named = dict.fromkeys(env[name] for name in TEMP_VARIABLES if env.get(name))
    return list(named) or [tempfile.gettempdir()]


def python_temp(env: Mapping[str, str]) -> str:
    """Where a Python with this environment keeps its temporary files."""
    folder = next(filter(can_create_in, temp_folders(env)), None) or tempfile.gettempdir()
    return os.path.abspath(folder)  # noqa: PTH100
