"""The real pynvml over a fake of the driver's C library, so that its own conversions and errors apply."""

import subprocess
import sys

import pynvml
import pytest

from comfy_checks.evidence.machine import Gpu
from comfy_checks.probes.machine.nvml import probe_driver

GIB = 2**30
# What the WDDM driver puts in place of a process's memory.
NOT_AVAILABLE = 2**64 - 1
# No system gives a process such a number.
PID = 2**31 - 5


class Library:
    """One RTX 3090. Each method has the C function's name and arguments; returning nothing is success."""

    def __init__(self):
        self.compute, self.graphics, self.names = {}, {}, {}
        self.errors, self.absent, self.open = {}, set(), 0

    def __getattr__(self, name):
        if name in self.absent:
            raise AttributeError(name)
        function = object.__getattribute__(self, name.removeprefix("nvml"))
        return lambda *args: self.errors.get(name) or function(*(getattr(a, "_obj", a) for a in args)) or 0

    def InitWithFlags(self, flags):
        self.open += 1

    def Shutdown(self):
        self.open -= 1

    def SystemGetDriverVersion(self, text, size):
        text.value = b"572.16"

    def SystemGetCudaDriverVersion(self, version):
        version.value = 12080

    def DeviceGetCount_v2(self, count):
        count.value = 1

    def DeviceGetHandleByIndex_v2(self, index, handle):
        pass

    def DeviceGetName(self, handle, text, size):
        text.value = b"NVIDIA GeForce RTX 3090"

    def DeviceGetUUID(self, handle, text, size):
        text.value = b"GPU-1"

    def DeviceGetCudaComputeCapability(self, handle, major, minor):
        major.value, minor.value = 8, 6

    def DeviceGetMemoryInfo_v2(self, handle, memory):
        memory.total, memory.reserved, memory.used = 24 * GIB, GIB, 3 * GIB

    def DeviceGetMemoryInfo(self, handle, memory):
        memory.total, memory.used = 24 * GIB, 4 * GIB

    def DeviceGetComputeRunningProcesses_v3(self, handle, count, table):
        return self.fill(self.compute, count, table)

    def DeviceGetGraphicsRunningProcesses_v3(self, handle, count, table):
        return self.fill(self.graphics, count, table)

    def fill(self, processes, count, table):
        count.value = len(processes)
        if processes and table is None:
            return pynvml.NVML_ERROR_INSUFFICIENT_SIZE
        for index, (pid, used) in enumerate(processes.items()):
            table[index].pid, table[index].usedGpuMemory = pid, used

    def SystemGetProcessName(self, pid, text, size):
        if pid.value not in self.names:
            return pynvml.NVML_ERROR_NO_PERMISSION
        text.value = self.names[pid.value]


@pytest.fixture
def nvml(monkeypatch):
    library = Library()
    monkeypatch.setattr(pynvml, "nvmlLib", library)
    monkeypatch.setattr(pynvml, "_nvmlGetFunctionPointer_cache", {})
    yield library
    assert library.open == 0


def card(root=None):
    return probe_driver(root, None).gpus[0]


def test_driver_and_card(nvml):
    driver = probe_driver(None, None)
    assert (driver.version, driver.cuda, driver.error) == ("572.16", "12.8", None)
    assert driver.gpus == [Gpu("NVIDIA GeForce RTX 3090", 86, 24 * GIB, 3 * GIB, "GPU-1", [])]


def test_a_driver_that_was_updated_while_loaded(nvml):
    nvml.errors["nvmlInitWithFlags"] = pynvml.NVML_ERROR_LIB_RM_VERSION_MISMATCH
    assert "mismatch" in probe_driver(None, None).error.lower()


def test_an_old_driver_without_the_newer_functions(nvml):
    nvml.absent = {
        "nvmlDeviceGetMemoryInfo_v2",
        "nvmlDeviceGetComputeRunningProcesses_v3",
        "nvmlDeviceGetGraphicsRunningProcesses_v3",
    }
    assert (card().used, card().processes) == (4 * GIB, None)


@pytest.mark.parametrize(
    "function", [name for name in vars(Library) if name.startswith(("Device", "System"))]
)
def test_any_one_call_may_fail(nvml, function):
    nvml.compute, nvml.errors = {PID: GIB}, {f"nvml{function}": pynvml.NVML_ERROR_GPU_IS_LOST}
    lists_no_card = function in ("DeviceGetCount_v2", "DeviceGetHandleByIndex_v2")
    assert len(probe_driver(None, None).gpus) == (0 if lists_no_card else 1)


def test_wddm_gives_no_memory_per_process(nvml):
    nvml.compute = {PID: NOT_AVAILABLE}
    nvml.graphics = {PID: NOT_AVAILABLE, PID + 1: NOT_AVAILABLE, PID + 2: NOT_AVAILABLE}
    nvml.names = {PID: rb"D:\AI - new\python.exe", PID + 1: "D:\\游戏\\game.exe".encode("gbk")}
    assert [(p.name, p.used) for p in card().processes] == [("python.exe", None), ("?", None), ("?", None)]
    assert card().used == 3 * GIB


def test_a_command_line_is_not_kept(nvml):
    nvml.graphics, nvml.names = {PID: GIB}, {PID: b"/opt/browser/chrome --type=gpu --key=/secret"}
    assert [(p.name, p.used) for p in card().processes] == [("chrome", GIB)]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_this_comfyui_is_told_from_another(nvml, tmp_path):
    (tmp_path / "main.py").write_text("print(flush=True); input()")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "main.py"], cwd=tmp_path, **pipes) as running:
        running.stdout.readline()
        nvml.compute = {running.pid: GIB}
        assert card(tmp_path).processes[0].is_comfyui
        assert not card(tmp_path / "other").processes[0].is_comfyui
        # In a container the driver lists the host's number for it.
        nvml.compute = {PID: GIB}
        assert [(p.name, p.is_comfyui) for p in card(tmp_path).processes] == [("?", False)]
        assert [
            probe_driver(root, None).comfyui_running for root in (tmp_path, tmp_path / "other", None)
        ] == [True, False, None]
