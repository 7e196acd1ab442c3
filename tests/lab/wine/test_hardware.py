"""Which cards Windows lists, and which process on one is ComfyUI.

Wine has no PCI bus: its SetupAPI reads devices from the registry, and takes each for present. So a removed
card is here only what Windows also keeps of it, its driver's key.
"""

import contextlib
import json

import pytest

from .machine import lab_folder, link_tree, replace
from .portable import DOCTOR_PYTHON

PCI = r"HKLM\SYSTEM\CurrentControlSet\Enum\PCI"
DISPLAY = "{4d36e968-e325-11ce-bfc1-08002be10318}"
NO_CLASS = "{00000000-0000-0000-0000-000000000000}"
DRIVERS = rf"HKLM\SYSTEM\CurrentControlSet\Control\Class\{DISPLAY}"
INTEL = ("8086", "0300", DISPLAY)


@contextlib.contextmanager
def devices(machine, *listed):
    """List devices in the registry for a while. Each is a PCI vendor, a PCI class code, and its driver's class."""
    keys = [rf"{PCI}\VEN_{vendor}&DEV_{code}" for vendor, code, _driver in listed]
    for key, (vendor, code, driver) in zip(keys, listed, strict=True):
        values = {
            "ClassGUID": ("REG_SZ", driver),
            "HardwareID": ("REG_MULTI_SZ", rf"PCI\VEN_{vendor}&DEV_{code}&SUBSYS_88771043&REV_A1"),
            "CompatibleIDs": ("REG_MULTI_SZ", rf"PCI\VEN_{vendor}&DEV_{code}\0PCI\VEN_{vendor}&CC_{code}"),
        }
        for name, (kind, value) in values.items():
            machine.run("reg", "add", rf"{key}\0", "/v", name, "/t", kind, "/d", value, "/f").check()
    try:
        yield
    finally:
        for key in keys:
            machine.run("reg", "delete", key, "/f").check()


def adapters(machine):
    code = "from comfy_checks.probes.machine.host import probe_host; print(*probe_host({}).adapters)"
    return machine.run(DOCTOR_PYTHON, "-c", code).check().text.split()


def test_the_driver_of_a_removed_card_is_no_card(machine):
    left_behind = machine.registry_value(rf"{DRIVERS}\0007", "MatchingDeviceId", r"pci\ven_10de&dev_2204")
    with left_behind, devices(machine, ("1002", "0300", DISPLAY)):
        assert adapters(machine) == ["amd"]


def test_a_card_without_a_driver_is_a_card_and_a_chipset_is_none(machine):
    with devices(machine, INTEL, ("10DE", "0302", NO_CLASS), ("1002", "0403", NO_CLASS)):
        assert adapters(machine) == ["intel", "nvidia"]


ON_THE_CARD = """
import json, subprocess, sys
from pathlib import Path
sys.path.append("H:/")
import pynvml
from comfy_checks.probes.machine.nvml import probe_driver
from comfy_checks.probes.system.process_list import from_windows
from tests.probes.test_nvml import NOT_AVAILABLE, Library

root, python = map(Path, sys.argv[1:])
pynvml.nvmlLib = library = Library()
pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
started = [subprocess.Popen([python, name], cwd=root, **pipes) for name in ("main.py", "train.py")]
for process in started:
    pid, image = json.loads(process.stdout.readline())
    assert from_windows(pid).program == Path(image)
    library.compute[pid], library.names[pid] = NOT_AVAILABLE, image.encode()
listed = probe_driver(root, python).gpus[0].processes
print(json.dumps([[process.is_comfyui for process in listed], image]))
for process in started:
    process.communicate("\\n")
"""
# The second value is what the article on slow runs has the reader print.
WAITS = "import json, os, sys; print(json.dumps([os.getpid(), sys._base_executable]), flush=True); input()"


@pytest.mark.parametrize("venv", [False, True])
def test_comfyui_is_told_from_another_program_of_its_python(make_portable, machine, venv):
    portable = make_portable(torch=None, headers=False, folder="portable", code_page=1252)
    python = holder = portable.python_exe
    if venv:
        holder, python = portable.outer / "base/python.exe", portable.root / "venv/Scripts/python.exe"
        link_tree(lab_folder() / "python", holder.parent)
        machine.run(holder, "-m", "venv", "--without-pip", python.parents[1]).check()
    # Wine names a hard link's process after whichever link was started first.
    replace(holder, holder.read_bytes())
    for name in ("main.py", "train.py"):
        replace(portable.root / name, WAITS.encode())
    ran = machine.run(DOCTOR_PYTHON, "-c", ON_THE_CARD, portable.root, python).check()
    assert json.loads(ran.stdout) == [[True, False], machine.windows_path(holder)]
