"""A trial start in a portable install's own Python, and what is left of it afterwards."""

import json

import pytest

from tests.trial.serving import add_pack, eventually

from .machine import USER
from .portable import DOCTOR_PYTHON

# It leaves a child behind whose parent has gone, which taskkill's tree would miss.
SPAWNS = """
import subprocess, sys, time
sleep = "import subprocess, sys; subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)'])"
subprocess.run([sys.executable, "-c", sleep])
open("waiting", "w").close()
time.sleep(600)
"""
# Runs the doctor, and once the pack is waiting, does to it what a key or the window's close button does.
INTERRUPTED = """
import os, signal, sys, threading, time
from comfy_checks.cli import main
def interrupt():
    while not os.path.exists("waiting"):
        time.sleep(0.1)
    signal.raise_signal(signal.SIGINT) if sys.argv[1] == "ctrl-c" else os._exit(9)
threading.Thread(target=interrupt, daemon=True).start()
sys.exit(main(["doctor", "--start", "--only=start"]))
"""
COUNT = "from comfy_checks.probes import windows; print(sum('python' in n for _, n in windows.processes().values()))"


@pytest.fixture
def portable(make_portable):
    made = make_portable(torch=None, headers=False)
    return made


def other_pythons(portable):
    return int(portable.run(DOCTOR_PYTHON, "-c", COUNT).check().stdout) - 1


def scratch(portable):
    return set((portable.machine.drives["C"] / "users" / USER).rglob("comfy-checks-*"))


@pytest.mark.proves("start.completes")
def test_a_pack_that_exits_is_found_and_turned_off(portable):
    add_pack(portable.root, "fine", "print('\\N{ROCKET} ready')")
    add_pack(portable.root, "退出", "import sys; sys.exit(3)")
    before = set(portable.root.rglob("*")), scratch(portable)
    (found,) = json.loads(portable.comfy_checks("bisect", "--json").stdout)["findings"]
    assert found["subjects"] == ["退出"], (found["summary"], found["evidence"])
    assert (set(portable.root.rglob("*")), scratch(portable)) == before
    portable.paste(found["repair"] + " --apply").check()
    after = json.loads(portable.comfy_checks("doctor", "--start", "--only=start", "--json").stdout)
    assert {one["status"] for one in after["findings"]} == {"pass"}


@pytest.mark.parametrize(("how", "status"), [("ctrl-c", 130), ("killed", 9)])
def test_no_process_outlives_the_doctor(portable, how, status):
    add_pack(portable.root, "hangs", SPAWNS)
    before = scratch(portable)
    ran = portable.run(DOCTOR_PYTHON, "-c", INTERRUPTED, how)
    assert ran.code == status, ran.text
    assert eventually(lambda: other_pythons(portable) == 0)
    assert how == "killed" or scratch(portable) == before
