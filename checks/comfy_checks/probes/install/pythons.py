"""Find the interpreter that belongs to an install."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from pathlib import Path

from ...core.text import read_text
from ...evidence.install import Kind
from .apps import ManagedInstall, home
from .launchers import Launcher

_BUNDLED: dict[str, Kind] = {
    "python_embeded": "portable",
    "python_embedded": "portable",
    "python": "aki",
    ".ext": "aki",
}
_VENVS = (".venv", "venv", "env", "envs/default")
# Packages that ComfyUI needs and few other programs do. torch alone would match any machine-learning setup.
_LOOKS_LIKE_COMFYUI = (
    "import importlib.util, sys; "
    "sys.exit(not any(map(importlib.util.find_spec, ('comfyui_frontend_package', 'torchsde', 'spandrel'))))"
)


def python_in(folder: Path) -> Path | None:
    """Find an environment's Python. Links are not resolved: a venv's leads to a Python with other packages."""
    names = ("python.exe", "Scripts/python.exe", "bin/python", "bin/python3")
    return next((folder / name for name in names if os.path.lexists(folder / name)), None)


def prefix_of(python: Path) -> Path:
    return python.parent.parent if python.parent.name.lower() in ("bin", "scripts") else python.parent


def kind_of(python: Path | None) -> Kind:
    """Tell the kind of install from its Python's folder. Letter case is ignored, as it is on Windows."""
    if python is None:
        return "source"
    prefix = prefix_of(python)
    if (prefix / "pyvenv.cfg").is_file():
        return "venv"
    bundled = _BUNDLED.get(prefix.name.lower())
    # A folder called python is no aki pack's if it is on Linux, or directly on a drive as C:\python is.
    could_be_aki = python.suffix.lower() == ".exe" and prefix.parent != prefix.parent.parent
    if bundled and (bundled == "portable" or could_be_aki):
        return bundled
    return "conda" if (prefix / "conda-meta").is_dir() else "source"


def _conda_prefixes() -> list[Path]:
    return [
        Path(line)
        for line in (read_text(home() / ".conda/environments.txt") or "").splitlines()
        if line.strip()
    ]


def python_file(launcher: Launcher) -> Path | None:
    """Find the interpreter that a launcher gives a path to, or puts on PATH."""
    named = (launcher.python or "").replace("\\", "/")
    if "/" not in named or Path(named).name.startswith("uv"):
        return launcher.python_file
    path = os.path.normpath(launcher.folder / named)
    # On Windows, a program's .exe may be left out.
    return next((Path(file) for file in (path, f"{path}.exe") if os.path.isfile(file)), None)  # noqa: PTH113


def _named_by(launcher: Launcher) -> list[Path | None]:
    """List the Python that a launcher names or puts on PATH, and that of the environment which it activates."""
    found = [python_file(launcher)]
    if launcher.activated:
        conda_envs = [prefix for prefix in _conda_prefixes() if prefix.name == launcher.activated]
        named = launcher.folder / launcher.activated
        found += map(
            python_in, [*conda_envs, prefix_of(named) if named.stem.lower() == "activate" else named]
        )
    return found


def _runs_comfyui(python: Path) -> bool:
    try:
        command = [str(python), "-B", "-c", _LOOKS_LIKE_COMFYUI]
        return (
            subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=20).returncode == 0
        )
    except (OSError, subprocess.TimeoutExpired):
        return False


def _distinct(pythons: list[Path | None]) -> list[Path]:
    found: dict[Path, Path] = {}
    for python in filter(None, pythons):
        found.setdefault(prefix_of(python), python)
    return list(found.values())


def has_own_python(folder: Path) -> bool:
    return any(python_in(folder / name) for name in (*_BUNDLED, "venv", ".venv"))


def find_pythons(
    root: Path, base: Path, launcher: Launcher | None, app: ManagedInstall | None, in_use: list[Path]
) -> list[Path]:
    """List the Pythons that may be ComfyUI's, best first. One outside the install must have its packages."""
    # A venv's process may show as its base Python, which has other packages.
    running = sorted((p for p in in_use if kind_of(p) != "source"), key=lambda p: kind_of(p) != "venv")[:1]
    named = _named_by(launcher) if launcher else []
    if app and app.python:
        named.append(app.python if os.path.isfile(app.python) else python_in(app.python))  # noqa: PTH113
    beside = [python_in(folder / name) for name in _BUNDLED for folder in (root.parent, root)]
    # Easy-Install's python_embedded can be a venv.
    embedded = [p for p in beside if p and "embed" in prefix_of(p).name]
    # The aki bundle calls its folder python, but so may anyone, so it ranks below the install's own venv.
    aki = [p for p in beside if kind_of(p) == "aki"]
    own = [python_in(folder / name) for folder in (base, root) for name in _VENVS]
    if app and app.kind == "desktop":
        own.append(python_in(root.parent / "envs/default"))
    if found := _distinct([*running, *named, *embedded, *own, *aki]):
        return found
    prefixes = [root.parent / name for name in _VENVS]
    prefixes += [Path(os.environ[name]) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if os.environ.get(name)]
    prefixes += sorted(_conda_prefixes(), key=lambda prefix: "comfy" not in prefix.name.lower())
    on_path = [
        Path(path) for path in (sys.executable, shutil.which("python"), shutil.which("python3")) if path
    ]
    return list(filter(_runs_comfyui, _distinct([*map(python_in, prefixes), *on_path])))
