"""Slow runs and black pictures, short of running anything."""

import pynvml
import pytest

from comfy_checks.evidence.install import Failure, Package
from comfy_checks.evidence.live import Operation
from comfy_checks.probes.machine.card_load import card_loads
from comfy_checks.probes.machine.nvml import probe_driver
from comfy_checks.service.doctor import judge
from comfy_checks.topics.examples import set_flags, set_log
from handbook.examples import examples
from handbook.examples.machines import portable
from tests.probes.test_nvml import Library


class Card(Library):
    def __init__(self, busy, reasons, lanes):
        super().__init__()
        self.busy, self.reasons, self.lanes = busy, reasons, lanes

    def DeviceGetUtilizationRates(self, handle, rates):
        rates.gpu = self.busy

    def DeviceGetCurrentClocksThrottleReasons(self, handle, reasons):
        reasons.value = self.reasons

    def DeviceGetCurrPcieLinkWidth(self, handle, width):
        width.value = self.lanes

    def DeviceGetMaxPcieLinkWidth(self, handle, width):
        width.value = 16


IDLE, POWER_CAP, SLOWDOWN, HEAT, OVERHEATING, BRAKE = 0x1, 0x4, 0x8, 0x20, 0x40, 0x80


@pytest.mark.parametrize(
    ("busy", "reasons", "lanes", "expected"),
    [
        (2, IDLE, 1, ["skip", "skip"]),
        (15, HEAT, 1, ["skip", "skip"]),
        (99, IDLE, 1, ["skip", "skip"]),
        (99, POWER_CAP | SLOWDOWN, 8, ["pass", "pass"]),
        (99, HEAT, 4, ["info", "info"]),
        (99, SLOWDOWN | OVERHEATING, 16, ["warn", "pass"]),
        (99, SLOWDOWN | BRAKE, 0, ["warn", "skip"]),
    ],
)
def test_only_a_working_card_is_judged(monkeypatch, busy, reasons, lanes, expected):
    library = Card(busy, reasons, lanes)
    library.absent.add("nvmlDeviceGetCurrentClocksEventReasons")
    monkeypatch.setattr(pynvml, "nvmlLib", library)
    monkeypatch.setattr(pynvml, "_nvmlGetFunctionPointer_cache", {})
    s = portable()
    s.driver, s.torch_gpus, s.card_loads = probe_driver(None, None), None, card_loads()
    report = judge(s, ["speed.throttling", "speed.link"])
    assert [report[check].status for check in ("speed.throttling", "speed.link")] == expected
    assert library.open == 0


@pytest.mark.parametrize(("value", "status"), [("1", "warn"), ("0", "pass")])
def test_a_debugging_variable(install, monkeypatch, value, status):
    monkeypatch.setenv("CUDA_LAUNCH_BLOCKING", value)
    s = portable()
    s.switches = install.diagnose(only="speed.debugging")._snapshot.switches
    assert judge(s)["speed.debugging"].status == status


@pytest.mark.parametrize(
    ("flags", "status"), [("--fast autotune", "pass"), ("--fast", "info"), ("--fp32-vae", "pass")]
)
def test_precision_flags(flags, status):
    s = portable()
    set_flags(s, flags)
    assert judge(s)["precision.flags"].status == status


@pytest.mark.parametrize(
    ("flags", "outcome", "status"),
    [
        ("--use-sage-attention", "mismatch", "fail"),
        ("--use-sage-attention", "error", "warn"),
        ("--use-sage-attention", "crash", "fail"),
        ("--use-sage-attention", "unsupported", "skip"),
        ("", "mismatch", "info"),
        ("", "crash", "info"),
        ("", "unsupported", "pass"),
    ],
)
def test_an_attention_backend_counts_if_it_is_used(flags, outcome, status):
    s = examples()["live.attention-backends"].passing()
    set_flags(s, flags)
    s.python.packages["sageattention"] = Package("2.2.0")
    if outcome in ("error", "crash"):
        s.failures["live_attention.sage"] = Failure(outcome, ["no kernel image"], code=1)
    else:
        s.live.attention["sage"] = [Operation("float16", outcome, message="no DLL")]
    assert judge(s, ["live.attention-backends"])["live.attention-backends"].status == status


def test_a_risky_flag_is_a_warning_only_with_a_black_picture_in_the_log():
    s = examples()["precision.flags"].failing()
    assert judge(s)["precision.flags"].background
    set_log(s, "got prompt", "nodes.py:1691: RuntimeWarning: invalid value encountered in cast")
    first = judge(s).findings[0]
    assert (first.check, first.subjects, first.background) == (
        "precision.flags",
        ("--fast", "--fp16-vae"),
        False,
    )
