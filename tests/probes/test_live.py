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
from comfy_checks.probes.engine.probe import ProbeContext
from comfy_checks.probes.install import locate
from comfy_checks.probes.python.live import compare_kitchen, probe
from handbook.examples.machines import portable

from .interpreters import ask, needs, replace

pytestmark = needs("torch", "triton", "comfy_kitchen")
# The real package registers these two only on a GPU. Here they are eager's code, with a line added.
BACKENDS = """
import functools, types
def _run(operation, before, **arguments):
    exec(before)
    return getattr(_eager_backend, operation)(**arguments)
for name, lines in {planted!r}.items():
    functions = {{operation: functools.partial(_run, operation, line) for operation, line in lines.items()}}
    registry.register(name, types.SimpleNamespace(**functions), dict.fromkeys(lines))
    registry.disable(name)
"""
FP8 = "dequantize_per_tensor_fp8"


def on_the_cpu(root, python=sys.executable, flags="", **options):
    return diagnose(root, python=python, args=f"--cpu {flags}", live=True, timeout=600, **options)


def test_the_allocator_is_chosen_before_torch_and_only_the_jobs_that_were_asked_for_run(comfyui):
    (comfyui / "cuda_malloc.py").write_text(
        "import sys\nfrom comfy.cli_args import args\n"
        f"open({str(comfyui / 'seen')!r}, 'w').write(repr((args.cpu, 'torch' in sys.modules)))\n"
        "raise SystemExit('a failure here stops nothing')\n"
    )
    report = on_the_cpu(comfyui, only="torch-gpu")
    live = report._snapshot.live
    assert (comfyui / "seen").read_text() == "(True, False)"
    assert (report["live.cuda-op"].status, report._snapshot.failures) == ("info", {})
    assert live.operation.outcome == "match"
    assert (live.triton, live.compiled, live.overflow, live.backends) == (None, None, None, {})


def test_a_full_card_is_left_alone(runner):
    s = portable()
    s.depth, s.gpu.used = "live", s.gpu.total - VRAM_NEEDED + 1
    # With no target, starting any process would raise.
    probe(ProbeContext(s, None, runner, print, frozenset(PARTS), None))
    finding = run_checks(s)["live.cuda-op"]
    assert finding.status == "skip"
    assert "Close ComfyUI" in finding.summary


@pytest.mark.proves("live.kitchen-backends")
def test_wrong_arithmetic_in_the_real_package_fails(comfyui, environment):
    replace(environment.copy_kitchen() / "backends/eager/rope.py", "x_out.addcmul_(", "x_out.addcdiv_(")
    report = on_the_cpu(comfyui, environment.python, "--enable-triton-backend", only="comfy-kitchen")
    assert not report._snapshot.kitchen.backends["triton"].disabled, "the flag reaches the backend"
    finding = report["live.kitchen-backends"]
    assert finding.status == "fail"
    assert any(line.startswith("eager apply_rope1: ") for line in finding.evidence)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (
            {
                "quantize_per_tensor_fp8": "raise RuntimeError('no kernel image')",
                FP8: "arguments['scale'] = arguments['scale'] * 1.1",
                "apply_rope1": "arguments['x'] = arguments['x'] * float('nan')",
            },
            ["error", "mismatch", "mismatch"],
        ),
        ({FP8: "import os; os.abort()"}, "crash"),
        ({FP8: "raise torch.cuda.OutOfMemoryError('CUDA out of memory')"}, "error"),
    ],
    ids=["faulty operations", "crash", "out of memory"],
)
def test_a_backend_that_is_off_is_tried_and_harms_no_other(comfyui, environment, runner, lines, expected):
    with (environment.copy_kitchen() / "__init__.py").open("a", encoding="utf-8") as package:
        package.write(BACKENDS.format(planted={"cuda": lines, "triton": {FP8: "pass"}}))
    comparison = compare_kitchen(locate(comfyui, environment.python, "--cpu"), runner)

    def outcomes(name):
        if failure := comparison.failures.get(name):
            return failure.kind
        return [op.outcome for op in comparison.backends[name] if op.outcome != "unsupported"]

    assert (outcomes("eager"), outcomes("cuda"), outcomes("triton")) == (["match"] * 5, expected, ["match"])
    assert comparison.device == "cpu"
    assert not comparison.verified("triton")
    comparison.device = "cuda"
    assert (comparison.verified("cuda"), comparison.verified("triton")) == (False, True)
    for operation in comparison.backends.get("cuda", []):
        comparison.backends["triton"] = [operation]
        assert not comparison.verified("triton"), operation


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
