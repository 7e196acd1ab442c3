"""The live checks on a real NVIDIA card. They need torch and no network, and leave a recording."""

import os
import sys

import pytest

from comfy_checks import diagnose
from comfy_checks.analysis import kernels
from comfy_checks.probes.install import locate
from comfy_checks.probes.machine.nvml import probe_driver
from comfy_checks.probes.python.live import compare_kitchen
from handbook import recordings
from tests.standin import make_comfyui

from . import gpu_recording
from .interpreters import ask, needs, replace

pytestmark = [pytest.mark.gpu, needs("torch")]
# For each job, so that one that hangs cannot use up a machine that is lent for ten minutes.
SECONDS = 120
KITCHEN = needs("triton", "comfy_kitchen")


@pytest.fixture(scope="module", autouse=True)
def card():
    if not probe_driver(None, None).gpus:
        pytest.skip("no NVIDIA GPU")
    if not ask("import torch\nanswer = torch.cuda.is_available()"):
        pytest.skip("this torch cannot use the GPU")


@pytest.fixture(scope="module")
def report(tmp_path_factory, card):
    root = make_comfyui(tmp_path_factory.mktemp("ComfyUI"), requirements=[])
    report = diagnose(root, python=sys.executable, args="", live=True, timeout=SECONDS)
    if report._snapshot.live and report._snapshot.live.short_of_vram:
        pytest.skip(report["live.cuda-op"].summary)
    gpu_recording.write(report._snapshot, root, recordings.FOLDER)
    return report


@pytest.mark.parametrize("check", recordings.ON_GPU)
def test_what_needs_only_torch_passes(report, check):
    assert report[check].status == "pass", report[check].to_dict()


@pytest.mark.parametrize("check", ["live.triton-kernel", "live.torch-compile", "live.cuda-extension"])
def test_what_needs_a_compiler_passes(report, check):
    if report[check].status == "skip":
        pytest.skip(report[check].summary)
    assert report[check].status == "pass", report[check].to_dict()


@KITCHEN
def test_each_backend_is_right_except_where_the_lab_says_that_it_cannot_compile(report):
    s = report._snapshot
    assert s.live.backends["eager"] and s.live.backends["triton"]
    wrong = {(name, op.name) for name, operations in s.live.backends.items() for op in operations if op.wrong}
    assert wrong == {("triton", name) for name in kernels.crashing_here(s)}, s.live.backends
    assert report["live.kitchen-backends"].status in ("pass", "info")


@pytest.mark.proves("live.oom-recovery")
@pytest.mark.parametrize(("flags", "allocator"), [("--cuda-malloc", "cudaMallocAsync"), ("", "native")])
def test_the_cap_causes_a_real_oom_with_either_allocator(comfyui, flags, allocator):
    (comfyui / "cuda_malloc.py").write_text(
        "import os\nfrom comfy.cli_args import args\n"
        "if args.cuda_malloc: os.environ['PYTORCH_CUDA_ALLOC_CONF'] = 'backend:cudaMallocAsync'\n"
    )
    check = "live.oom-recovery"
    report = diagnose(comfyui, python=sys.executable, args=flags, live=True, only=check, timeout=SECONDS)
    assert (report[check].status, report._snapshot.live.allocator) == ("pass", allocator)
    assert report._snapshot.live.overflow.refusal.startswith("OutOfMemoryError")


def test_nvml_and_torch_name_the_same_card(report):
    s = report._snapshot
    seen = s.torch_gpus.gpus[0]
    assert (s.gpu.uuid, s.gpu.name, s.gpu.arch) == (seen.uuid, seen.name, seen.arch)
    assert s.gpu in s.driver.gpus


@pytest.mark.proves("torch.sees-gpu")
def test_a_hidden_card(comfyui):
    check = "torch.sees-gpu"
    finding = diagnose(comfyui, python=sys.executable, args="--cuda-device 99", only=check)[check]
    assert (finding.status, finding.problem) == ("fail", "launch-flags")


@KITCHEN
@pytest.mark.proves("live.kitchen-backends")
def test_a_wrong_triton_kernel_is_not_verified(report, comfyui, environment, runner, monkeypatch):
    source = environment.copy_kitchen() / "backends/triton/rope.py"
    replace(source, "return _apply_rope(x, freqs_cis)[0]", "return _apply_rope(x, -freqs_cis)[0]")
    # An offline run has the package on PYTHONPATH, ahead of the copy.
    monkeypatch.setenv("PYTHONPATH", str(environment.site), prepend=os.pathsep)
    comparison = compare_kitchen(locate(comfyui, environment.python, ""), runner)
    assert comparison.verified("eager")
    assert not comparison.verified("triton")
    assert {op.name: op.outcome for op in comparison.backends["triton"]}["apply_rope1"] == "mismatch"
