"""How results that only a GPU gives are judged and drawn, on constructed snapshots."""

import sys
from xml.etree import ElementTree

import pytest

from comfy_checks.core.errors import InputError
from comfy_checks.evidence.install import Failure
from comfy_checks.evidence.live import Operation
from comfy_checks.evidence.machine import GpuProcess
from comfy_checks.service.doctor import judge
from comfy_checks.topics.examples import GIB, ran_live, set_flags, set_gpu, set_torch
from comfy_checks.topics.oom_order.vram_budget import vram_budget
from handbook.examples.machines import portable

KITCHEN = "live.kitchen-backends"


@pytest.fixture
def s():
    snapshot = portable()
    ran_live(snapshot)
    return snapshot


def test_a_backend_behind_the_gate_shows_its_gain(s):
    set_torch(s, "2.9.1+cu128", "12.8")
    finding = judge(s)[KITCHEN]
    assert finding.status == "info"
    assert "2.0 times" in finding.summary


@pytest.mark.parametrize(
    ("backend", "cuda", "outcome", "status"),
    [
        ("cuda", "13.0", "mismatch", "fail"),
        ("cuda", "13.0", "error", "warn"),
        ("cuda", "12.8", "mismatch", "info"),
        ("triton", "13.0", "error", "pass"),
        ("eager", "13.0", "error", "info"),
        ("eager", "13.0", "mismatch", "fail"),
    ],
)
def test_only_a_backend_in_use_raises_an_alarm(s, backend, cuda, outcome, status):
    set_torch(s, "2.9.1", cuda)
    s.live.backends[backend][0] = Operation("some_operation", outcome)
    finding = judge(s)[KITCHEN]
    assert finding.status == status
    assert f"{backend} some_operation: not a valid result" in finding.evidence


@pytest.mark.parametrize(
    ("failure", "status"),
    [
        (Failure("timeout", seconds=90), "warn"),
        (Failure("error", ["torch.OutOfMemoryError: CUDA out of memory."]), "skip"),
        (Failure("crash", code=0xC0000005), "fail"),
    ],
)
@pytest.mark.parametrize(
    ("step", "check"),
    [
        ("live_device.choose", "live.cuda-op"),
        ("live_torch.operation", "live.cuda-op"),
        ("live_triton.kernel", "live.triton-kernel"),
        ("live_kitchen.cuda", KITCHEN),
    ],
)
def test_our_own_limits_are_no_fault_of_the_install(s, step, check, failure, status):
    s.failures[step] = failure
    assert judge(s)[check].status == status


def test_triton_failing_on_an_old_card_that_does_not_use_it_is_no_alarm(s):
    set_gpu(s, "NVIDIA GeForce RTX 2060", 75)
    s.failures["live_triton.kernel"] = Failure("error", ["RuntimeError: PassManager::run failed"])
    assert judge(s)["live.triton-kernel"].status == "info"


def test_the_budget_adds_up_and_leaves_comfyui_its_own_share(s):
    set_flags(s, "--reserve-vram 1 --vram-headroom 2")
    s.gpu.used, s.gpu.processes = 9 * GIB, [GpuProcess(1, "python", 8 * GIB, is_comfyui=True)]
    assert list(vram_budget(s).parts().values()) == [GIB, 8 * GIB, GIB, 2 * GIB, 0]
    assert judge(s)["live.vram"].status == "pass"


def test_under_wddm_a_running_comfyui_is_not_blamed(s):
    s.gpu.used, s.gpu.processes = 12 * GIB, [GpuProcess(1, "python.exe")]
    assert judge(s)["live.vram"].status == "info"


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    ("name", "label"), [("vram", "Free for models: 10.9 GiB"), ("backends", "apply_rope1")]
)
def test_a_chart_holds_the_figures_and_the_cards_name_as_text(s, name, label):
    pytest.importorskip("matplotlib")
    s.live.name = s.gpu.name = s.torch_gpus.gpus[0].name = r"显卡 <b>$\x$"
    text = "".join(ElementTree.fromstring(judge(s).plot(name)._repr_svg_()).itertext())
    assert label in text
    assert s.live.name in text


@pytest.mark.parametrize("name", ["vram", "backends"])
def test_without_data_or_matplotlib_there_is_a_sentence(s, name, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "install matplotlib" in repr(judge(s).plot(name))
    s.live = s.driver = s.torch_gpus = None
    chart = judge(s).plot(name)
    assert chart._repr_svg_() is None
    assert repr(chart).startswith("There is nothing to draw. ")


def test_an_unknown_chart_is_refused(s):
    with pytest.raises(InputError, match="vram, backends"):
        judge(s).plot("ram")


@pytest.mark.parametrize(
    ("error", "problem", "installs"),
    [
        ("No module named 'sympy'", "requirements-outdated", "install torch=="),
        ("No module named 'torch._inductor.ir'", "binary-mismatch", "--force-reinstall --no-deps torch=="),
        ("No module named 'triton.ops'", "triton-mismatch", "triton-windows=="),
    ],
)
def test_triton_is_blamed_for_torch_compile_only_where_it_may_be_at_fault(s, error, problem, installs):
    s.failures["live_torch.compiled"] = Failure("error", [f"ModuleNotFoundError: {error}"])
    finding = judge(s)["live.torch-compile"]
    assert finding.problem == problem
    assert installs in finding.fix.replace('"', "")
