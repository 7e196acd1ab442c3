"""A node pack that loads can still be broken."""

import json

import pytest

from comfy_checks.frontends import cli
from tests.probes.interpreters import bare_python

from .serving import make_serving
from .test_doctor_start import start

NODE = "import not_there\nclass Loader:\n    def INPUT_TYPES(): ...\n"
CATCHES = "import traceback\ntry:\n    {}\nexcept Exception as error:\n    {}\n"


def examined(folder, code, **files):
    root = make_serving(folder, packs={"a": code, "fine": "from . import part"})
    (root / "custom_nodes/fine/part.py").write_text(NODE.replace("import not_there", ""))
    for name, text in files.items():
        (root / f"custom_nodes/a/{name}.py").write_text(text)
    return start(root, "log.cause")


@pytest.mark.parametrize(
    ("attempt", "handling", "status", "told"),
    [
        (
            "from . import loader",
            "traceback.print_exc()",
            "fail",
            ("No module named 'not_there'", "loader.py"),
        ),
        (
            "from . import loader",
            "print('Skipped:', error)",
            "fail",
            ("No module named 'not_there'", "loader.py"),
        ),
        ("from . import loader", "pass", "warn", ("loader.py",)),
        ("1 / 0", "traceback.print_exc()", "warn", ("ZeroDivisionError",)),
        ("import not_there", "print('Skipped:', error)", "warn", ("No module named 'not_there'",)),
    ],
)
def test_an_error_that_it_catches_counts(tmp_path, attempt, handling, status, told):
    report = examined(tmp_path, CATCHES.format(attempt, handling), loader=NODE)
    alarms = [finding for finding in report.findings if finding.status in ("fail", "warn")]
    assert [(f.check, f.status, f.subjects) for f in alarms] == [("start.packs", status, ("a",))]
    assert all(words in " ".join(alarms[0].evidence) for words in told)


def test_a_note_about_an_optional_accelerator_does_not(tmp_path):
    report = examined(tmp_path, CATCHES.format("import sageattention", "print('Not using it:', error)"))
    assert report["start.packs"].status == "pass"


def test_a_node_that_cannot_be_described_to_the_page_is_named(tmp_path):
    code = "class Odd:\n    INPUT_TYPES = lambda: {}['models']\nNODE_CLASS_MAPPINGS['OddLoader'] = Odd"
    found = examined(tmp_path, code)["start.packs"]
    assert (found.status, found.evidence[0]) == ("fail", "a: KeyError: 'models'")
    assert "OddLoader" in found.evidence[1]


def test_a_node_that_breaks_the_whole_list_fails_the_start(tmp_path, capsys):
    code = "class Odd:\n    INPUT_TYPES = lambda: {'a': {1}}\nNODE_CLASS_MAPPINGS['Odd'] = Odd"
    found = examined(tmp_path, code).findings[0]
    assert (found.check, found.status) == ("start.completes", "fail") and "bisect" in found.commands[0]
    assert cli.main(["bisect", f"--comfyui={tmp_path}", f"--python={bare_python()}", "--json"]) == 1
    assert json.loads(capsys.readouterr().out)["findings"][0]["subjects"] == ["a"]


def test_a_pack_that_was_unpacked_too_deep_gets_the_advice_to_move_it(tmp_path):
    root = make_serving(tmp_path)
    (root / "custom_nodes/pack-main/pack-main").mkdir(parents=True)
    (root / "custom_nodes/pack-main/pack-main/__init__.py").write_text("NODE_CLASS_MAPPINGS = {}")
    failed = [finding for finding in start(root, "log.cause").findings if finding.status == "fail"]
    assert [finding.check for finding in failed] == ["nodes.folders"] and "up one level" in failed[0].fix
