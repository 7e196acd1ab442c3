"""The one-file doctor, on interpreters that have nothing installed."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import tomli
from packaging.requirements import Requirement

from comfy_checks.core.i18n import LANGUAGES
from handbook.notebooks import ROOT
from handbook.portable.archive import BUNDLED, pyz
from tests.articles.installs import Install
from tests.console import Console


def interpreters():
    """This one, and any that HANDBOOK_PYTHONS lists."""
    return [sys.executable, *filter(None, os.environ.get("HANDBOOK_PYTHONS", "").split(os.pathsep))]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """A ComfyUI with the doctor in it."""
    root = Install(tmp_path_factory.mktemp("pyz") / "绘图 ComfyUI").root
    (root / "comfy-checks.pyz").write_bytes(pyz())
    (root / "extra_model_paths.yaml").write_text("other:\n  base_path: .\n  checkpoints: models\n")
    (root / "error.txt").write_text("RuntimeError: Cannot find ptxas.exe\n")
    return root


@pytest.mark.parametrize("python", interpreters())
@pytest.mark.parametrize("lang", LANGUAGES)
def test_it_diagnoses_and_leaves_nothing(python, lang, root):
    before = sorted(root.rglob("*"))

    def run(*words):
        command = [python, "-I", "-S", "-X", "utf8", "comfy-checks.pyz", *words, f"--lang={lang}"]
        done = subprocess.run(command, cwd=root, capture_output=True, encoding="utf-8", check=False)
        assert "Traceback" not in done.stderr
        return done.stdout

    report = json.loads(run("--json", "--args=--no-such-flag"))
    assert Path(report["install"]["comfyui"]) == root
    assert report["findings"][0]["check"] == "flags.accepted"
    assert report["findings"][0]["impact"].isascii() == (lang == "en")
    advice = run("log", "error.txt")
    assert "explain ptxas-toolkit/triton" in advice and "  comfy-checks doctor" not in advice
    assert "Cannot find ptxas.exe" in run("explain", "ptxas-toolkit/triton")
    assert "--no-such-flag" in run("report", "--quick", "--args=--no-such-flag")
    assert sorted(root.rglob("*")) == before


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(
    ("keys", "status"), [("0\r", 1), ("\x04", 1), ("\x03\r", 130)], ids=["0", "end", "Ctrl+C"]
)
def test_in_a_terminal_it_asks_and_can_be_left(root, keys, status):
    """Enter follows Ctrl+C, because Python sleeps through a signal that comes just before it starts to read."""
    command = [sys.executable, "-I", "-S", "comfy-checks.pyz", "log", "error.txt", "--ask"]
    # The tests may themselves run in the background, where Ctrl+C is ignored.
    with Console(
        command, cwd=root, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as console:
        assert console.choose('Read about {check} in "{title}".').menu().shows("Cannot find ptxas.exe")
        assert console.press(keys).status() == status and "Traceback" not in console.screen


def test_every_dependency_is_inside():
    declared = tomli.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    assert {Requirement(line).name for line in declared} == set(BUNDLED)
