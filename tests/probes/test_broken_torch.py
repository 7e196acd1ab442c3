"""Whatever importing torch does becomes a finding, and the other checks still run."""

import os

import pytest

from comfy_checks import diagnose

from .interpreters import Environment

ABORTED = "SIGABRT" if os.name != "nt" else "exit code"


@pytest.fixture
def examine(tmp_path, comfyui):
    def run(code, **options):
        environment = Environment(tmp_path / "env", borrow=False)
        environment.plant_torch(code)
        report = diagnose(comfyui, python=environment.python, args="--lowvram", **options)
        assert report["flags.accepted"].status == "pass"
        assert report["toolkit.temp-folder"].status in ("pass", "skip")
        return report

    return run


@pytest.mark.parametrize(
    ("code", "problem", "said"),
    [
        ("import os; print('last words', flush=True); os.abort()", "native-crash", ABORTED),
        ("import os; print('last words', flush=True); os._exit(7)", "native-crash", "exit code 7"),
        ("import os; print('last words', flush=True); os._exit(0)", "native-crash", "exit code 0"),
        ("raise SystemExit('last words')", "binary-mismatch", "cannot be imported"),
        ("raise OSError('[WinError 1455] last words')", "system-memory", "too little memory"),
        ("input('last words'); print('never')", "binary-mismatch", "cannot be imported"),
    ],
)
def test_an_import_that_ends_badly(examine, code, problem, said):
    # A question keeps the trial start waiting until its time limit.
    report = examine(code, **{"timeout": 15} if "input" in code else {})
    finding = report["torch.imports"]
    assert (finding.status, finding.problem) == ("fail", problem)
    assert said in finding.summary
    assert ("EOFError" if "input" in code else "last words") in " ".join(finding.evidence)
    assert report["torch.sees-gpu"].status == "skip"


def test_an_import_that_hangs(examine):
    finding = examine("import time; print('waiting', flush=True); time.sleep(3600)", timeout=3)[
        "torch.imports"
    ]
    assert finding.status == "fail"
    assert "no answer after 3 seconds" in finding.summary
    assert "waiting" in finding.evidence


def test_noise_is_kept_short_and_fails_nothing(examine):
    noise = rb"""b'{"step": "torch_probe.load", "error": "x"}\n' * 50000 + b'\xff\x00 \x1b[31mlast words\n'"""
    report = examine(f"import os; os.write(2, {noise.decode()})")
    finding = report["torch.imports"]
    assert finding.status == "info"
    assert len(finding.evidence) <= 6
    assert finding.evidence[-1].endswith("last words")


def test_a_crash_while_starting_cuda_keeps_the_import(examine):
    s = examine("import os, types; cuda = types.SimpleNamespace(is_available=os.abort)")._snapshot
    assert s.torch.version == "2.13.0+cu130"
    assert s.failures["torch_probe.gpus"].kind == "crash"
    # The step after the crash ran in a new process.
    assert s.failures["kitchen_probe.load"].lines == ["ModuleNotFoundError: No module named 'comfy_kitchen'"]


def test_a_thread_left_running_does_not_hold_the_doctor(examine):
    report = examine("import threading, time; threading.Thread(target=time.sleep, args=[3600]).start()")
    assert report["torch.imports"].status == "pass"
