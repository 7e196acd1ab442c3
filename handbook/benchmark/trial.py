"""A trial start against ComfyUI's own start."""

from __future__ import annotations

from pathlib import Path

from ..releases.trial import as_option, base_flags
from .cases import Cases, Command


def trial_cases(doctor: Command, root: Path, python: Path, scratch: Path) -> Cases:
    """Both load no node pack, so the doctor's own share is as large as it gets."""
    (scratch / "start/custom_nodes").mkdir(parents=True)
    flags = base_flags(scratch / "start")
    trial = (*doctor, "--start", f"--args={as_option(flags)}")
    own = (python, "-B", root / "main.py", *flags, "--quick-test-for-ci")
    yield "trial", (*trial, "--only=start"), own
    yield "trial-and-checks", trial, own
