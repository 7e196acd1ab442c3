"""A workflow is examined without running a node pack, unless the reader asks for that."""

import json
import sys

import pytest

from comfy_checks import diagnose
from comfy_checks.frontends import cli
from tests.articles.installs import write
from tests.trial.serving import make_serving

from .building import graph, object_info, text_to_image

PACK = """
import pathlib
pathlib.Path(__file__).with_name("ran").touch()
NODE_CLASS_MAPPINGS = {"Blur": dict}
"""
MORE_ANSWERS = """
class Handler(Handler):
    def do_GET(self):
        if self.path == "/object_info":
            return self.answer(object_info() | {nodes!r})
        if self.path == "/internal/folder_paths":
            return self.answer(dict(custom_nodes=[str(folder_paths.base / "custom_nodes")]))
        return super().do_GET()
"""
BLUR = (6, "Blur", [], {}, {"properties": {"cnr_id": "blurry"}})


@pytest.fixture
def root(tmp_path):
    root = make_serving(tmp_path / "ComfyUI", packs={"blurry": PACK})
    with (root / "server.py").open("a", encoding="utf-8") as source:
        source.write(MORE_ANSWERS.format(nodes=object_info(lambda key: ["base.safetensors"])))
    return root


def examine(root, workflow, **options):
    file = write(root.parent / "workflow.json", json.dumps(workflow))
    return diagnose(root, python=sys.executable, workflow=file, only="workflows", **options)


def ran(root):
    return (root / "custom_nodes/blurry/ran").exists()


def test_a_node_of_a_pack_that_was_not_loaded_is_neither_missing_nor_fine(root):
    report = examine(root, text_to_image(BLUR, (7, "Nameless", [])))
    assert not ran(root)
    assert {report[f"workflow.{name}"].status for name in ("nodes", "models", "inputs", "tools")} == {"skip"}
    assert all(words in report["workflow.nodes"].summary for words in ("Blur, Nameless", "--start"))


def test_the_packs_are_loaded_on_request(root):
    assert examine(root, text_to_image(BLUR), start=True)["workflow.nodes"].status == "pass"
    assert ran(root)


def test_what_no_installed_pack_can_mend_is_told_without_the_packs(root):
    far = (7, "Far", [], {}, {"properties": {"cnr_id": "far"}})
    report = examine(root, text_to_image(BLUR, far, values=(5, "fixed", 500, "res_2s")))
    assert (report["workflow.nodes"].status, report["workflow.nodes"].subjects) == ("fail", ("Far",))
    inputs = report["workflow.inputs"]
    assert inputs.evidence == ("KSampler #3: steps is 500, outside 1 .. 100.",)
    assert "not judged: KSampler #3 sampler_name (res_2s)" in inputs.by_hand[-1]


def test_a_pack_under_another_name_may_provide_the_node(root):
    workflow = graph((1, "Blur", [], {}, {"properties": {"cnr_id": "the-original"}}))
    assert examine(root, workflow)["workflow.nodes"].status == "skip"


@pytest.mark.parametrize("typed", ["1", "0", None])
def test_the_command_asks_only_at_a_terminal(root, typed, monkeypatch, capsys):
    file = write(root.parent / "workflow.json", json.dumps(text_to_image(BLUR)))
    with write(root.parent / "typed", f"{typed or 1}\n").open() as keys:
        monkeypatch.setattr(sys, "stdin", keys)
        for stream in (keys, sys.stderr):
            monkeypatch.setattr(stream, "isatty", lambda: typed is not None)
        cli.main(["workflow", str(file), f"--comfyui={root}", f"--python={sys.executable}"])
    asked = "Load your node packs too?" in " ".join(capsys.readouterr().err.split())
    assert (asked, ran(root)) == (typed is not None, typed == "1")
