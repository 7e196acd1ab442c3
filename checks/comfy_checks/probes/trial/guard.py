"""Keep pip and uv from changing packages in a trial."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from pathlib import Path

from ...core.packed import packed_text
from ..child.trial_guard import REFUSAL, VARIABLE

ATTEMPTS = "installs.txt"
_HELD_BACK = re.compile(rf"{REFUSAL}|Would install |No matching distribution found")


def guarded(env: Mapping[str, str], folder: Path) -> dict[str, str]:
    """Add the variables with which pip and uv can list packages, and neither install nor remove one."""
    attempts, site, config = folder / ATTEMPTS, folder / "guard", folder / "pip.ini"
    attempts.touch()
    site.mkdir()
    (site / "sitecustomize.py").write_text(
        packed_text("comfy_checks.probes.child", "trial_guard.py"), "utf-8"
    )
    # pip reads this file even with --isolated. Its uninstall has no dry run, but stops at a list that is not there.
    config.write_text(
        f"[install]\ndry-run = yes\nno-index = yes\n[uninstall]\nrequirement = {REFUSAL.replace(' ', '-')}\n",
        "ascii",
    )
    variables = {
        "PIP_CONFIG_FILE": str(config),
        "PIP_DRY_RUN": "1",
        "PIP_NO_INDEX": "1",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PIP_LOG": str(attempts),
        "UV_OFFLINE": "1",
        # uv rejects these values in each command that could change packages, and shows them in its error.
        "UV_BREAK_SYSTEM_PACKAGES": REFUSAL,
        "UV_LINK_MODE": REFUSAL,
    }
    settings = {"env": variables, "site": str(site), "attempts": str(attempts)}
    return {**env, **variables, VARIABLE: json.dumps(settings)}


def held_back(printed: str) -> bool:
    """Whether this output, or pip's log, shows a change of packages that the trial prevented."""
    return bool(_HELD_BACK.search(printed.replace(REFUSAL.replace(" ", "-"), REFUSAL)))
