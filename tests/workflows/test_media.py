"""Workflows in videos, sounds, latents and photos. ComfyUI 0.33.0 and VideoHelperSuite wrote the files in `saved`."""

import json
import sys
from pathlib import Path

import pytest
from PIL import Image

from comfy_checks import diagnose
from comfy_checks.core.errors import InputError
from comfy_checks.frontends import cli
from comfy_checks.probes.engine.workflow_request import WorkflowRequest
from comfy_checks.probes.install import locate
from comfy_checks.workflows import reader
from comfy_checks.workflows.reader import WorkflowFile
from tests.articles.installs import write

from .test_reader import GRAPH, PROMPT, picture

SAVED = Path(__file__).parent / "saved"


@pytest.fixture
def read(served):
    target = locate(served.root, sys.executable)
    return lambda path: WorkflowRequest.read(path, None, target).file


@pytest.fixture
def video():
    pytest.importorskip("av")
    return (SAVED / "video.mp4").read_bytes()


@pytest.mark.parametrize("name", sorted(path.name for path in SAVED.iterdir()))
def test_a_file_that_comfyui_saved_gives_both_forms(read, video, name):
    file = read(SAVED / name)
    assert file.graph == GRAPH
    assert file.prompt["1"]["class_type"].startswith("Empty")


def test_a_video_may_be_larger_than_the_limit_of_its_workflow(read, video, tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "SIZE_LIMIT", 1000)
    assert len(video) > 1000 and read(SAVED / "video.mp4").graph == GRAPH
    monkeypatch.setattr(reader, "SIZE_LIMIT", 100)
    with pytest.raises(InputError, match="too large"):
        read(SAVED / "video.mp4")


def test_a_video_that_is_cut_short(read, video, tmp_path):
    with pytest.raises(InputError, match="cut short"):
        read(write(tmp_path / "cut.mp4", video[:40]))


def test_a_python_without_the_library_is_named_as_the_cause(read, tmp_path, served):
    target = locate(served.root, sys.executable)
    target.env["PYTHONPATH"] = str(write(tmp_path / "lib/av.py", "raise ImportError('no av')").parent)
    with pytest.raises(InputError, match=r"PyAV in ComfyUI's Python \(ImportError: no av\)"):
        WorkflowRequest.read(SAVED / "video.mp4", None, target)


def test_a_jpeg_gives_the_workflow_in_its_exif(read, tmp_path):
    path = tmp_path / "a.jpg"
    assert read(write(path, picture("jpeg", Workflow=GRAPH, prompt=PROMPT))) == WorkflowFile(GRAPH, PROMPT)
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9286] = b"UNICODE\0" + json.dumps({"workflow": GRAPH}).encode("utf-16-be")
    Image.new("RGB", (8, 8)).save(path, exif=exif)
    assert read(path).graph == GRAPH
    with pytest.raises(InputError, match="has no workflow in it"):
        read(write(path, picture("jpeg")))


def test_the_doctor_takes_a_video(served, video):
    options = {"python": sys.executable, "server": served.url, "only": "workflows", "quick": True}
    report = diagnose(served.root, workflow=SAVED / "video.mp4", **options)
    assert report["workflow.nodes"].summary == "No node is missing. Nodes examined: 1."


@pytest.mark.parametrize("command", [["workflow"], ["bisect", "--workflow"]])
def test_the_limit_of_nodes_holds_for_the_servers_form(served, command, capsys):
    file = served.file({str(id): {"class_type": "A", "inputs": {}} for id in range(100_001)})
    assert cli.main([*command, str(file), f"--comfyui={served.root}"]) == 2
    assert "the limits are 100,000 nodes" in capsys.readouterr().err
