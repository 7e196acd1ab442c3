"""The live jobs on the CPU, with the real libraries. test_live_gpu.py runs the same code on a card."""

import os
import sys
from pathlib import Path

import pytest

import comfy_checks
from comfy_checks import diagnose
from comfy_checks.diagnosis.run import run_checks
from comfy_checks.evidence.live import VRAM_NEEDED
from comfy_checks.evidence.parts import PARTS
from comfy_checks.probes.install import locate
from comfy_checks.probes.live import compare_kitchen, probe
from comfy_checks.probes.probe import Visit
from handbook.examples.machines import portable
from tests.standin import make_comfyui

from .interpreters import ask, needs, replace

pytestmark = needs("torch", "triton", "comfy_kitchen")
# The real package registers these two only on a GPU. Here they are eager's code, with a line added.
BACKEND = """
import types
def _plant(name, before):
    def run(**arguments):
        exec(before)
        return _eager_backend.dequantize_per_tensor_fp8(**arguments)
    module = types.SimpleNamespace(dequantize_per_tensor_fp8=run)
    registry.register(name, module, {{"dequantize_per_tensor_fp8": None}})
    registry.disable(name)
_plant("cuda", {cuda!r})
_plant("triton", "pass")
"""


def on_the_cpu(root, python=sys.executable, **options):
    return diagnose(root, python=python, args="--cpu", live=True, timeout=600, **options)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return on_the_cpu(make_comfyui(tmp_path_factory.mktemp("ComfyUI")), only="live")


@pytest.mark.parametrize("check", ["live.cuda-op", "live.kitchen-backends", "live.oom-recovery"])
def test_a_cpu_run_is_no_pass_and_says_where_it_ran(report, check):
    assert report[check].status == "info"
    assert "ran on the CPU" in report[check].evidence[-1]


def test_what_needs_a_gpu_skips(report):
    assert {report[check].status for check in ("live.vram", "live.pinned-memory")} == {"skip"}


def test_triton_only_compiles(report):
    live = report._snapshot.live
    assert (live.triton.outcome, live.compiled.outcome) == ("compiled", "match")


def test_eager_agrees_with_plain_arithmetic(report):
    outcomes = {op.name: op.outcome for op in report._snapshot.live.backends["eager"]}
    assert [outcomes.pop(name) for name in ("quantize_nvfp4", "scaled_mm_nvfp4")] == ["unsupported"] * 2
    assert list(outcomes.values()) == ["match"] * 5


def test_comfyuis_own_code_chooses_the_allocator_before_torch_is_imported(comfyui):
    (comfyui / "cuda_malloc.py").write_text(
        "import sys\nfrom comfy.cli_args import args\n"
        f"open({str(comfyui / 'seen')!r}, 'w').write(repr((args.cpu, 'torch' in sys.modules)))\n"
        "raise SystemExit('a failure here stops nothing')\n"
    )
    report = on_the_cpu(comfyui, only="live.oom-recovery")
    assert (comfyui / "seen").read_text() == "(True, False)"
    assert (report["live.oom-recovery"].status, report._snapshot.failures) == ("info", {})


def test_only_the_jobs_that_were_asked_for_run(comfyui):
    live = on_the_cpu(comfyui, only="torch-gpu")._snapshot.live
    assert live.operation.outcome == "match"
    assert (live.triton, live.compiled, live.overflow, live.backends) == (None, None, None, {})


def test_a_full_card_is_left_alone(runner):
    s = portable()
    s.depth, s.gpu.used = "live", s.gpu.total - VRAM_NEEDED + 1
    # With no target, starting any process would raise.
    probe(Visit(s, None, runner, print, frozenset(PARTS)))
    finding = run_checks(s)["live.cuda-op"]
    assert finding.status == "skip"
    assert "Close ComfyUI" in finding.summary


@pytest.mark.proves("live.kitchen-backends")
def test_wrong_arithmetic_in_the_real_package_fails(comfyui, environment):
    replace(environment.copy_kitchen() / "backends/eager/rope.py", "x_out.addcmul_(", "x_out.addcdiv_(")
    finding = on_the_cpu(comfyui, environment.python, only="comfy-kitchen")["live.kitchen-backends"]
    assert finding.status == "fail"
    assert any(line.startswith("eager apply_rope1: ") for line in finding.evidence)


@pytest.mark.parametrize(
    ("line", "outcome"),
    [
        ("arguments['scale'] = arguments['scale'] * 1.1", "mismatch"),
        ("arguments['scale'] = arguments['scale'] * float('nan')", "mismatch"),
        ("raise RuntimeError('no kernel image')", "error"),
        ("import os; os.abort()", "crash"),
        ("raise torch.cuda.OutOfMemoryError('CUDA out of memory')", "error"),
    ],
)
def test_a_backend_that_is_off_is_tried_and_harms_no_other(comfyui, environment, runner, line, outcome):
    with (environment.copy_kitchen() / "__init__.py").open("a", encoding="utf-8") as package:
        package.write(BACKEND.format(cuda=line))
    comparison = compare_kitchen(locate(comfyui, environment.python, "--cpu"), runner)

    def outcomes(name):
        failure = comparison.failures.get(name)
        return (
            {failure.kind} if failure else {op.outcome for op in comparison.backends[name]} - {"unsupported"}
        )

    assert (outcomes("eager"), outcomes("cuda"), outcomes("triton")) == ({"match"}, {outcome}, {"match"})
    assert comparison.device == "cpu"
    assert not comparison.verified("triton")
    comparison.device = "cuda"
    assert (comparison.verified("cuda"), comparison.verified("triton")) == (False, True)


def test_the_gpu_backends_accept_our_arguments():
    """Their own signatures and constraints, asked as if the CPU were a card with every feature."""
    refused = ask(
        """
import dataclasses, inspect
from comfy_kitchen.backends import cuda, triton
from comfy_kitchen.constraints import validate_function_call
from comfy_checks.probes.child.live_kitchen import _operations
answer = []
for backend in (cuda, triton):
    constraints = backend._build_constraints()
    for case in _operations("cpu"):
        if hasattr(backend, case.name):
            inspect.signature(getattr(backend, case.name)).bind(**case.arguments)
        if case.name in constraints:
            anywhere = dataclasses.replace(constraints[case.name], default_devices=frozenset({"cpu"}))
            answer.append(validate_function_call(anywhere, case.arguments, (12, 0)).failure_reason)
""",
        env={**os.environ, "PYTHONPATH": str(Path(comfy_checks.__file__).parents[1])},
    )
    assert len(refused) >= 10
    assert set(refused) == {None}
