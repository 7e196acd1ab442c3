"""Each check passes, fails and skips, and none misleads a machine that it is not meant for."""

import dataclasses
import functools

import pytest

from comfy_checks.core.articles import ARTICLE_OF
from comfy_checks.core.i18n import LANGUAGES, language
from comfy_checks.diagnosis.log_reading import by_id
from comfy_checks.diagnosis.run import run_checks
from comfy_checks.evidence import store
from comfy_checks.evidence.install import TorchBuild, TorchGpus
from comfy_checks.evidence.machine import Driver, Host
from comfy_checks.evidence.parts import PARTS
from comfy_checks.evidence.snapshot import Snapshot
from comfy_checks.knowledge.releases import DOCUMENTED
from comfy_checks.service.doctor import judge
from comfy_checks.topics.examples import set_gpu, set_release, set_torch
from comfy_checks.topics.registry import all_checks, all_repairs
from handbook.examples import examples
from handbook.examples.machines import portable

CHECKS = all_checks()
each_check = pytest.mark.parametrize("id", list(CHECKS))
TEXT = {"summary": "", "evidence": (), "impact": "", "steps": ()}


@functools.cache
def failing(id):
    """The check's failing example and all findings on it, shared by the tests that only look."""
    snapshot = examples()[id].failing()
    return snapshot, judge(snapshot)


def alarms(report):
    return [finding for finding in report.findings if finding.status in ("fail", "warn")]


def without_text(report):
    return [(dataclasses.replace(f, **TEXT), f.commands, f.article) for f in report.findings]


@each_check
def test_passes(id):
    finding = judge(examples()[id].passing(), [id])[id]
    assert (finding.status, finding.repair, finding.skip_reason) == ("pass", None, None)


@each_check
def test_fails_with_a_cost_and_a_next_step(id):
    finding = failing(id)[1][id]
    assert finding.status == examples()[id].status != "pass"
    assert finding.problem in (CHECKS[id].problem, *CHECKS[id].other_problems)
    assert finding.impact
    assert finding.fix or finding.status == "info"
    assert "None" not in f"{finding.summary} {finding.fix}"
    assert finding.repair_id in (None, *all_repairs())


@pytest.mark.parametrize("host", [Host("windows", "cmd"), Host("linux", "posix")], ids=["windows", "linux"])
def test_every_check_skips_without_evidence(host):
    findings = run_checks(Snapshot(host))
    assert list(findings) == list(CHECKS)
    for finding in findings.values():
        assert (finding.status, bool(finding.summary)) == ("skip", True), finding
        assert finding.skip_reason in ("unknown", "left-out", "not-applicable"), finding


@each_check
def test_a_failure_is_reported_once(id):
    failed = [finding.check for finding in failing(id)[1].findings if finding.status == "fail"]
    assert failed == ([id] if examples()[id].status == "fail" else [])


@each_check
def test_judging_changes_nothing_and_survives_a_file(id, tmp_path):
    snapshot, report = failing(id)
    assert snapshot == examples()[id].failing()
    store.save(snapshot, tmp_path / "snapshot.json")
    assert judge(store.load(tmp_path / "snapshot.json")).findings == report.findings


@each_check
@pytest.mark.parametrize("code", list(LANGUAGES)[1:])
def test_language_changes_the_wording_only(id, code):
    snapshot, english = failing(id)
    with language(code):
        translated = judge(snapshot)
    assert without_text(translated) == without_text(english)
    assert translated[id].summary != english[id].summary


@each_check
def test_declaration(id):
    check = CHECKS[id]
    assert {check.problem, *check.other_problems} <= set(ARTICLE_OF)
    assert set(check.requires) <= set(CHECKS)
    assert check.needs
    assert {*check.needs, *check.uses} <= set(PARTS)
    assert {*check.explains, *check.settles, *check.may_explain} <= set(by_id())
    assert check.function.__doc__


@pytest.mark.parametrize("release", DOCUMENTED)
def test_a_healthy_install_gets_no_warning(release):
    snapshot = portable()
    set_release(snapshot, release)
    assert alarms(judge(snapshot)) == []


def test_a_gtx_10_card_on_cu126_is_healthy():
    snapshot = portable()
    set_gpu(snapshot, "NVIDIA GeForce GTX 1070", 61, 8)
    set_torch(snapshot, "2.9.1+cu126", "12.6")
    snapshot.torch.archs = ["sm_50", "sm_60", "sm_70"]
    report = judge(snapshot)
    assert alarms(report) == []
    assert not any("cu130" in command for finding in report.findings for command in finding.commands)


BUILDS = {
    "amd": TorchBuild("2.9.1+rocm6.4", hip="6.4"),
    "intel": TorchBuild("2.9.1+xpu", xpu="20250101"),
    "apple": TorchBuild("2.9.1"),
    "zluda": TorchBuild("2.7.0+cu118", cuda="11.8"),
    "amd without rocm": TorchBuild("2.9.1+cpu"),
}


def with_other_vendor(snapshot, kind):
    snapshot.driver, snapshot.log = Driver(error="NVML Shared Library Not Found"), None
    snapshot.host.adapters = [] if kind == "apple" else ["intel" if kind == "intel" else "amd"]
    if kind == "apple":
        snapshot.host.system = "macos"
    snapshot.python.torch = BUILDS[kind]
    return snapshot


@each_check
def test_other_vendors_get_no_nvidia_advice(id):
    for kind in BUILDS:
        for finding in judge(with_other_vendor(examples()[id].failing(), kind)).findings:
            words = ("nvidia driver", "cu12", "cu13", "toolkit", "triton-windows")
            assert not any(word in finding.fix.lower() for word in words), (kind, finding)
            assert finding.repair_id not in ("torch-build", "triton", "kitchen-unlock"), (kind, finding)
            assert finding.skip_reason != "error", (kind, finding.evidence)


@pytest.mark.parametrize(
    ("kind", "sees_a_card", "first"),
    [
        ("amd without rocm", False, ("torch.build", "fail")),
        ("zluda", False, ("torch.build", "warn")),
        ("amd", False, ("torch.sees-gpu", "fail")),
        ("intel", False, ("torch.sees-gpu", "fail")),
        ("zluda", True, None),
        ("amd", True, None),
        ("intel", True, None),
        ("apple", False, None),
    ],
)
def test_a_card_of_another_vendor_that_torch_cannot_use(kind, sees_a_card, first):
    snapshot = with_other_vendor(portable(), kind)
    for name in ("torchvision", "torchaudio"):
        snapshot.python.packages[name].requires, snapshot.python.packages[name].version = [], "1.0"
    if not sees_a_card:
        snapshot.torch_gpus = TorchGpus()
    assert [(f.check, f.status) for f in alarms(judge(snapshot))] == ([first] if first else [])
