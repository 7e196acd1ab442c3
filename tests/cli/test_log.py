import json
import subprocess
import sys

import pytest

from handbook.notebooks import ROOT

LOG = "ComfyUI version: 0.31.0\ngot prompt\n\x1b[2JRuntimeError: Cannot find ptxas.exe \x1b]0;title\x07\n"


def test_a_file_and_standard_input_agree(cli, tmp_path):
    (tmp_path / "log.txt").write_bytes(LOG.encode("utf-16"))
    run = cli("log", tmp_path / "log.txt", "--json")
    assert (run.status, run.json["findings"][0]["problem"], run.json["banner"]["comfyui"]) == (
        1,
        "ptxas-missing",
        "0.31.0",
    )
    command = [sys.executable, "-m", "comfy_checks", "log", "-", "--json"]
    piped = subprocess.run(command, input=LOG.encode(), cwd=ROOT / "checks", capture_output=True, check=False)
    from_pipe, from_file = json.loads(piped.stdout), run.json
    (piped_command,), (file_command,) = (
        read["findings"][0].pop("commands") for read in (from_pipe, from_file)
    )
    assert piped_command.endswith("--only=log")
    assert file_command.endswith(f"--only=log --log={tmp_path / 'log.txt'}")
    assert "add --log=FILE" in from_pipe["findings"][0].pop("fix")
    assert "add --log=FILE" not in from_file["findings"][0].pop("fix")
    del from_pipe["findings"][0]["steps"], from_file["findings"][0]["steps"]
    assert from_pipe == from_file


def test_the_terminal_gets_the_cause_and_no_escape(cli, tmp_path):
    (tmp_path / "log.txt").write_text(LOG)
    out = cli("log", tmp_path / "log.txt").out
    assert out.startswith("FAIL")
    assert "explain ptxas-toolkit/triton" in out
    assert "\x1b" not in out


def test_what_is_no_log_is_refused(cli, tmp_path):
    (tmp_path / "empty.log").touch()
    (tmp_path / "shot.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(64))
    cli("log", tmp_path / "empty.log").assert_refused("empty")
    cli("log", tmp_path / "shot.png").assert_refused("shot.png")
    cli("log", tmp_path).assert_refused("folder")


@pytest.mark.parametrize("typed", ["~/log.txt", '"log.txt" '])
def test_the_name_is_read_as_every_other_path_is(cli, tmp_path, monkeypatch, typed):
    (tmp_path / "log.txt").write_text(LOG)
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    assert cli("log", typed).status == 1


def test_its_commands_run_where_the_program_is_not_on_path(cli, tmp_path, monkeypatch):
    (tmp_path / "log.txt").write_text(LOG)
    monkeypatch.setenv("PATH", str(tmp_path))
    for words in (
        ("log", tmp_path / "log.txt"),
        ("log", tmp_path / "log.txt", "--json"),
        ("explain", "ptxas-missing"),
    ):
        assert "-m comfy_checks doctor --only=triton.ptxas-found" in cli(*words).out
