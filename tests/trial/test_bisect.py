"""`bisect`: the search by itself, and the command on a stand-in that really serves."""

import io
import itertools
import json
import sys

import pytest

from comfy_checks.diagnosis.bisect import Bisector, Round
from comfy_checks.evidence.trial import Trial
from comfy_checks.frontends import cli
from tests.probes.interpreters import bare_python

from .serving import make_serving
from .test_doctor_start import BREAKS_SCALING

NAMES = [f"pack-{number:02}" for number in range(64)]


def search(names, *causes):
    """The real search, with each start replaced by a rule: it fails if one of the causes is loaded whole."""

    class Simulated(Bisector):
        def _start(self, packs, first=False):
            self.result.starts += 1
            return Round(Trial(), ("start",) if any(cause <= set(packs) for cause in causes) else None)

    bisector = Simulated(None, None, None, print)
    bisector._search(names)
    return bisector.result


def test_one_culprit_among_64_takes_at_most_10_starts():
    for name in NAMES:
        result = search(NAMES, {name})
        assert result.groups == [[name]] and result.starts <= 10


@pytest.mark.parametrize("size", [2, 3])
def test_packs_that_fail_only_together(size):
    for group in itertools.combinations(NAMES[:9], size):
        assert [sorted(found) for found in search(NAMES[:9], set(group)).groups] == [list(group)]


def test_independent_causes_are_all_found():
    causes = [{"pack-03"}, {"pack-10", "pack-50"}, {"pack-63"}]
    assert list(map(set, search(NAMES, *causes).groups)) == causes


def test_both_ends_are_confirmed_first():
    assert (search(NAMES).end, search(NAMES).starts) == ("absent", 1)
    assert (search(NAMES, set()).end, search(NAMES, set()).starts) == ("not-packs", 2)
    assert search([], set()).end == "not-packs"


@pytest.fixture
def bisect(tmp_path, capsys):
    def run(packs, *options, workflow=None):
        root = make_serving(tmp_path / "ComfyUI", packs=packs)
        if workflow:
            inputs = [{}, *({"image": [str(number), 0]} for number in range(len(workflow)))]
            nodes = {str(n): {"class_type": name, "inputs": inputs[n]} for n, name in enumerate(workflow)}
            (tmp_path / "workflow.json").write_text(json.dumps(nodes))
            options = (*options, f"--workflow={tmp_path / 'workflow.json'}")
        before = sorted(root.rglob("*"))
        status = cli.main(["bisect", f"--comfyui={root}", f"--python={bare_python()}", "--json", *options])
        printed = capsys.readouterr()
        assert sorted(root.rglob("*")) == before
        return status, json.loads(printed.out or "{}"), printed.err

    return run


def test_two_that_clash(bisect):
    packs = {
        "a": "import sys; sys.taken = True",
        "b": "",
        "c": "import sys; hasattr(sys, 'taken') and exit()",
    }
    status, data, progress = bisect(packs)
    (found,) = data["findings"]
    assert (status, found["problem"], found["subjects"]) == (1, "start-incomplete", ["c", "a"])
    assert "--node=c " in found["repair"] and "--node=a" not in found["repair"]
    assert f"Start {data['starts']}, with" in progress


def test_the_packs_that_a_workflow_needs_are_kept(bisect):
    packs = {"a": "", "needed": "NODE_CLASS_MAPPINGS['Own'] = lambda image: image", "patcher": BREAKS_SCALING}
    status, data, _progress = bisect(packs, workflow=["EmptyImage", "Own", "ImageScale", "SaveImage"])
    assert (status, data["findings"][0]["subjects"], data["starts"]) == (1, ["patcher"], 4)


def test_a_fault_in_a_needed_pack_blames_no_other(bisect):
    packs = {"a": "", "needed": "NODE_CLASS_MAPPINGS['Own'] = lambda image: 1 / 0"}
    (found,) = bisect(packs, workflow=["EmptyImage", "Own"])[1]["findings"]
    assert (found["status"], found["subjects"], found["repair"]) == ("fail", ["needed"], None)


def test_a_paid_node_is_never_run(bisect):
    status, _data, error = bisect({}, workflow=["PaidImage", "SaveImage"])
    assert status == 2 and "PaidImage" in error


def test_a_workflow_with_an_unknown_node_is_not_run(bisect):
    (found,) = bisect({}, workflow=["EmptyImage", "Gone"])[1]["findings"]
    assert (found["problem"], found["subjects"]) == ("missing-node", ["Gone"])


def test_the_reader_judges(bisect, monkeypatch):
    # With all, with none, with a, with b.
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\nn\nperhaps\nn\ny\n"))
    status, data, progress = bisect({"a": "", "b": ""}, "--ask")
    assert (status, data["findings"][0]["subjects"]) == (1, ["b"]) and "http://127.0.0.1:" in progress


def test_no_answer_is_not_taken_for_one(bisect, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO(""))
    assert bisect({"a": ""}, "--ask")[0] == 2


def test_a_healthy_install_takes_one_start(bisect):
    status, data, _progress = bisect({"a": ""})
    assert (status, data["starts"], data["findings"][0]["status"]) == (0, 1, "info")


@pytest.mark.parametrize("options", [["--timeout=0"], ["--workflow=absent.json"], ["--ask", "--workflow=a"]])
def test_bad_input_starts_nothing(bisect, options):
    status, _data, error = bisect({}, *options)
    assert status == 2 and len(error.splitlines()) == 1
