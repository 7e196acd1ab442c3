import json

import pytest

from comfy_checks import InputError, diagnose
from comfy_checks.frontends.cli import main
from comfy_checks.topics.examples import add_toolkit, set_flags, set_torch
from handbook.examples import examples
from handbook.examples.machines import portable
from tests.probes.interpreters import bare_python
from tests.standin import make_comfyui


def test_json_and_exit_status(cli, saved):
    run = cli("doctor", "--snapshot", saved("triton.ptxas-starts"), "--json")
    first = run.json["findings"][0]
    assert (run.status, run.json["schema"]) == (1, 1)
    assert (first["check"], first["problem"], first["status"]) == (
        "triton.ptxas-starts",
        "ptxas-crash",
        "fail",
    )
    assert first["article"] == "articles/triton-dll-crash/#ptxas-crash"
    assert first["commands"][0] in first["fix"]


def test_a_warning_is_exit_0(cli, saved):
    run = cli("doctor", "--snapshot", saved("kitchen.cu130-gate"))
    assert run.status == 0
    assert "WARN  kitchen.cu130-gate" in run.out


def test_a_command_is_never_wrapped(cli, saved, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    path = saved("kitchen.cu130-gate")
    (command,) = diagnose(snapshot=path)["kitchen.cu130-gate"].commands
    assert command in [line.strip() for line in cli("doctor", "--snapshot", path).out.splitlines()]


@pytest.mark.parametrize(("only", "count"), [("oom.swap", 1), ("driver", 2), ("oom.swap,oom.cache", 2)])
def test_only(cli, saved, only, count):
    assert (
        len(cli("doctor", "--snapshot", saved(portable()), "--only", only, "--json").json["findings"])
        == count
    )


def test_it_says_what_it_chose_and_takes_flags_after_a_space(cli, tmp_path):
    root = make_comfyui(tmp_path / "ComfyUI")
    run = cli(
        "doctor", "--comfyui", root, "--python", bare_python(), "--args", "--highvram", "--quick", "--json"
    )
    assert run.json["install"]["comfyui"] == str(root)
    assert run.json["install"]["args"] == ["--highvram"]
    assert next(f for f in run.json["findings"] if f["check"] == "torch.imports")["status"] != "pass"


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--comfyui={tmp}/nowhere"], "There is no folder"),
        (["--comfyui={tmp}"], "is not a ComfyUI folder"),
        (["--python={tmp}/notes.txt"], "is not a working Python"),
        (["--python={tmp}/nowhere"], "There is no Python"),
        (["--log={tmp}/nowhere"], "nowhere"),
        (["--snapshot={tmp}"], "Cannot read"),
        (["--snapshot={tmp}/notes.txt"], "is not a snapshot"),
        (["--snapshot=x", "--args=--cpu"], "as it was saved"),
        (["--only=triton.ptxas-start"], "triton.ptxas-starts"),
        (["--quick", "--live"], "Choose either"),
        (["--timeout=nan"], "above 0"),
        (["--nonsense"], "--help"),
        *(([f"--{name}="], "needs a file") for name in ("save", "workflow", "log", "snapshot")),
        (["--lang=xx"], "invalid choice"),
    ],
)
def test_bad_input_is_one_line(cli, tmp_path, words, said):
    (tmp_path / "notes.txt").write_text("not a program\n")
    cli("doctor", "--json", *(word.format(tmp=tmp_path) for word in words)).assert_refused(said)


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda data: data.update(format=2), "newer snapshot"),
        (lambda data: data.update(format="1"), "not a snapshot"),
        (lambda data: data.pop("host"), "host"),
        (lambda data: data["driver"].update(gpus=7), "driver"),
        (lambda data: data["memory"].update(ram="much"), "memory.ram"),
    ],
)
def test_a_damaged_snapshot(cli, saved, damage, said):
    path = saved(portable())
    data = json.loads(path.read_text("utf-8"))
    damage(data)
    path.write_text(json.dumps(data))
    cli("doctor", "--snapshot", path).assert_refused(said)
    with pytest.raises(InputError):
        diagnose(snapshot=path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "gbk"])
def test_a_snapshot_in_another_encoding(saved, encoding):
    snapshot = examples()["kitchen.cu130-gate"].failing()
    snapshot.python.path = r"D:\绘图 整合包\python\python.exe"
    path = saved(snapshot)
    expected = diagnose(snapshot=path).to_dict()
    path.write_bytes(path.read_text("utf-8").replace("\n", "\r\n").encode(encoding))
    assert diagnose(snapshot=path).to_dict() == expected


def test_an_empty_output_is_refused(cli):
    cli("report", "--output=").assert_refused("needs a file")


def test_a_saved_snapshot_replays(cli, tmp_path):
    options = [
        "--comfyui",
        make_comfyui(tmp_path / "ComfyUI"),
        "--python",
        bare_python(),
        "--quick",
        "--json",
    ]
    first = cli("doctor", *options, "--save", tmp_path / "s.json").json
    again = cli("doctor", "--snapshot", tmp_path / "s.json", "--json").json
    assert again["install"] == first["install"]
    assert [f["summary"] for f in again["findings"]] == [f["summary"] for f in first["findings"]]
    cli("doctor", *options, "--save", tmp_path / "no" / "s.json").assert_refused("Cannot write")


def test_the_readers_text_stays_text(cli, saved):
    snapshot = examples()["kitchen.cu130-gate"].failing()
    snapshot.install.root = snapshot.python.path = "D:\\[bold]<img src=x>{0}\x1b]0;title\x07\x1b[2J\nFAIL"
    path = saved(snapshot)
    out = cli("doctor", "--snapshot", path, "--verbose").out
    assert "[bold]<img" in out
    assert "\x1b" not in out
    report = diagnose(snapshot=path)
    for html in (report._repr_html_(), report["kitchen.cu130-gate"]._repr_html_()):
        assert "&lt;img" in html
        assert "<img" not in html


def test_a_healthy_cpu_install_hears_a_few_lines(cli, saved):
    s = portable()
    add_toolkit(s, "12.4")
    set_torch(s, "2.9.1+cu128", "12.8")
    set_flags(s, "--cpu")
    s.cuda_nodes, s.toolchain.compiler, s.log = [], None, None
    run = cli("doctor", "--snapshot", saved(s))
    findings = run.out.split("\n\n", 1)[1]
    assert [line.split()[1] for line in findings.splitlines() if line[:4] in ("FAIL", "WARN", "INFO")] == [
        "kitchen.cu130-gate:"
    ]
    assert len(findings.splitlines()) <= 9
    assert "No fault was found" in " ".join(findings.split())
    assert "toolkit.host-compiler" in cli("doctor", "--snapshot", saved(s), "--verbose").out


def test_options_alone_are_the_doctors_and_may_stand_before_a_command(cli, saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # A value that is also the name of a command.
    saved("triton.ptxas-starts").rename("log")
    options = ["--lang", "zh", "--snapshot", "log", "--json"]
    assert cli(*options) == cli(*options, "doctor") == cli("doctor", *options)
    assert cli(*options, "fix", "triton") == cli("fix", "triton", *options)
    assert cli("--release", "0.31.0", "--json", "flags", "--", "--lowvram").json["accepted"]
    cli("--lang=en", "docter").assert_refused("invalid choice", "docter")
    assert cli().status == 2


@pytest.mark.parametrize(("word", "said"), [("--help", "explain"), ("--version", "comfy-checks 0.")])
def test_help_and_version_are_not_the_doctors(capsys, word, said):
    with pytest.raises(SystemExit):
        main(["--lang=zh", word])
    assert said in capsys.readouterr().out


def test_a_quick_run_into_a_pipe_prints_no_progress(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(make_comfyui(tmp_path))
    ran = cli("doctor", "--quick", "--only=flags.accepted")
    assert "flags.accepted" in ran.out
    assert ran.err == ""
