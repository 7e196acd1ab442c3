"""The program in hostile surroundings: no traceback, nothing left running, and commands that still work."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import comfy_checks
from handbook.examples import examples
from handbook.examples.machines import portable
from tests.articles.installs import Install, write

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals, links or /dev")
PROGRAM = [sys.executable, "-m", "comfy_checks"]


def environment(**more):
    return {**os.environ, "PYTHONPATH": str(Path(comfy_checks.__file__).parents[1]), **more}


def in_shell(line, *words):
    command = ["sh", "-c", line, "sh", *PROGRAM, *map(str, words)]
    return subprocess.run(command, env=environment(), capture_output=True, text=True, check=False)


@posix
@pytest.mark.parametrize(
    ("line", "said"),
    [
        pytest.param(
            '"$@" > /dev/full', "Cannot write the output", marks=pytest.mark.skipif("sys.platform != 'linux'")
        ),
        ('"$@" >&-', "no standard output"),
        ('cd "$(mktemp -d)" && rmdir "$PWD" && "$@"', "current folder is gone"),
    ],
)
def test_one_line_and_no_traceback(saved, line, said):
    run = in_shell(line, "doctor", "--json", "--snapshot", saved(portable()))
    (message,) = run.stderr.splitlines()
    assert (run.returncode, said in message) == (2, True)


@posix
def test_a_closed_standard_error_changes_nothing(saved):
    run = in_shell('"$@" 2>&-', "doctor", "--snapshot", saved(portable()))
    assert (run.returncode, "Failed 0" in run.stdout) == (0, True)


@posix
@pytest.mark.parametrize(("command", "option"), [("doctor", "--save"), ("report", "--output")])
@pytest.mark.parametrize(
    "name", ["loop", "loop/x.json", "x" * 300, "/proc/x.json"], ids=["loop", "in a loop", "long", "forbidden"]
)
def test_a_place_that_cannot_be_written_to(cli, tmp_path, command, option, name):
    root = Install(tmp_path / "ComfyUI").root
    (tmp_path / "loop").symlink_to("loop")
    cli(command, f"--comfyui={root}", "--quick", "--json", option, tmp_path / name).assert_refused(
        str(tmp_path / name)
    )
    assert (tmp_path / "loop").is_symlink()


@pytest.mark.parametrize(
    ("code_page", "folder", "written_in"),
    [("cp1252", "绘图", "utf-8"), ("cp1252", "café", "cp1252"), ("gbk", "绘图", "gbk")],
)
def test_a_path_keeps_its_folder_under_any_code_page(saved, code_page, folder, written_in):
    s = examples()["kitchen.cu130-gate"].failing()
    s.python.path = rf"D:\{folder}\python.exe"
    command = [*PROGRAM, "doctor", "--snapshot", saved(s)]
    printed = subprocess.check_output(command, env=environment(PYTHONIOENCODING=code_page))
    assert s.python.path in printed.decode(written_in)


@posix
def test_a_named_pipe_in_a_pack_is_not_read(tmp_path):
    install = Install(tmp_path / "ComfyUI")
    folder = install.node("video")
    (folder / "requirements.txt").unlink()
    for name in ("nodes.py", "requirements.txt"):
        os.mkfifo(folder / name)
    command = [
        *PROGRAM,
        "doctor",
        "--quick",
        f"--comfyui={install.root}",
        "--only=nodes.torch,toolkit.needed",
    ]
    assert "SKIP  nodes.torch" in subprocess.check_output(command, env=environment(), text=True, timeout=120)


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
@pytest.mark.parametrize("through", ["command", "python"])
def test_a_signal_leaves_no_probe_and_no_file(tmp_path, name, through):
    install, mark, temp = Install(tmp_path / "ComfyUI"), tmp_path / "pid", tmp_path / "temp"
    temp.mkdir()
    hang = f"import os, time\nopen('p', 'w').write(str(os.getpid()))\nos.rename('p', {str(mark)!r})\ntime.sleep(300)"
    write(install.site / "torch/__init__.py", hang)
    commands = {
        "command": [*PROGRAM, "doctor", f"--comfyui={install.root}", "--only=torch.imports"],
        "python": [
            sys.executable,
            "-c",
            f"import comfy_checks as c; c.diagnose({str(install.root)!r}, only='torch')",
        ],
    }
    number = getattr(signal, name)
    with subprocess.Popen(
        commands[through],
        env=environment(TMPDIR=str(temp)),
        stderr=subprocess.PIPE,
        # The tests may themselves run under nohup.
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as doctor:
        while not mark.exists():
            assert doctor.poll() is None
            time.sleep(0.02)
        doctor.send_signal(number)
        assert b"Traceback" not in doctor.communicate()[1]
    assert (doctor.returncode, list(temp.iterdir())) == (-number, [])
    with pytest.raises(ProcessLookupError):
        os.kill(int(mark.read_text()), 0)
