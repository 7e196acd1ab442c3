"""A check reads only the evidence that it names, and never passes without it."""

import contextlib
import dataclasses
import io

import pytest

from comfy_checks.core.skip import Skip
from comfy_checks.diagnosis.log_reading import read_log
from comfy_checks.diagnosis.run import run_checks
from comfy_checks.evidence.facts import Facts
from comfy_checks.evidence.install import Failure, Launch
from comfy_checks.evidence.machine import Driver
from comfy_checks.evidence.parts import BASIC, PARTS
from comfy_checks.evidence.snapshot import Snapshot
from comfy_checks.service.doctor import judge
from comfy_checks.topics.registry import all_checks
from handbook.examples import examples
from handbook.examples.machines import portable

CHECKS = all_checks()
each_check = pytest.mark.parametrize("id", list(CHECKS))
FIELDS = [field.name for field in dataclasses.fields(Snapshot) if field.default is None]


def removed(s, part):
    if part == "gpu":
        return dataclasses.replace(s, driver=None, torch_gpus=None)
    if part == "live.backends":
        return dataclasses.replace(s, live=dataclasses.replace(s.live, backends={}))
    if part.startswith("live."):
        return dataclasses.replace(s, live=dataclasses.replace(s.live, **{part[5:]: None}))
    return dataclasses.replace(s, **{part: None})


def unreadable(s, part):
    """What the probes leave when the thing is there and cannot be understood."""
    spoilt = {
        "log": {"log": read_log(io.BytesIO(b"milk\neggs\nbread\n"), "shopping.txt")},
        "flags": {"launch": Launch()},
        "facts": {"facts": Facts()},
        "driver": {"driver": Driver(error="Unknown Error")},
    }
    if part in spoilt:
        return dataclasses.replace(s, **spoilt[part])
    return dataclasses.replace(removed(s, part), failures={part: Failure("error", ["OSError"])})


@each_check
def test_no_pass_without_the_evidence_that_it_names(id):
    healthy = examples()[id].passing()
    for part in CHECKS[id].needs:
        for s in (removed(healthy, part), unreadable(healthy, part)):
            finding = run_checks(s, [id])[id]
            assert finding.status != "pass", part
            assert finding.skip_reason != "error" or s.failures, (part, finding.evidence)


@each_check
def test_no_missing_part_breaks_a_check(id):
    for s in (examples()[id].passing(), examples()[id].failing()):
        for name in FIELDS:
            broken = [f for f in run_checks(removed(s, name), [id]).values() if f.skip_reason == "error"]
            assert broken == [], name


@pytest.mark.parametrize("name", FIELDS)
def test_no_missing_part_breaks_the_diagnosis(name):
    for id in ("log.cause", "live.cuda-extension", "triton.ptxas-starts"):
        findings = judge(removed(examples()[id].failing(), name)).findings
        assert {f.check for f in findings} >= set(CHECKS)
        assert [f for f in findings if f.skip_reason == "error"] == []


class Watched(Snapshot):
    def __getattribute__(self, name):
        object.__getattribute__(self, "__dict__").setdefault("read", set()).add(name)
        return object.__getattribute__(self, name)


def test_a_check_reads_only_what_it_names():
    """Otherwise its verdict would change with --only, which gathers no more."""
    snapshots = [portable(), *(example.failing() for example in examples().values())]
    unnamed = set()
    for s in snapshots:
        watched = Watched(**vars(s))
        for check in CHECKS.values():
            watched.read.clear()
            with contextlib.suppress(Skip):
                check.function(watched)
            named = {*BASIC, *(part.partition(".")[0] for part in (*check.needs, *check.uses))}
            named |= {"torch_gpus"} if "gpu" in named else set()
            unnamed |= {(check.id, part) for part in watched.read & {*PARTS, "live"} - named}
    assert unnamed == set()


def test_a_check_that_raises_is_its_own_finding(monkeypatch):
    s = examples()["port.free"].failing()
    expected = {finding.check: finding for finding in judge(s).findings}
    monkeypatch.setitem(CHECKS, "oom.swap", dataclasses.replace(CHECKS["oom.swap"], function=lambda s: 1 / 0))
    found = {finding.check: finding for finding in judge(s).findings}
    broken = found.pop("oom.swap")
    assert (broken.status, broken.skip_reason) == ("skip", "error")
    assert "ZeroDivisionError" in broken.evidence[0]
    del expected["oom.swap"]
    assert found == expected
