"""The commands that findings print: the flags that they carry, and the program that they start."""

import json
import shlex

import pytest

from comfy_checks import diagnose, notebook
from comfy_checks.advice import shell
from comfy_checks.core.errors import InputError
from comfy_checks.evidence import store
from comfy_checks.frontends.cli import main
from comfy_checks.probes.install.launchers import split_flags
from comfy_checks.topics.examples import set_flags
from handbook.examples import examples
from handbook.examples.machines import portable


def launched(flags, source, **launch):
    s = portable()
    s.host.system, s.host.shell = "linux", "posix"
    set_flags(s, flags)
    s.launch.source = source
    vars(s.launch).update(launch)
    return s


def carried(line):
    given = [word.removeprefix("--args=") for word in shlex.split(line) if word.startswith("--args=")]
    return split_flags(*given) if given else None


@pytest.mark.parametrize("source", ["--args", "process"])
@pytest.mark.parametrize("name", ["doctor", "bisect", "workflow", "changes", "report", "fix"])
def test_a_command_carries_flags_that_no_launcher_holds(name, source):
    s = launched("--cpu", source, args=["--cpu", "--base-directory", "/my data/it's"])
    assert carried(shell.again(s, name)) == ["--cpu", "--base-directory", "/my data/it's"]
    assert carried(shell.again(s, "undo")) is None


def test_a_launchers_flags_are_carried_only_if_closing_comfyui_would_lose_them():
    assert (
        carried(shell.again(launched("--cpu", "b.sh", other_launchers=["a.sh"]), "fix", "database")) is None
    )
    running = launched("--cpu", "b.sh", other_launchers=["a.sh"], pid=7)
    assert carried(shell.again(running, "fix", "database")) == ["--cpu"]
    assert carried(shell.again(running, "fix", "launch-flags")) is None


def test_a_command_carries_no_secret():
    s = launched("--api-key hunter2 --database-url postgresql://me:hunter3@db/x", "--args")
    assert carried(shell.doctor(s)) == [
        "--api-key",
        "<removed>",
        "--database-url",
        "postgresql://<removed>@db/x",
    ]


@pytest.mark.parametrize("check", examples())
def test_a_snapshot_never_chooses_the_program(check, tmp_path):
    s = examples()[check].failing()
    s.program, s.opened_from = ["chosen", "-c"], None
    if s.python:
        s.python.path = "chosen.exe"
    if s.toolchain:
        s.toolchain.vcvars = "chosen.bat"
    for found in diagnose(snapshot=store.save(s, tmp_path / "s.json"), only=check).findings:
        assert "chosen" not in f"{found.commands} {found.repair}"
        assert "--comfyui" not in f"{found.commands} {found.repair}"


def test_a_snapshot_cannot_use_another_shells_quotes_to_start_a_program():
    s = portable()
    s.opened_from = "s.json"
    assert shell.pip(s, "install", "$(a) `b`") == 'COMFYUI_PYTHON -s -m pip install "?(a) ?b?"'


@pytest.mark.parametrize("command", ["doctor", "report", "changes", "fix", "fix requirements"])
def test_findings_say_that_they_are_of_a_snapshot(command, tmp_path, capsys):
    words = [*command.split(), f"--snapshot={store.save(portable(), tmp_path / 'theirs.json')}"]
    main(words)
    assert "These findings are of the snapshot" in " ".join(capsys.readouterr().out.split())
    main([*words, "--json"])
    assert json.loads(capsys.readouterr().out)["snapshot"].endswith("theirs.json")


def test_a_notebook_says_that_its_findings_are_of_a_snapshot(tmp_path, monkeypatch):
    monkeypatch.setenv("COMFY_CHECKS_SNAPSHOT", str(store.save(portable(), tmp_path / "s.json")))
    assert "These findings are of the snapshot" in notebook.examine("", lang="en")._repr_html_()


@pytest.mark.parametrize("setting", ["start", "live", "quick"])
@pytest.mark.parametrize("value", ["False", "no", [False]])
def test_a_switch_that_is_no_boolean_runs_nothing(setting, value, tmp_path):
    with pytest.raises(InputError, match=f"Set {setting} to True or False"):
        notebook.examine(tmp_path, lang="en", **{setting: value})
