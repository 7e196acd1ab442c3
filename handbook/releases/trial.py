"""Make trial starts of a real ComfyUI, with node packs whose faults are known."""

from __future__ import annotations

import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from comfy_checks import diagnose
from comfy_checks.service.doctor import Report

_LOADS = "NODE_CLASS_MAPPINGS = {}\n"
# Each start's node packs, and the status and subjects that they must give.
_STARTS: list[tuple[dict[str, str], dict[str, tuple[str, tuple[str, ...]]]]] = [
    (
        {"fine/__init__.py": _LOADS, "single.py": _LOADS, "broken/__init__.py": "import not_installed"},
        {"start.completes": ("pass", ()), "start.runs": ("pass", ()), "start.packs": ("fail", ("broken",))},
    ),
    (
        {"quits/__init__.py": _LOADS, "quits/prestartup_script.py": "raise SystemExit"},
        {"start.completes": ("fail", ("quits",))},
    ),
]


def _files(root: Path) -> dict[Path, int]:
    """Each file with the time of its last change, and each folder. A venv is too large to walk."""
    found = {}
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if not Path(folder, name, "pyvenv.cfg").exists()]
        found[Path(folder)] = 0
        found |= {Path(folder, name): Path(folder, name).lstat().st_mtime_ns for name in names}
    return found


def base_flags(base: Path) -> list[str]:
    """Launch flags that keep a start on the CPU, with its node packs and its database in this folder."""
    return ["--cpu", f"--base-directory={base}", f"--database-url=sqlite:///{base / 'comfyui.db'}"]


def as_option(words: list[str]) -> str:
    """The value of the doctor's --args."""
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _start(install: Path, packs: dict[str, str]) -> tuple[Report, list[Path]]:
    """The report, and the files that the trial changed."""
    with tempfile.TemporaryDirectory() as folder:
        base = Path(folder)
        planted = {f"custom_nodes/{name}": code for name, code in packs.items()} | {"temp/kept": ""}
        for name, text in planted.items():
            (base / name).parent.mkdir(parents=True, exist_ok=True)
            (base / name).write_text(text)
        before = _files(install) | _files(base)
        flags = as_option([*base_flags(base), "--windows-standalone-build"])
        report = diagnose(install, args=flags, only="start", start=True, timeout=600, lang="en")
        after = _files(install) | _files(base)
        return report, sorted({path for path, _time in before.items() ^ after.items()})


def trial_faults(install: Path) -> list[str]:
    faults = []
    for packs, expected in _STARTS:
        report, changed = _start(install, packs)
        faults += [f"doctor: a trial start changed {path}" for path in changed]
        faults += [
            f"{report[id].article}: {report[id]} (expected {due}) {' | '.join(report[id].evidence)}"
            for id, due in expected.items()
            if (report[id].status, report[id].subjects) != due
        ]
    return faults
