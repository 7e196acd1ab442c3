"""A stand-in ComfyUI with a real venv, and the command line aimed at it."""

import contextlib
import importlib.util
import io
import json
import os
import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path

from comfy_checks.frontends.cli import main
from comfy_checks.probes.install.pythons import python_in
from tests.standin import make_comfyui

from . import wheels
from .crashes import tree

TRITON = "triton-windows" if os.name == "nt" else "triton"


def site_of(prefix):
    scheme = "nt" if os.name == "nt" else "posix_prefix"
    return Path(sysconfig.get_path("purelib", scheme, {"base": str(prefix)}))


def make_pip(folder):
    """Give a site-packages that holds pip and nothing else of note."""
    if found := importlib.util.find_spec("pip"):
        # A copy takes a small part of the time that ensurepip does.
        for source in (Path(found.origin).parent, *Path(found.origin).parents[1].glob("pip-*.dist-info")):
            shutil.copytree(source, folder / source.name)
        return folder
    venv.create(folder, with_pip=True, symlinks=os.name != "nt")
    return site_of(folder)


class Scratch:
    def __init__(self, folder, *packages, pip=None, release="0.31.0", prefix=None):
        self.root = make_comfyui(folder, release, requirements=["torch", "comfy-kitchen"])
        self.gate = self.root / "comfy/quant_ops.py"
        prefix = prefix or self.root / "venv"
        venv.create(prefix, symlinks=os.name != "nt")
        self.python, self.site = python_in(prefix), site_of(prefix)
        if pip:
            (self.site / "pip.pth").write_text(f"{pip}\n")
        for files in packages:
            wheels.unpack(files, self.site)

    def text(self, *words):
        """The exit status, and what was printed."""
        printed = io.StringIO()
        with contextlib.redirect_stdout(printed):
            status = main([*words, f"--comfyui={self.root}", f"--python={self.python}"])
        return status, printed.getvalue()

    def run(self, *words, expect=None):
        status, printed = self.text(*words, "--json")
        result = json.loads(printed)
        if expect:
            assert result["outcome"] == expect, result
            assert status == (expect in ("partly-undone", "refused", "rolled-back", "interrupted"))
        return result

    def apply(self, repair, *words, expect="applied"):
        return self.run("fix", repair, "--apply", *words, expect=expect)

    def undo(self, *words, expect="undone"):
        return self.run("undo", *words, expect=expect)

    def listed(self):
        return [repair["id"] for repair in self.run("fix")["repairs"]]

    def status(self, check):
        return self.run("doctor", f"--only={check}")["findings"][0]["status"]

    def tree(self):
        return tree(self.root)

    def ask(self, code):
        """Run code in ComfyUI's interpreter, which writes bytecode as a real start would."""
        env = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        return subprocess.check_output([self.python, "-c", code], text=True, env=env).strip()
