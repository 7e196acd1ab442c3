"""Hand the variables that hold pip and uv back to every program that a trial starts.

A copy of this file is the `sitecustomize` of each Python below the trial, so it imports none of its neighbours.
"""

from __future__ import annotations

import contextlib
import importlib
import json
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

# It holds, as JSON, the other variables, the folder of the copy, and the file that lists attempts.
VARIABLE = "COMFY_CHECKS_GUARD"
REFUSAL = "a trial start of comfy-checks changes no packages"
# pip's own install is left to run, as a dry run, so that a pack can still learn that a requirement is met.
_CHANGES_PACKAGES = re.compile(
    r"""(?:^|[\s\\/"'])(?:-m)?(?:uv(?:\.exe)?["']?\s(?:.*\s)?(?:(?:un)?install|sync|add|remove)"""
    r"""|pip[\d.]*(?:\.exe)?["']?\s(?:.*\s)?uninstall)(?:\s|$)"""
)


def packages_in(folders: Iterable[str]) -> set[str]:
    """The packages that are installed in these folders, each as NAME==VERSION."""
    records = (path for folder in folders for path in Path(folder).glob("*.*-info"))
    return {"==".join(record.stem.split("-")[:2]) for record in records}


def install() -> None:
    settings = os.environ[VARIABLE]
    guard = json.loads(settings)

    def starts(command: Any, env: Any) -> None:
        words = [command] if isinstance(command, (str, bytes, os.PathLike)) else command
        if _CHANGES_PACKAGES.search(" ".join(os.fsdecode(word) for word in words)):
            with Path(guard["attempts"]).open("a", encoding="utf-8") as attempts:
                attempts.write(REFUSAL + "\n")
            raise PermissionError(REFUSAL)
        env = os.environ if env is None else env
        others = [
            part for part in env.get("PYTHONPATH", "").split(os.pathsep) if part not in ("", guard["site"])
        ]
        env.update(
            {**guard["env"], VARIABLE: settings, "PYTHONPATH": os.pathsep.join([guard["site"], *others])}
        )

    def hook(event: str, values: tuple[Any, ...]) -> None:
        if event == "subprocess.Popen":
            starts(values[1], values[3])
        elif event == "os.system":
            starts(values[0], None)
        elif event in ("os.exec", "os.posix_spawn", "os.spawn"):
            # These have read their environment already, so it cannot be completed.
            if values[-1] is not None and not {VARIABLE, os.fsencode(VARIABLE)} & set(values[-1]):
                raise PermissionError(REFUSAL)
            starts(values[-2], {})

    sys.addaudithook(hook)


def _run_hidden_sitecustomize() -> None:
    """Run the Python's own sitecustomize, which this file stands in front of."""
    ours, here = sys.modules.pop(__name__), Path(__file__).parent
    sys.path[:] = [entry for entry in sys.path if Path(entry) != here]
    with contextlib.suppress(ImportError):
        importlib.import_module(__name__)
    sys.modules.setdefault(__name__, ours)


if __name__ == "sitecustomize":
    install()
    _run_hidden_sitecustomize()
