import io
import json
import os
import struct
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from comfy_checks import diagnose
from comfy_checks.probes.models.files import examine_models
from comfy_checks.probes.models.headers import examine
from tests.probes.interpreters import ask, needs
from tests.standin import make_comfyui

from .installs import write

posix = pytest.mark.skipif(os.name != "posix", reason="makes links")


def safetensors(weights=64):
    header = {
        "__metadata__": {"a": "b"},
        "w": {"dtype": "U8", "shape": [weights], "data_offsets": [0, weights]},
    }
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + bytes(weights)


def gguf(blocks=2):
    def string(text):
        return struct.pack("<Q", len(text)) + text

    words = string(b"tokens") + struct.pack("<IIQ", 9, 8, 2) + string(b"a") + string(b"bc")
    head = (
        b"GGUF"
        + struct.pack("<IQQ", 3, 1, 1)
        + words
        + string(b"w")
        + struct.pack("<IQIQ", 1, 32 * blocks, 8, 0)
    )
    return head + bytes(-len(head) % 32 + 34 * blocks)


def checkpoint(content=b"weights"):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("model/data.pkl", content)
    return stream.getvalue()


WHOLE = {".safetensors": safetensors(), ".gguf": gguf(), ".ckpt": checkpoint()}


def faults(folder):
    return {Path(model.path).name: model.kind for model in examine_models([str(folder)]).bad}


@pytest.mark.parametrize("suffix", WHOLE)
def test_a_cut_at_any_byte_is_seen(suffix):
    data = WHOLE[suffix]
    assert examine(io.BytesIO(data), suffix, len(data)) is None
    assert {examine(io.BytesIO(data[:n]), suffix, n)[0] for n in range(4, len(data))} == {"truncated"}


@settings(derandomize=True, deadline=None, max_examples=400, database=None)
@given(st.sampled_from(list(WHOLE)), st.integers(0, 110), st.binary(min_size=1, max_size=8))
def test_a_damaged_header_never_raises(suffix, at, noise):
    data = WHOLE[suffix][:at] + noise + WHOLE[suffix][at + len(noise) :]
    verdict = examine(io.BytesIO(data), suffix, len(data))
    assert verdict is None or verdict[0] in ("truncated", "damaged", "longer")


@pytest.mark.parametrize(
    ("suffix", "data"),
    [(".safetensors", safetensors(2**20)), (".gguf", gguf(2**15)), (".ckpt", checkpoint(bytes(2**20)))],
    ids=list(WHOLE),
)
def test_no_weights_are_read(suffix, data):
    sizes = []

    class Counting(io.BytesIO):
        def read(self, size=-1):
            sizes.append(len(chunk := super().read(size)))
            return chunk

    assert examine(Counting(data), suffix, len(data)) is None
    assert sum(sizes) < 300


@pytest.mark.proves("models.intact")
def test_broken_downloads(install):
    models = install.root / "models"
    trap = f"cos\nmkdir\n(V{install.root / 'ran'}\ntR.".encode()
    fine = {"put_checkpoints_here": b"", "._a.safetensors": b"x", ".cache/a.incomplete": b"", "old.pt": trap}
    for name, data in {
        **fine,
        **{f"a{s}": data for s, data in WHOLE.items()},
        "b.ckpt": checkpoint(trap),
    }.items():
        write(models / "checkpoints" / name, data)
    assert install.diagnose(quick=False)["models.intact"].summary.endswith("examined: 5.")
    assert not (install.root / "ran").exists()
    write(models / "loras/模型.SAFETENSORS", safetensors()[:-10])
    write(models / "loras/page.pth", "\ufeff\r\n<!DOCTYPE html><html>Sign in")
    write(models / "vae/pointer.sft", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n")
    write(models / "vae/renamed.safetensors", checkpoint())
    write(models / "vae/zeros.safetensors", bytes(100))
    write(models / "unet/empty.gguf")
    write(models / "unet/b.gguf.crdownload", b"GGUF")
    assert faults(models) == {
        "模型.SAFETENSORS": "truncated",
        "page.pth": "page",
        "pointer.sft": "pointer",
        "renamed.safetensors": "damaged",
        "zeros.safetensors": "damaged",
        "empty.gguf": "empty",
        "b.gguf.crdownload": "partial",
    }
    assert install.diagnose(quick=False)["models.intact"].status == "fail"
    assert install.diagnose()._snapshot.models is None


@needs("torch")
def test_torch_agrees_about_its_own_files(tmp_path):
    code = f"""
import os, pathlib, torch
os.chdir({str(tmp_path)!r})
torch.save(torch.zeros(999), "whole.pt")
torch.save(torch.zeros(999), "old.pt", _use_new_zipfile_serialization=False)
pathlib.Path("cut.pt").write_bytes(pathlib.Path("whole.pt").read_bytes()[:3000])
answer = []
for name in os.listdir():
    try:
        torch.load(name, weights_only=True)
    except (RuntimeError, OSError):
        answer.append(name)
"""
    assert ask(code) == list(faults(tmp_path)) == ["cut.pt"]


@posix
def test_links_loops_and_pipes(tmp_path):
    models = tmp_path / "models"
    write(tmp_path / "disk/cut.gguf", gguf()[:-1])
    models.mkdir()
    for name, target in {
        "a": "../disk",
        "b": "../disk",
        "up": "..",
        "gone.pt": "nowhere",
        "self": "self",
    }.items():
        (models / name).symlink_to(target)
    (tmp_path / "disk/back").symlink_to(models)
    os.mkfifo(models / "pipe.bin")
    found = examine_models([str(models)]).bad
    assert sorted(model.kind for model in found) == ["link", "link", "loop", "truncated"]
    assert [Path(model.path).name for model in found if model.kind == "link"] == ["gone.pt", "self"]


@posix
@pytest.mark.parametrize("link", ["models/loras", "models/checkpoints/big", "extra"])
def test_a_link_to_an_unplugged_disk(install, link):
    write(install.root / "models/checkpoints/whole.safetensors", safetensors())
    write(install.root / "extra_model_paths.yaml", "a:\n  vae: extra/vae\n  loras: models\n")
    (install.root / link).symlink_to("/no/such/disk")
    found = install.diagnose(quick=False, only="models.intact")["models.intact"]
    assert (found.status, found.subjects) == ("fail", (Path(link).name,))


def test_extra_folders_that_lead_nowhere_leave_the_models_unjudged(install):
    write(install.root / "models/checkpoints/whole.safetensors", safetensors())
    assert install.diagnose(quick=False, only="models.intact")["models.intact"].status == "pass"
    write(install.root / "extra_model_paths.yaml", "a:\n  base_path: unplugged\n  vae: vae\n")
    found = install.diagnose(quick=False, only="models.intact")["models.intact"]
    assert (found.status, found.cause) == ("skip", "models.paths")


def test_a_folder_that_cannot_be_opened(install, forbid):
    write(install.root / "models/checkpoints/whole.safetensors", safetensors())
    forbid(write(install.root / "models/loras/cut.safetensors", b"x").parent)
    found = install.diagnose(quick=False, only="models.intact")["models.intact"]
    assert (found.status, found.subjects) == ("warn", ("loras",))


@pytest.mark.proves("models.paths")
@pytest.mark.parametrize(
    ("text", "encoding", "status", "said"),
    [
        (
            "a:\r\n  base_path: 模型\r\n  is_default: true\r\n  vae: |\r\n    vae\r\n    none\r\nb:",
            "utf-8-sig",
            "pass",
            "",
        ),
        ("a:\n  base_path: 模型\n  vae: vae", "gbk", "fail", "not saved as UTF-8"),
        ("a:\n  base_path: 模型\n  vae: vae", "utf-16", "fail", "not saved as UTF-8"),
        ("a:\n  base_path: gone\n  vae: vae", "utf-8", "warn", "do not exist"),
        ('a:\n  base_path: "D:\\models"', "utf-8", "fail", "at line 2"),
        ("a:\n\tvae: vae", "utf-8", "fail", "at line 2"),
        ("# nothing", "utf-8", "fail", "no sections"),
        ("a:\n  vae:", "utf-8", "fail", "a: vae is empty"),
        ("a:\nbase_path: x", "utf-8", "fail", "base_path is empty or wrongly indented"),
        ("a:\n  custom_nodes: gone", "utf-8", "fail", "custom_nodes folder"),
    ],
)
def test_extra_model_paths(install, text, encoding, status, said):
    write(install.root / "模型/vae/a.safetensors")
    write(install.root / "extra_model_paths.yaml", text.encode(encoding))
    report = install.diagnose()
    assert report["models.paths"].status == status
    assert said in report["models.paths"].evidence[0]
    assert (str(install.root / "模型/vae") in report._snapshot.paths.models) is ("模型" in text)


def test_every_flag_that_moves_the_folders(install, tmp_path):
    make_comfyui(install.root, requirements=["torch"])
    for name in ("base/models", "moved", "one/vae", "two/vae"):
        write(tmp_path / name / f"{name[:3]}.pt")
    for name in ("one", "two"):
        write(tmp_path / name / "paths.yaml", "a:\n  vae: vae")

    def found(flags):
        return [Path(model.path).name for model in install.diagnose(flags, quick=False)._snapshot.models.bad]

    configs = "--extra-model-paths-config ../one/paths.yaml --extra-model-paths-config=../two/paths.yaml"
    assert found(f'--base-directory "{tmp_path / "base"}" {configs}') == ["bas.pt", "one.pt", "two.pt"]
    assert found(f'--models-directory "{tmp_path / "moved"}"') == ["mov.pt"]
    assert install.diagnose("--extra-model-paths-config gone.yaml")["models.paths"].status == "fail"


def test_the_models_that_save_nodes_wrote_are_examined_too(install):
    cut = write(install.root / "output/loras/trained.safetensors", safetensors()[:-1])
    write(install.root / "output/latents/no-model.safetensors")
    s = install.diagnose(quick=False, only="models.intact")._snapshot
    assert [model.path for model in s.models.bad] == [str(cut)]


def test_desktops_own_file(install, tmp_path, monkeypatch):
    monkeypatch.setenv("APPDATA", str(tmp_path))
    write(tmp_path / "Comfy Desktop/installations.json", json.dumps([{"installPath": str(install.root)}]))
    config = write(tmp_path / "Comfy Desktop/shared_model_paths.yaml", "desktop:\n  vae: ../gone")
    assert str(config) in install.diagnose()["models.paths"].evidence[0]


@pytest.mark.parametrize(
    ("folder", "flags", "saved"),
    [("output", "", True), ("models", "", False), ("models", "--output-directory models", False)],
)
def test_a_model_that_was_saved_here_cannot_be_downloaded_again(tmp_path, folder, flags, saved):
    write(make_comfyui(tmp_path) / folder / "loras/mine.safetensors", safetensors()[:-1])
    fix = diagnose(tmp_path, args=flags, only="models.intact")["models.intact"].fix
    assert ("run the workflow" in fix, "download" in fix) == (saved, not saved)
