"""Repairs on a portable install, made by a .pyz that runs on the very Python it repairs."""

import contextlib
import json
import subprocess

import pytest

from handbook.portable.archive import pyz
from tests.repairs import wheels
from tests.repairs.crashes import tree
from tests.repairs.disks import filled, small_disk
from tests.standin import make_comfyui

from .portable import DOCTOR_PYTHON, LAUNCHER

CRASHES = r"H:\tests\repairs\crashes.py"
UNLOCK = ("fix", "kitchen-unlock", "--apply", "--force")


@pytest.fixture(scope="module")
def archive(machine):
    path = machine.drives["C"] / "repairs.pyz"
    path.write_bytes(pyz())
    return path


@pytest.fixture
def run(archive):
    def run(portable, *words, expect):
        ran = portable.python(archive, *words, "--json")
        assert (ran.code, ran.stderr) == (expect in ("refused", "rolled-back", "interrupted"), b""), ran.text
        result = json.loads(ran.stdout)
        assert result["outcome"] == expect, result
        return result

    return run


@pytest.fixture
def gated(make_portable):
    portable = make_portable(torch=None, headers=False)
    for files in (wheels.torch(), wheels.kitchen()):
        wheels.unpack(files, portable.site_packages)
    portable.gate = portable.root / "comfy/quant_ops.py"
    portable.gate.write_bytes("# 注释\n".encode() + portable.gate.read_bytes().replace(b"\n", b"\r\n"))
    return portable


def test_the_unlock_and_a_read_only_file(gated, run):
    before, old = tree(gated.root), gated.gate.read_bytes()
    gated.gate.chmod(0o444)
    assert "read-only" in run(gated, *UNLOCK, expect="refused")["summary"]
    gated.gate.chmod(0o644)
    undo = run(gated, *UNLOCK, expect="applied")["commands"][-1]
    assert gated.gate.read_bytes() == old.replace(b"(13,)", b"(12,)")
    gated.gate.chmod(0o444)
    assert "read-only" in run(gated, "undo", expect="refused")["summary"]
    gated.gate.chmod(0o644)
    gated.paste(undo).check()
    assert tree(gated.root) == before


def test_a_kill_at_every_write(make_portable, machine):
    ran = machine.run(DOCTOR_PYTHON, CRASHES, "sweep", machine.drives["D"] / "绘画", timeout=900).check()
    assert min(map(int, ran.stdout.split())) > 15


def test_a_full_disk(gated, machine):
    with small_disk(machine.drives["D"] / "small") as disk:
        root = make_comfyui(disk / "ComfyUI")
        before = tree(root)
        where = (
            f"--comfyui={machine.windows_path(root)}",
            f"--python={machine.windows_path(gated.python_exe)}",
        )
        for pages in (0, 2):
            with filled(disk, pages):
                ran = gated.comfy_checks(*UNLOCK, *where)
            assert (ran.code, "No space left" in ran.text) == (1, True), ran.text
            assert tree(root) == before
        gated.comfy_checks(*UNLOCK, *where).check()
        assert tree(root) != before
        with filled(disk):
            gated.comfy_checks("undo", *where).check()
        assert tree(root) == before


@contextlib.contextmanager
def waiting(portable, python, script, code=""):
    (portable.root / script).write_text(f"{code}\nprint(flush=True); input()")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    env = {**portable.machine.env, "LC_CTYPE": "C.UTF-8"}
    with subprocess.Popen(
        ["wine", python, "-s", rf"ComfyUI\{script}"], cwd=portable.outer, env=env, **pipes
    ) as other:
        assert other.stdout.readline()
        yield
        other.communicate(b"\r\n")


def test_comfyui_or_another_repair_stops_a_repair(gated, machine):
    python = machine.windows_path(gated.python_exe)
    lock = "from comfy_checks.repairs.lock import *; held = exclusive(Path('ComfyUI')); held.__enter__()"
    with waiting(gated, DOCTOR_PYTHON, "repair.py", lock):
        assert "Another repair" in gated.comfy_checks(*UNLOCK).text
    main = (gated.root / "main.py").read_bytes()
    with waiting(gated, python, "main.py"):
        assert "ComfyUI is running" in gated.comfy_checks(*UNLOCK).text
    # The repair's trial starts would wait for the other main.py until their time ran out.
    (gated.root / "main.py").write_bytes(main)
    with waiting(gated, python, "tool.py"):
        gated.comfy_checks(*UNLOCK).check()


def test_the_corrected_launcher_starts(gated, run):
    gated.write_launcher("rem 启动", flags="--normalvram --listen")
    assert "unrecognized arguments" in gated.bat().text
    run(gated, "fix", "launch-flags", "--apply", expect="applied")
    copy = gated.outer / "run_nvidia_gpu_fixed.bat"
    assert copy.read_bytes() == (gated.outer / LAUNCHER).read_bytes().replace(b" --normalvram", b"")
    assert "ComfyUI version" in gated.bat(copy).check().text


@pytest.mark.proves("triton.matches-torch")
def test_a_wrong_triton_windows(make_portable, run):
    portable = make_portable("triton-3.6")

    def files():
        """Undo brings back the very same files."""
        return {p: p.stat().st_ino for p in portable.home.rglob("*") if p.is_file() and p.suffix != ".pyc"}

    before = files()
    result = run(portable, "fix", "triton", "--apply", expect="applied")
    assert result["packages"] == [
        {"name": "triton-windows", "before": "3.6.0.post26", "after": "3.3.1.post21"}
    ]
    assert portable.python("-c", "import triton; print(triton.__version__)").text.strip() == "3.3.1"
    run(portable, "undo", expect="undone")
    assert files() == before
