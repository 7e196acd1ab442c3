"""Interpreters to examine: the test interpreter's real packages, with room to put others in front."""

import ast
import atexit
import functools
import importlib.metadata
import shutil
import site
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import pytest

from comfy_checks.probes.install.pythons import python_in


def needs(*modules):
    """Mark a test that examines these real libraries. It skips where one is not installed."""
    return pytest.mark.torch(*modules)


def ask(code, python=sys.executable, env=None):
    """The value of `answer` after a library was asked directly, in a process of its own."""
    command = [str(python), "-B", "-c", f"{code}\nprint('\\n', ascii(answer))"]
    done = subprocess.run(command, env=env, capture_output=True, text=True, errors="replace", check=False)
    assert done.returncode == 0, done.stderr
    return ast.literal_eval(done.stdout.splitlines()[-1].strip())


class Environment:
    def __init__(self, folder, *, borrow=True):
        venv.create(folder, symlinks=sys.platform != "win32")
        self.python = python_in(folder)
        self.site = next(folder.glob("[Ll]ib/**/site-packages"))
        if borrow:
            (self.site / "borrowed.pth").write_text("\n".join(site.getsitepackages()))

    def plant_torch(self, code):
        """A torch that does nothing but run this code when it is imported."""
        (self.site / "torch").mkdir()
        (self.site / "torch/version.py").write_text("__version__ = '2.13.0+cu130'\ncuda = '13.0'\n")
        (self.site / "torch/__init__.py").write_text(f"from .version import __version__\n{code}\n")

    def copy_kitchen(self):
        """The real package and its record, without the large binaries that only a GPU can use."""
        package = importlib.metadata.distribution("comfy-kitchen")
        record = next(file for file in package.files if file.name == "RECORD")
        for name in ("comfy_kitchen", record.parent):
            ignore = shutil.ignore_patterns("_C.*", "__pycache__")
            shutil.copytree(package.locate_file(name), self.site / name, ignore=ignore)
        return self.site / "comfy_kitchen"


@functools.cache
def bare_python():
    """An interpreter with no packages. The doctor describes it quickly, and finds no torch to import."""
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return str(Environment(Path(folder), borrow=False).python)


def replace(path, old, new):
    """Edit a file. It is written anew, since it may be a link to one that others use."""
    text = Path(path).read_text("utf-8")
    assert old in text, f"{path} no longer holds {old!r}"
    Path(path).unlink()
    Path(path).write_text(text.replace(old, new), "utf-8")


# The hand edits that circulate for comfy-kitchen, by the kind that the doctor should report.
HAND_EDITS = {
    "disable-emptied": ("registry.py", "self._disabled.add(backend_name)", "pass"),
    "disabled-ignored": ("registry.py", " and backend_name not in self._disabled", ""),
    "fp4-limit": (
        "backends/cuda/__init__.py",
        "min_compute_capability=(10, 0)",
        "min_compute_capability=(8, 6)",
    ),
    "dll-directory": (
        "backends/cuda/__init__.py",
        "\nimport torch\n",
        "\nimport torch\nif sys.platform == 'win32':\n    os.add_dll_directory(r'C:\\CUDA\\v13.1\\bin')\n",
    ),
}


def edit_by_hand(package, kind):
    name, old, new = HAND_EDITS[kind]
    replace(package / name, old, new)
