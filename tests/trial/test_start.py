"""The trial start itself: what it observes, and that it leaves nothing behind."""

import contextlib
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from comfy_checks.probes.engine.runner import open_runner
from comfy_checks.probes.install import locate
from comfy_checks.probes.trial import trial_start
from comfy_checks.probes.trial.record import dumped_frames

from .serving import add_pack, eventually, make_serving

linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
# Seconds without progress that count as a stall.
STALL = 1.0


@contextlib.contextmanager
def start(root, args="", packs=None, stalls=None):
    """The time limit becomes short once the pack named by `stalls` begins to load."""
    target = locate(root, sys.executable, args)
    with open_runner(target.env, 120) as runner:

        def on_pack(name):
            runner.timeout = STALL if name == stalls else 120

        with trial_start(target, runner, packs, on_pack) as started:
            yield started


def tree(root):
    return {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}


def alive(pid):
    with contextlib.suppress(OSError):
        return Path("/proc", str(pid), "stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


@pytest.mark.parametrize("release", ["0.3.64", "0.31.0"])
def test_it_serves_on_its_own_port_and_changes_no_file(tmp_path, release):
    root = make_serving(tmp_path / "安装 folder", release, {"fine": "", "broken": "import not_there"})
    (root / "temp").mkdir()
    (root / "temp/preview.png").write_text("kept")
    (root / "user/comfyui.db").write_text("old")
    before = tree(tmp_path)
    with start(root, "--listen 127.0.0.2 --por=1 --windows-standalone-build") as started:
        assert started.trial.came_up and started.server.host == "127.0.0.1"
        assert "--por=1" in started.server.get("/system_stats")["system"]["argv"]
        folder = started.record.folder
        assert (folder / "user/comfyui.db").read_text() == "oldmigrated"
        assert "network_mode = offline" in (folder / "user/__manager/config.ini").read_text()
    assert {pack.name: pack.state for pack in started.trial.packs} == {"broken": "failed", "fine": "loaded"}
    assert "not_there" in started.trial.packs[0].lines[-1]
    assert tree(tmp_path) == before and not folder.exists()


@pytest.mark.skipif(os.name == "nt", reason="makes a symbolic link")
def test_the_temporary_folder_may_be_behind_a_link_as_on_macos(tmp_path, monkeypatch):
    (tmp_path / "private").mkdir()
    (tmp_path / "var").symlink_to("private")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "var"))
    with start(make_serving(tmp_path / "ComfyUI")) as started:
        assert started.trial.stop is None and started.server


def test_desktops_own_folders_are_in_the_trial(tmp_path, monkeypatch):
    for name in ("APPDATA", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(tmp_path))
    root, base = make_serving(tmp_path / "Programs/ComfyUI/resources/ComfyUI"), tmp_path / "我的 ComfyUI"
    page, models = root / "web_custom_versions/desktop_app", tmp_path / "ComfyUI/extra_models_config.yaml"
    for folder in (base / "custom_nodes", base / "user", page, models.parent):
        folder.mkdir(parents=True)
    models.write_text("{}")
    (models.parent / "config.json").write_text(json.dumps({"basePath": str(base)}))
    (base / "user/comfyui.db").write_text("old")
    add_pack(base, "broken", "import not_there")
    with start(root) as started:
        assert [(pack.name, pack.state) for pack in started.trial.packs] == [("broken", "failed")]
        argv = started.server.get("/system_stats")["system"]["argv"]
        assert str(page) in argv and f"--extra-model-paths-config={models}" in argv
        assert (started.record.folder / "user/comfyui.db").read_text() == "oldmigrated"


def test_a_crash_dump_spells_every_path():
    path = "D:\\x64\\users\\José·绘画🎨\\a.py"
    written = path.encode("ascii", "backslashreplace").decode()
    dump = f'Stack (most recent call first):\n  File "{written}", line 2 in run\n'
    assert dumped_frames(dump) == [(path, "2", "run")]


@pytest.mark.parametrize(("packs", "loaded"), [([], []), (["b", "-c.py"], ["-c.py", "b"])])
def test_a_subset_loads_only_those(tmp_path, packs, loaded):
    root = make_serving(tmp_path, packs={"a": "raise SystemExit", "b": ""})
    (root / "custom_nodes/-c.py").write_text("NODE_CLASS_MAPPINGS = {}")
    with start(root, packs=packs) as started:
        assert started.trial.came_up and [pack.name for pack in started.trial.packs] == loaded


@pytest.mark.parametrize(
    ("code", "kind", "status"),
    [
        ("import sys; sys.exit()", "exit", 0),
        (
            "import threading, time; threading.Thread(target=time.sleep, args=[600]).start(); exit(3)",
            "exit",
            3,
        ),
        ("import os; os._exit(7)", "exit", 7),
        ("import os, sys; os.execv(sys.executable, [sys.executable, *sys.argv])", "exit", 1),
        ("raise KeyboardInterrupt", "error", 1),
        pytest.param("import ctypes; ctypes.string_at(0)", "crash", -11, marks=linux),
        ("import time; time.sleep(600)", "stall", None),
        ("input('Continue?')", "stall", None),
        # The expression holds the interpreter's lock, so that no Python code can report the stack.
        ("import re; re.match('(a*)*b', 'a' * 99)", "stall", None),
    ],
)
def test_an_end_or_a_stall_names_the_pack(tmp_path, code, kind, status):
    root = make_serving(tmp_path, packs={"a": "print('hello from a')", "坏的": code})
    with start(root, stalls="坏的" if kind == "stall" else None) as started:
        stop = started.trial.stop
    assert (started.server, stop.kind, stop.code, stop.pack) == (None, kind, status, "坏的")
    assert "hello from a" not in stop.lines
    assert "_exit" in code or any(f"坏的{os.sep}__init__.py:2" in line for line in stop.stack)


def test_the_last_words_of_a_pack_that_hangs_are_kept(tmp_path):
    root = make_serving(tmp_path, packs={"a": "import time; print('Downloading'); time.sleep(600)"})
    with start(root, stalls="a") as started:
        stop = started.trial.stop
    assert stop.lines == ["Downloading"] and len(stop.stack) == 1


def test_prestartup_scripts_are_watched_too(tmp_path):
    root = make_serving(tmp_path)
    add_pack(root, "a", prestartup="raise ValueError('no config')")
    add_pack(root, "b", prestartup="raise SystemExit(4)")
    with start(root) as started:
        assert (started.trial.stop.pack, started.trial.stop.code) == ("b", 4)
        assert started.trial.packs[0].prestartup_error == "ValueError: no config"


def test_a_pack_is_named_by_its_code_after_the_loading_has_ended(tmp_path):
    root = make_serving(tmp_path, packs={"a": "import server\nserver.say = lambda line: 1 / 0", "b": ""})
    with start(root) as started:
        assert (started.trial.stop.kind, started.trial.stop.pack) == ("error", "a")
        assert "comfy_checks_trial" not in started.record.printed()


def test_a_comfyui_that_cannot_be_kept_from_the_readers_files_is_not_started(tmp_path):
    root = make_serving(tmp_path, packs={"a": "open('ran', 'w')"})
    parser = root / "comfy/cli_args.py"
    parser.write_text(parser.read_text("utf-8").replace("--temp-directory", "--other"), "utf-8")
    with start(root) as started:
        assert started.trial.obstacle == "--temp-directory" and not (root / "ran").exists()


def test_packs_cannot_change_packages(tmp_path):
    call = "import subprocess, sys; subprocess.check_call([sys.executable, '-m', 'pip', {}])"
    packs = {
        "a": call.format("'uninstall', '-y', 'not-installed'"),
        "b": "import os; assert os.environ['PIP_DRY_RUN'] == os.environ['PIP_NO_INDEX'] == '1'",
    }
    with start(make_serving(tmp_path, packs=packs)) as started:
        a, b = started.trial.packs
    assert a.installs and "changes no packages" in a.lines[-1]
    assert (b.state, b.installs) == ("loaded", False)


SPAWNS = """
import os, pathlib, subprocess, sys, time
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"], start_new_session={escapes})
pathlib.Path("pids.new").write_text(f"{{os.getpid()}} {{child.pid}}")
os.rename("pids.new", "pids")
time.sleep(600)
"""
DOCTOR = """
import sys
from comfy_checks.probes.install import locate
from comfy_checks.probes.engine.runner import open_runner
from comfy_checks.probes.trial import trial_start
target = locate(sys.argv[1], sys.executable)
with open_runner(target.env, 600) as runner, trial_start(target, runner):
    pass
"""


@linux
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_no_process_and_no_file_outlives_the_doctor(tmp_path, name):
    root = make_serving(tmp_path / "ComfyUI", packs={"a": SPAWNS.format(escapes=name != "SIGKILL")})
    (temp := tmp_path / "temp").mkdir()
    with subprocess.Popen(
        [sys.executable, "-c", DOCTOR, root],
        env={**os.environ, "TMPDIR": str(temp)},
        stderr=subprocess.DEVNULL,
        # A shell's background job would hand down an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as doctor:
        assert eventually((root / "pids").exists)
        doctor.send_signal(getattr(signal, name))
    pids = (root / "pids").read_text().split()
    assert eventually(lambda: not any(map(alive, pids)))
    assert [path for path in temp.rglob("*") if path.is_file()] == []
