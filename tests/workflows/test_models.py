"""A workflow's models are judged with all that the doctor knows of model files and paths."""

import pytest

from comfy_checks import diagnose
from tests.articles.installs import write

from .building import FILES, graph, text_to_image

SECTION = "{name}:\n  base_path: {base}\n  {key}: checkpoints\n"


def paths_file(served, file="extra_model_paths.yaml", name="a111", key="checkpoints", more=""):
    store = served.root.parent / "store"
    write(store / "checkpoints/far.safetensors", FILES["checkpoint"])
    return write(served.root / file, SECTION.format(name=name, base=store, key=key) + more)


@pytest.mark.parametrize(
    ("data", "words", "step"),
    [
        (b"<!DOCTYPE html><html>", "is a web page", "download button"),
        (FILES["checkpoint"][:-3], " bytes.", "download the file again"),
        (b"", "is empty", "download the file again"),
    ],
    ids=["page", "cut", "empty"],
)
def test_a_listed_model_that_is_not_whole_fails_the_workflow(served, data, words, step):
    write(served.root / "models/loras/unused.safetensors", b"")
    write(served.root / "models/checkpoints/base.safetensors", data)
    finding = served.examine(text_to_image())["workflow.models"]
    assert (finding.status, finding.subjects) == ("fail", ("base.safetensors",))
    assert words in finding.evidence[0] and step in finding.by_hand[0]


def test_the_models_of_missing_nodes_are_listed_unless_they_are_on_disk(served):
    served.model("somewhere/here.safetensors")
    write(served.root / "custom_nodes/pose/ckpts/own.onnx", b"weights")
    known = {"models": [{"name": "a.gguf", "directory": "vae", "url": "https://example.com/a.gguf"}]}
    loras = [{"on": True, "lora": "on.safetensors"}, {"on": False, "lora": "off.safetensors"}]
    workflow = graph(
        (1, "GgufLoader", ["a.gguf"], {}, {"properties": known}),
        (2, "ManyLoras", [*loras, "here.safetensors", "a cat, embedding:private.pt"]),
        (3, "Pose", ["own.onnx"], {}, {"properties": {"cnr_id": "pose"}}),
        (4, "Muted", ["muted.pt"], {}, {"mode": 2}),
    )
    finding = served.examine(workflow)["workflow.models"]
    assert (finding.status, finding.subjects) == ("warn", ("a.gguf", "on.safetensors"))
    assert finding.evidence[0] == f"a.gguf belongs in {served.root / 'models/vae'}"
    exported = {"1": {"class_type": "GgufLoader", "inputs": {"unet_name": "b.gguf"}}}
    assert served.examine(exported)["workflow.models"].subjects == ("b.gguf",)


@pytest.mark.parametrize(
    ("mistake", "step"),
    [
        ({"file": "extra_model_paths.yaml.txt"}, "Rename the file"),
        ({"key": "checkpoint"}, "Spell the key"),
        ({"name": "#a111"}, "Remove the #"),
        ({}, "Restart ComfyUI"),
    ],
)
def test_the_extra_paths_are_the_reason_for_a_missing_model(served, mistake, step):
    paths_file(served, **mistake)
    finding = served.examine(text_to_image(checkpoint="far.safetensors"))["workflow.models"]
    # The repair mends a misspelt key. It has nothing to move.
    assert (finding.status, bool(finding.repair)) == ("fail", "key" in mistake)
    assert finding.by_hand[0].startswith(step)


def test_a_misnamed_file_is_not_blamed_for_a_model_that_it_would_not_bring(served):
    paths_file(served, "extra_model_paths.yaml.txt")
    finding = served.examine(text_to_image(checkpoint="gone.safetensors"))["workflow.models"]
    assert [step.split()[0] for step in finding.by_hand] == ["Download"]


def test_extra_paths_that_stop_the_start_are_named(served):
    paths_file(served, name="#a111")
    report = diagnose(served.root, workflow=served.file(text_to_image()), only="workflows")
    assert report["workflow.nodes"].by_hand[0].startswith("Remove the #")


def paths_finding(served):
    return served.diagnose(only="models.paths")["models.paths"]


@pytest.mark.parametrize(
    "name",
    ["paths.yaml.txt", "paths.yml", "paths.yaml.yaml", "path.yaml", "paths (1).yaml", "paths.yaml.example"],
)
def test_a_file_of_extra_paths_under_a_near_name_is_said_to_be_unread(served, name):
    file = paths_file(served, f"extra_model_{name}")
    finding = paths_finding(served)
    assert finding.status == "warn"
    assert finding.evidence == (
        f"ComfyUI does not read {file}. It reads only {served.root / 'extra_model_paths.yaml'}",
    )


def test_the_example_a_backup_and_a_spare_copy_are_no_mistakes(served):
    write(served.root / "extra_model_paths.yaml.example", SECTION.format(name="a", base="path/to", key="vae"))
    paths_file(served, "extra_model_paths.yaml.bak")
    assert paths_finding(served).skip_reason == "not-applicable"
    paths_file(served), paths_file(served, "extra_model_paths.yaml.txt")
    assert paths_finding(served).status == "pass"


def test_a_section_name_that_was_left_as_a_comment(served):
    file = paths_file(served, name="#comfyui:\n#  vae: vae\n#a111")
    finding = paths_finding(served)
    assert finding.status == "fail"
    assert finding.evidence == (f"In {file}, the entries have no section name above them, such as a111:",)
    paths_file(served, more="#other:\n  base_path: models\n")
    finding = paths_finding(served)
    assert finding.status == "warn" and "a111 has base_path twice" in finding.evidence[0]


@pytest.mark.parametrize("colon", ["：", ":", ":\N{NO-BREAK SPACE}"])
@pytest.mark.parametrize("more", ["", "  vae: vae\n"])
def test_a_key_without_a_plain_colon_and_space_is_found_in_its_line(served, colon, more):
    write(served.root / "extra_model_paths.yaml", f"a111:\n  base_path{colon}models\n{more}".encode())
    finding = paths_finding(served)
    assert finding.evidence[0].endswith("at line 2.") and "plain colon and space" in finding.by_hand[0]
