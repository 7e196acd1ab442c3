"""What pip leaves in site-packages when it is interrupted, or cannot delete a file that is in use."""

from __future__ import annotations

import os
from pathlib import Path

from ..engine.probe import ProbeContext


def _leftovers(site_packages: Path) -> list[str] | None:
    """pip sets a folder aside by putting a tilde in place of its first letter. None if the folder cannot be listed."""
    try:
        with os.scandir(site_packages) as entries:
            return sorted(
                e.path for e in entries if e.name.startswith("~") and e.is_dir(follow_symlinks=False)
            )
    except OSError:
        return None


def probe(ctx: ProbeContext) -> None:
    if ctx.s.python:
        ctx.s.pip_leftovers = _leftovers(Path(ctx.s.python.site_packages))
