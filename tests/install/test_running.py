"""A running ComfyUI's own arguments. The lab also runs these in Windows Python."""

import contextlib
import json
import os
import shutil
import subprocess

import pytest

from comfy_checks.evidence.snapshot import Snapshot
from comfy_checks.evidence.store import dumps
from comfy_checks.probes.install import locate
from comfy_checks.probes.machine.host import probe_host
from comfy_checks.probes.system import process_list
from comfy_checks.probes.system.command_line import windows_argv
from comfy_checks.service.subject import subject_json, subject_rows
from tests.standin import make_comfyui

from .shells import PYTHON

WAIT = "print(flush=True); input()"
_PATH, _HAS_PS = os.environ["PATH"], shutil.which("ps") and shutil.which("lsof")


@pytest.fixture
def root(tmp_path):
    folder = make_comfyui(tmp_path / "AI 绘画" / "ComfyUI")
    (folder / "main.py").write_text(WAIT)
    (folder / "run.bat").write_text("python main.py --lowvram")
    return folder


@contextlib.contextmanager
def started(folder, *words, python=PYTHON, env=None):
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen([python, *words], cwd=folder, env=env, **pipes) as process:
        process.stdout.readline()
        yield process
        process.communicate(b"\n")


def snapshot(target):
    return Snapshot(probe_host({}), install=target.install, launch=target.launch)


def test_the_process_beats_the_script_and_given_flags_beat_both(root):
    flags = ["--port", "8190", "--name", 'a "图" b\\', "", "--base-directory", "data"]
    with started(root.parent, "-s", "-X", "utf8", "ComfyUI/main.py", *flags):
        target, given = locate(root), locate(root, args="--cpu")
    assert (target.launch.args, target.launch.source) == (flags, "process")
    assert os.path.samefile(os.path.dirname(target.install.base), root.parent)  # noqa: PTH120, PTH121
    assert (
        f"the running ComfyUI, process {target.launch.pid}" in dict(subject_rows(snapshot(target)))["Flags"]
    )
    assert subject_json(snapshot(target))["install"]["pid"] == target.running.pid
    assert (given.launch.args, given.launch.pid, given.running.args) == (["--cpu"], None, flags)
    assert locate(root).launch.args == ["--lowvram"]


def test_the_script_that_started_it_is_the_launcher(root):
    (root / "run_cpu.bat").write_text("set MINE=1\npython main.py --cpu")
    with started(root, "main.py", "--cpu"):
        target = locate(root)
    assert (target.launch.source, target.env["MINE"]) == (str(root / "run_cpu.bat"), "1")
    assert target.launch.pid


def test_other_processes_are_not_comfyui(root, tmp_path):
    other = make_comfyui(tmp_path / "other")
    for path in (other / "main.py", root / "tool.py"):
        path.write_text(WAIT)
    with (
        started(other, "main.py", "--cpu"),
        started(root, "tool.py", "main.py", "--cpu"),
        started(root, "-c", WAIT, "main.py", "--cpu"),
    ):
        assert locate(root).running is None


def test_a_secret_on_its_command_line_is_neither_saved_nor_in_the_heading(root):
    with started(root, "main.py", "--api-key", "k3y-0123456789", "--url", "postgresql://me:0123456789@db/a"):
        s = snapshot(locate(root))
    saved = dumps(s)
    assert "0123456789" not in str([subject_rows(s), subject_json(s)])
    assert json.loads(saved)["launch"]["args"][0] == "--api-key"
    assert "0123456789" not in saved


@pytest.mark.skipif(os.name == "nt", reason="the lab's embedded Python makes no venv")
def test_its_venv_is_found_and_a_changed_working_folder_hides_nothing(root):
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", root / "gpu"], check=True)
    (root / "main.py").write_text(f"import os; os.chdir('comfy'); {WAIT}")
    with started(root, "main.py", "--fast", python="python", env={"PATH": str(root / "gpu/bin")}):
        target = locate(root)
    assert (target.launch.args, target.python, target.folder) == (["--fast"], root / "gpu/bin/python", root)


@pytest.mark.skipif(os.name == "nt" or not _HAS_PS, reason="needs ps and lsof")
@pytest.mark.parametrize(("value", "flags"), [("a", ["--name", "a"]), ("a b", ["--lowvram"])])
def test_ps_is_believed_only_where_it_cannot_have_split_a_value(root, monkeypatch, value, flags):
    monkeypatch.setenv("PATH", _PATH)
    monkeypatch.setattr(process_list, "_all_from_proc", process_list._all_from_ps)
    with started(root, "-s", "main.py", "--name", value):
        assert locate(root).launch.args == flags


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('"a b" c\\d  ""', ["a b", "c\\d", ""]),
        ('"D:\\out\\" --fast', ['D:\\out" --fast']),
        ('"D:\\out\\\\" --fast', ["D:\\out\\", "--fast"]),
        ('a"b"" c d', ['ab" c d']),
    ],
)
def test_windows_command_lines(line, words):
    assert windows_argv(line) == words
