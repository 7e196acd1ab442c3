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
from comfy_checks.frontends.cli import main
def interrupt():
    while not os.path.exists("waiting"):
        time.sleep(0.1)
    signal.raise_signal(signal.SIGINT) if sys.argv[1] == "ctrl-c" else os._exit(9)
threading.Thread(target=interrupt, daemon=True).start()
sys.exit(main(["doctor", "--start", "--only=start"]))
"""
COUNT = "from comfy_checks.probes.system import windows; print(sum('python' in n for _, n in windows.processes().values()))"


@pytest.fixture
def portable(make_portable):
    return make_portable(torch=None, headers=False)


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


@pytest.mark.parametrize("command", ["doctor", "bisect", "workflow"])
def test_a_packs_install_script_removes_no_package(portable, command):
    portable.add_metadata("victim", "1.0")
    pip = "subprocess.call(f'\"{{sys.executable}}\" -s -m pip {}', shell=True)\n"
    script = "import subprocess, sys\n" + pip.format("uninstall -y victim") + pip.format("install victim==2")
    add_pack(
        portable.root,
        "installer",
        "import subprocess, sys; subprocess.call([sys.executable, __file__[:-11] + 'install.py'])",
    )
    (portable.root / "custom_nodes/installer/install.py").write_text(script + "open(__file__ + '.ran', 'w')")
    (portable.outer / "workflow.json").write_text('{"1": {"class_type": "Theirs", "inputs": {}}}')
    words = {"doctor": ["--start", "--only=start"], "bisect": [], "workflow": ["workflow.json", "--start"]}
    before = set(portable.site_packages.rglob("*"))
    portable.comfy_checks(command, *words[command])
    assert (portable.root / "custom_nodes/installer/install.py.ran").exists()
    assert set(portable.site_packages.rglob("*")) == before
    # With no trial around it, the same script does remove the package.
    portable.python(portable.root / "custom_nodes/installer/install.py")
    assert not list(portable.site_packages.glob("victim*"))


@pytest.mark.parametrize(("how", "status"), [("ctrl-c", 130), ("killed", 9)])
def test_no_process_outlives_the_doctor(portable, how, status):
    add_pack(portable.root, "hangs", SPAWNS)
    before = scratch(portable)
    ran = portable.run(DOCTOR_PYTHON, "-c", INTERRUPTED, how)
    assert ran.code == status, ran.text
    assert eventually(lambda: other_pythons(portable) == 0)
    assert how == "killed" or scratch(portable) == before
