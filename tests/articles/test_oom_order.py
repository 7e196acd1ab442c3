"""Launch flags in a real launcher that is really run, and logs that a real ComfyUI wrote."""

import subprocess
import sys
from pathlib import Path

import pytest

from comfy_checks import diagnose
from tests.probes.interpreters import bare_python
from tests.standin import make_comfyui

LOGS = Path(__file__).parent.parent / "logs/fixtures"
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the launcher here is a shell script")
# This machine's memory, and the stand-in's lack of torch.
OTHERS = ("system-memory", "torch-no-cuda")


def launch(root, flags, **options):
    """Start the launcher, then give what it printed and what the doctor raises about flags and memory."""
    (root / "run.sh").write_text(f"'{bare_python()}' -B main.py {flags}\n")
    started = subprocess.run(["sh", "run.sh"], cwd=root, capture_output=True, text=True, check=False)
    report = diagnose(root, only="oom-order", quick=True, **options)
    ours = [f for f in report.findings if f.status in ("fail", "warn") and f.problem not in OTHERS]
    return started, [finding.check for finding in ours]


@pytest.mark.proves("flags.accepted")
@pytest.mark.parametrize("flags", ["--normalvram", "--highvram --lowvram", "--reserve-vram 1GB"])
def test_flags_that_stop_the_start(tmp_path, flags):
    root = make_comfyui(tmp_path)
    started, raised = launch(root, flags)
    assert (started.returncode, raised) == (2, ["flags.accepted"])
    assert started.stderr.split("error: ")[1].strip() in diagnose(root, quick=True)["flags.accepted"].summary
    started, raised = launch(root, "")
    assert (started.returncode, raised) == (0, [])


@pytest.mark.proves("flags.effects", "oom.reserve", "oom.cache")
@pytest.mark.parametrize(
    ("flags", "check", "proof"),
    [
        ("--highvram", "flags.effects", "not enables_dynamic_vram()"),
        ("--reserve-vram 0.2", "oom.reserve", "reserve(args) < reserve(parser.parse_args([]))"),
        ("--cache-lru 20", "oom.cache", "args.cache_lru == 20"),
    ],
)
def test_flags_that_start_and_do_harm(tmp_path, flags, check, proof):
    root = make_comfyui(tmp_path)
    with (root / "main.py").open("a") as main:
        main.write(
            "from comfy.cli_args import parser\n"
            "def reserve(args):\n"
            "    names = {'args': args, 'WINDOWS': False, 'is_nvidia': bool, 'is_amd': bool}\n"
            "    exec(open('comfy/model_management.py').read(), names)\n"
            "    return names['EXTRA_RESERVED_VRAM']\n"
            f"print({proof})\n"
        )
    for given, harmed, expected in [(flags, "True", [check]), ("", "False", [])]:
        started, raised = launch(root, given)
        assert (started.stdout.split()[-1], raised) == (harmed, expected)


@pytest.mark.proves("oom.startup")
def test_a_flag_that_never_arrived(tmp_path):
    root, log = make_comfyui(tmp_path), LOGS / "recorded-start.log"
    assert launch(root, "", log=log)[1] == ["oom.startup"]
    assert launch(root, "--cpu", log=log)[1] == []


@pytest.mark.proves("oom.leaks")
def test_a_model_that_was_really_leaked(tmp_path):
    assert launch(make_comfyui(tmp_path), "--cpu", log=LOGS / "recorded-leak.log")[1] == ["oom.leaks"]
