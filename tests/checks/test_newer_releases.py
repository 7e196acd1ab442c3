"""The shapes that ComfyUI's source has after 0.33, and the log where the source is not understood."""

import dataclasses
import io

import pytest

from comfy_checks.diagnosis.log_reading import read_log
from comfy_checks.evidence.facts import DynamicVram, Pinning
from comfy_checks.evidence.install import TorchBuild
from comfy_checks.evidence.machine import Driver, Gpu, Host, Memory
from comfy_checks.probes.comfyui.source import read_source
from comfy_checks.service.doctor import judge
from comfy_checks.topics.examples import GIB, set_flags, set_torch
from handbook.examples.machines import portable
from tests.probes.interpreters import replace
from tests.standin import make_comfyui

SUPPORTED = """
def dynamic_vram_supported():
    if comfy.model_management.is_nvidia():
        return True
    # A comment changes nothing.
    if comfy.model_management.is_amd():
        if comfy.model_management.rocm_version >= (7, 14):
            return True
    return False

"""
ON = "DynamicVRAM support detected and enabled"
FELL_BACK = "DynamicVRAM support disabled. Falling back to legacy ModelPatcher."


@pytest.fixture
def root(tmp_path):
    root = make_comfyui(tmp_path, "0.33.0")
    replace(root / "comfyui_version.py", "0.33.0", "0.45.0")
    replace(root / "main.py", "and is_nvidia()", "and dynamic_vram_supported()")
    replace(root / "main.py", "if args.enable_dynamic_vram or", f"{SUPPORTED}if args.enable_dynamic_vram or")
    memory = root / "comfy/model_management.py"
    replace(memory, "get_disk_swap_total()", "swap")
    swap = "swap = 0 if comfy.system_memory.cgroup_memory_limit() is not None else get_disk_swap_total()"
    replace(memory, "MAX_PINNED_MEMORY = max", f"{swap}\n            MAX_PINNED_MEMORY = max")
    return root


@pytest.fixture
def s(root):
    s = portable()
    s.facts, s.log = dataclasses.replace(read_source(root), parser=s.facts.parser), None
    return s


def log(s, *lines, version="0.45.0"):
    s.log = read_log(io.BytesIO("\n".join([*lines, f"ComfyUI version: {version}", ""]).encode()))


def test_the_newer_shapes_are_read(s):
    assert s.facts.dynamic_vram == DynamicVram(True, False, "2.8", True, "7.14")
    assert s.facts.pinning == Pinning(0.4, 0.9, 0.4, 4, 16, knows_containers=True)
    assert [judge(s)[check].status for check in ("oom.dynamic-vram", "oom.pinning")] == ["pass", "pass"]


def test_a_further_condition_is_not_guessed_at(root):
    replace(root / "main.py", "    return False", "    return is_intel_xpu()")
    replace(root / "comfy/model_management.py", "swap = 0 if", "swap = 1 if")
    assert (read_source(root).dynamic_vram, read_source(root).pinning) == ("unknown", "unknown")


@pytest.mark.parametrize(
    ("rocm", "dynamic", "highvram"), [("7.14.0", "pass", "warn"), ("7.2.1", "skip", "pass")]
)
def test_amd_has_dynamic_vram_from_its_rocm_on(s, rocm, dynamic, highvram):
    s.python.torch, s.driver = TorchBuild("2.12.0+rocm", hip=rocm), Driver()
    assert judge(s)["oom.dynamic-vram"].status == dynamic
    set_flags(s, "--highvram")
    assert judge(s)["flags.effects"].status == highvram


@pytest.mark.parametrize(
    ("knows", "status", "limit"), [(True, "pass", "16.0 GiB of 32.0"), (False, "warn", "230.4")]
)
def test_a_container_pins_by_its_own_limit_and_no_swap(s, knows, status, limit):
    s.host, s.memory = Host("linux", "posix"), Memory(256 * GIB, 64 * GIB, container_limit=32 * GIB)
    s.facts.pinning.knows_containers = knows
    finding = judge(s)["oom.pinning"]
    assert (finding.status, limit in finding.summary) == (status, True)


@pytest.mark.parametrize(
    ("lines", "version", "status"),
    [
        ([ON], "0.45.0", "pass"),
        ([FELL_BACK], "0.45.0", "warn"),
        ([], "0.45.0", "skip"),
        ([ON], "0.31.0", "skip"),
    ],
)
def test_this_releases_log_settles_what_the_source_does_not(s, lines, version, status):
    s.facts.dynamic_vram = "unknown"
    log(s, *lines, version=version)
    assert judge(s)["oom.dynamic-vram"].status == status


def test_an_old_torch_is_still_named_as_the_cause(s):
    s.facts.dynamic_vram = "unknown"
    set_torch(s, "2.7.1+cu128", "12.8")
    log(s, FELL_BACK)
    assert "needs torch 2.8" in judge(s)["oom.dynamic-vram"].evidence[0]


def test_lowvram_does_act_once_the_log_shows_the_old_loader(s):
    set_flags(s, "--lowvram")
    assert judge(s)["flags.effects"].status == "warn"
    log(s, FELL_BACK)
    assert judge(s)["flags.effects"].status == "pass"


def test_a_flag_that_was_since_removed_is_no_broken_package(s):
    log(s, "Dynamic vram disabled with argument.")
    assert judge(s)["oom.dynamic-vram"].commands == ()


@pytest.mark.parametrize(
    ("known", "ram", "limit"), [(False, 32768, "10.0"), (True, 32768, "10.0"), (True, 16384, "12.8")]
)
def test_the_pinned_limit_comes_from_the_log(s, known, ram, limit):
    s.facts.pinning = s.facts.pinning if known else "unknown"
    log(s, f"Total VRAM 12282 MB, total RAM {ram} MB", "Enabled pinned memory 10240.0")
    assert judge(s)["oom.pinning"].summary.startswith(f"ComfyUI may pin up to {limit} GiB")


@pytest.mark.parametrize(
    ("version", "flags", "card"),
    [
        ("0.33.0", "", "0"),
        ("0.33.0", "--default-device 1", "1"),
        ("0.33.0", "--cuda-device 1,0", "1"),
        ("0.33.0", "--cuda-device 1", None),
        ("0.45.0", "", None),
        ("0.45.0", "--cuda-device all", "0"),
    ],
)
def test_one_card_is_advised_only_where_several_start_and_it_stays_the_same_card(s, version, flags, card):
    s.facts.version = version
    set_flags(s, flags)
    s.driver.gpus.append(Gpu("NVIDIA GeForce RTX 3060", 86))
    log(s, "got prompt", "RuntimeError: HostBuffer.read_file_slice failed", version=version)
    steps = judge(s)["oom.regressions"].by_hand
    assert [step.split()[4] for step in steps if "--cuda-device" in step] == ([f"{card},"] if card else [])
