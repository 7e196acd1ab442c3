"""The attention jobs with the real torch, beside a SageAttention that overflows."""

import sys

import pytest

from comfy_checks import diagnose
from comfy_checks.probes.machine.card_load import card_loads
from comfy_checks.probes.machine.nvml import probe_driver

from .interpreters import ask, needs

pytestmark = needs("torch")
OVERFLOWS = """
import torch
def sageattn(q, k, v, tensor_layout, is_causal, smooth_k):
    q, k, v = (x.transpose(1, 2) for x in (q, k, v))
    scores = (q.float() @ k.float().transpose(-1, -2)).to(q.dtype).exp()
    return ((scores / scores.sum(-1, keepdim=True)).float() @ v.float()).transpose(1, 2)
"""


def attention(comfyui, python, flags):
    return diagnose(
        comfyui, python=python, args=flags, live=True, timeout=600, only="live.attention-backends"
    )


def plant(environment, name="sageattention", version="2.2.0", code=OVERFLOWS):
    (package := environment.site / name).mkdir()
    (package / "__init__.py").write_text(code)
    (package / "ops.py").touch()
    (record := environment.site / f"{name}-{version}.dist-info").mkdir()
    (record / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")


@pytest.fixture
def card():
    if not (probe_driver(None, None).gpus and ask("import torch\nanswer = torch.cuda.is_available()")):
        pytest.skip("no NVIDIA GPU that this torch can use")


@pytest.mark.proves("live.attention-backends")
def test_an_overflow_is_found_on_the_cpu(comfyui, environment):
    plant(environment)
    report = attention(comfyui, environment.python, "--cpu --use-sage-attention")
    results = report._snapshot.live.attention
    assert [op.outcome for op in results["pytorch"]] == ["match", "match"]
    assert (results["sage"][0].outcome, results["sage"][0].deviation) == ("mismatch", None)
    assert report["live.attention-backends"].status == "fail"
    assert "--use-sage-attention" in report["live.attention-backends"].fix


@pytest.mark.parametrize("code", ["_has_cpp_library = False", "raise AttributeError('not in this torch')"])
def test_an_xformers_that_comfyui_passes_over_is_not_blamed(comfyui, environment, code):
    plant(environment, "xformers", "0.0.36", code)
    found = attention(comfyui, environment.python, "")["live.attention-backends"]
    assert found.status in ("pass", "info")
    assert any("xformers, import: not tried: ComfyUI does not use" in line for line in found.evidence)


@pytest.mark.gpu
def test_torchs_attention_is_right_and_timed_on_a_card(card, comfyui):
    report = attention(comfyui, sys.executable, "")
    if report._snapshot.live.short_of_vram:
        pytest.skip(report["live.attention-backends"].summary)
    assert report["live.attention-backends"].status == "pass", report["live.attention-backends"].to_dict()
    assert all(op.milliseconds > 0 for op in report._snapshot.live.attention["pytorch"])
    (load,) = [load for load in card_loads() if load.uuid == report._snapshot.gpu.uuid]
    assert 0 <= load.busy <= 100


@pytest.mark.gpu
@pytest.mark.proves("live.attention-backends")
def test_an_overflow_is_found_on_a_card(card, comfyui, environment):
    plant(environment)
    assert (
        attention(comfyui, environment.python, "--use-sage-attention")["live.attention-backends"].status
        == "fail"
    )
