"""Each form of a workflow file opens, and anything else is refused in one line."""

import io
import json
import zipfile

import pytest
from PIL import Image, PngImagePlugin

from comfy_checks.core.errors import InputError
from comfy_checks.workflows import reader
from comfy_checks.workflows.reader import WorkflowFile, is_workflow, read_workflow

GRAPH = {"last_node_id": 1, "nodes": [{"id": 1, "type": "SaveImage", "title": "保存图片"}], "links": []}
PROMPT = {"1": {"class_type": "SaveImage", "inputs": {"filename_prefix": "图片"}}}


def picture(kind, add="add_text", zip=False, **texts):
    """Written with Pillow, as ComfyUI writes it."""
    image, stream = Image.new("RGB", (8, 8)), io.BytesIO()
    info, exif = PngImagePlugin.PngInfo(), image.getexif()
    for tag, (name, value) in enumerate(texts.items(), 0x010F):
        getattr(info, add)(name, json.dumps(value), zip=zip)
        exif[tag] = f"{name}:{json.dumps(value)}"
    image.save(stream, kind, **({"pnginfo": info} if kind == "png" else {"exif": exif}))
    return stream.getvalue()


@pytest.fixture
def file(tmp_path):
    def write(data):
        (tmp_path / "file").write_bytes(data)
        return tmp_path / "file"

    return write


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_json_in_any_encoding(file, encoding):
    def read(document):
        text = json.dumps(document, ensure_ascii=False, indent=1).replace("\n", "\r\n")
        return read_workflow(file(text.encode(encoding)))

    assert read(GRAPH) == WorkflowFile(GRAPH, None)
    assert read(PROMPT) == read({"prompt": PROMPT, "client_id": "x"}) == WorkflowFile(None, PROMPT)


@pytest.mark.parametrize(
    "how", [("png",), ("png", "add_text", True), ("png", "add_itxt"), ("png", "add_itxt", True), ("webp",)]
)
def test_a_picture_gives_both_forms(file, how):
    path = file(picture(*how, workflow=GRAPH, prompt=PROMPT))
    assert read_workflow(path) == WorkflowFile(GRAPH, PROMPT)
    assert is_workflow(path)


def zipped(name):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr(name, json.dumps(GRAPH))
    return stream.getvalue()


TEXT = json.dumps(GRAPH, indent=1).encode()
REFUSED = {
    "plain png": (picture("png"), "no workflow in it"),
    "plain webp": (picture("webp"), "no workflow in it"),
    "cut png": (picture("png", workflow=GRAPH)[:70], "cut short"),
    "cut webp": (picture("webp", workflow=GRAPH)[:-30], "cut short"),
    "cut json": (json.dumps(GRAPH).encode()[:-9], "cut short"),
    "deep json": (b'{"a":' * 200_000, "damaged"),
    "other json": (b'{"name": "x", "nodes": [{"id": 1}]}', "no ComfyUI workflow"),
    "list": (b"[1]", "no ComfyUI workflow"),
    "empty": (b"", "is empty"),
    "prose": (b"a cat", "not a workflow"),
    "web page": (b"\n\n<!DOCTYPE html>" + TEXT, "is a web page.*Download raw file"),
    "pointer": (b"version https://git-lfs.github.com/spec/v1", "Git LFS pointer"),
    "zip": (zipped("mine/flow.json"), "Unpack it.*mine/flow.json"),
    "fence": (b"Try this:\n```json\n" + TEXT + b"\n```", "other text around.*line 3"),
    "half a fence": (TEXT + b"\n```", "further text after its JSON, from line 12"),
    "last comma": (TEXT.replace(b"[]", b"[],"), "comma before a closing bracket, in line 10"),
    "comma in a list": (TEXT.replace(b"  }", b"  },"), "comma before a closing bracket, in line 8"),
    "comment": (TEXT.replace(b' "links"', b' // mine\n "links"'), "not valid JSON, at line 10, column 2"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refusals(file, name):
    data, words = REFUSED[name]
    with pytest.raises(InputError, match=words) as raised:
        read_workflow(file(data))
    assert "\n" not in str(raised.value)
    assert not is_workflow(file(data))


def test_the_size_limit_also_holds_for_packed_text(file, monkeypatch):
    monkeypatch.setattr(reader, "SIZE_LIMIT", 2000)
    large = {**GRAPH, "extra": "x" * 3000}
    for data in (json.dumps(large).encode(), picture("png", zip=True, workflow=large)):
        with pytest.raises(InputError, match="too large"):
            read_workflow(file(data))


def test_a_folder_and_an_absent_file(tmp_path):
    for path, words in ((tmp_path, "not a workflow"), (tmp_path / "gone.json", "Cannot read")):
        with pytest.raises(InputError, match=words):
            read_workflow(path)
