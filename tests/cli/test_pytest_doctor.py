"""`pytest checks` in a checkout."""

import json
import subprocess
import sys

import pytest

from comfy_checks import diagnose
from comfy_checks.topics.registry import all_checks, checks_of
from handbook.examples import examples
from handbook.execution import LEAN_PYTEST
from handbook.notebooks import ROOT
from tests.standin import make_comfyui


@pytest.fixture
def pytest_checks(capsys, monkeypatch):
    """In this process. The wheel's test starts it as a program."""
    monkeypatch.chdir(ROOT)

    def run(*words):
        words = ["checks", *LEAN_PYTEST, *map(str, words)]
        return subprocess.CompletedProcess(words, pytest.main(words), *capsys.readouterr())

    return run


def test_it_agrees_with_the_doctor_and_gives_advice_not_tracebacks(pytest_checks, saved):
    both = examples()["triton.ptxas-starts"].failing()
    examples()["kitchen.cu130-gate"].fault(both)
    snapshot = saved(both)
    run = pytest_checks(f"--snapshot={snapshot}", "-v")
    words = {"pass": "PASSED", "fail": "FAILED", "skip": "SKIPPED", "warn": "WARN", "info": "INFO"}
    report = diagnose(snapshot=snapshot)
    assert run.returncode == 1
    for finding in report.findings:
        assert f"test[{finding.check}] {words[finding.status]}" in run.stdout
    assert report["triton.ptxas-starts"].commands[0] in run.stdout
    assert report["kitchen.cu130-gate"].commands[0] in run.stdout
    assert "explain ptxas-crash" in run.stdout
    assert "Traceback" not in run.stdout
    assert "def test" not in run.stdout


def test_k_takes_an_article_and_json_is_the_doctors(pytest_checks, saved):
    snapshot = saved("oom.swap")
    run = pytest_checks(f"--snapshot={snapshot}", "-k", "oom-order", "--json")
    found = {finding["check"]: finding for finding in json.loads(run.stdout)["findings"]}
    assert set(found) == set(checks_of("oom-order"))
    assert found["oom.swap"] == diagnose(snapshot=snapshot)["oom.swap"].to_dict()


def test_a_folder_after_a_space_does_not_load_comfyuis_own_tests(pytest_checks, tmp_path):
    root = make_comfyui(tmp_path / "ComfyUI")
    (root / "pytest.ini").write_text("[pytest]\naddopts = --not-an-option\n")
    (root / "conftest.py").write_text("raise SystemExit('loaded')\n")
    run = pytest_checks("--comfyui", root, "--quick", "-k", "flags", "--args=--cpu")
    assert run.returncode == 0, run.stdout + run.stderr
    assert str(root) in run.stdout


@pytest.mark.parametrize("words", [(), ("--json",)])
def test_a_wrong_folder_is_one_line(pytest_checks, tmp_path, words):
    run = pytest_checks(f"--comfyui={tmp_path}", *words)
    assert run.returncode == 2
    assert (run.stdout + run.stderr).count("is not a ComfyUI folder") == 1


@pytest.mark.skipif(sys.platform == "win32", reason="the search of whole drives cannot be pointed elsewhere")
def test_with_no_comfyui_everything_about_it_skips(pytest_checks, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    found = {f["check"]: f for f in json.loads(pytest_checks("--json", "--quick").stdout)["findings"]}
    assert set(found) == set(all_checks())
    if "No ComfyUI was found" not in found["torch.imports"]["summary"]:
        pytest.skip("this machine has a ComfyUI outside the home folder")
    assert {found[id]["status"] for id in checks_of("comfy-kitchen") + checks_of("triton-dll-crash")} == {
        "skip"
    }
