"""The refresher, with the real pip and an index on loopback."""

import functools
import json
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from comfy_checks.knowledge import published
from handbook.builds.__main__ import differences, main, unknown_builds
from tests.repairs import wheels

WINDOWS = "cp313-cp313-win_amd64"


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def refresh(tmp_path, monkeypatch):
    """Runs the refresher on the indexes under tmp_path, with a record that starts empty."""
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "record.json").write_text('{"indexes": {}}')
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Quiet, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        places = [f"--index-url={url}/pypi", f"--torch-url={url}", f"--file={tmp_path / 'record.json'}"]
        yield lambda *words: main([*places, *words])
        server.shutdown()


def publish(index, name, version, tags=WINDOWS, requires=(), yanked=False):
    folder = index / name
    folder.mkdir(parents=True, exist_ok=True)
    wheels.publish(wheels.package(name, version, requires=requires), folder)
    stem = f"{name.replace('-', '_')}-{version}"
    (folder / f"{stem}-py3-none-any.whl").rename(folder / f"{stem}-{tags}.whl")
    link = f"{stem}-{tags}.whl".replace("+", "%2B")
    with (folder / "index.html").open("a") as page:
        page.write(f'<a href="{link}"{" data-yanked=wrong" * yanked}>{link}</a>\n')


@pytest.mark.slow
def test_it_records_what_is_published_and_reports_what_changes(refresh, tmp_path, capsys):
    pypi, cu130, file = tmp_path / "pypi", tmp_path / "cu130", tmp_path / "record.json"
    linux = ['triton~=3.9.0; platform_system == "Linux"', 'cuda-toolkit[cublas]==13.0.3; os_name == "posix"']
    publish(pypi, "torch", "2.16.0", requires=linux)
    publish(pypi, "torch", "2.16.0", "cp315-cp315t-win_amd64")
    publish(pypi, "torch", "2.16.1", yanked=True)
    publish(pypi, "torch", "2.17.0rc1")
    publish(pypi, "torchvision", "0.29.2", "py3-none-win_amd64", ["torch>=2.14"])
    publish(pypi, "torchaudio", "2.11.1", "py3-none-win_amd64", ["torch>=2.11"])
    publish(pypi, "triton", "3.9.0", "cp312-abi3-manylinux_2_28_x86_64")
    publish(pypi, "triton-windows", "3.8.0.post29")
    publish(cu130, "torch", "2.16.0+cu130")
    publish(cu130, "torchvision", "0.29.2+cu130", "py3-none-win_amd64")
    publish(cu130, "torchaudio", "2.11.1+cu130", "py3-none-win_amd64")
    publish(cu130, "torchaudio", "2.9.1")
    assert refresh("--only=pypi", "--only=cu130") == 0
    written = file.read_text()
    indexes = json.loads(written)["indexes"]
    assert indexes["pypi"]["torch"] == {
        "2.16.0": {"triton": "~=3.9.0", "cuda": "13.0", "wheels": {"windows": "3.13"}}
    }
    assert list(indexes["cu130"]["torchaudio"]) == ["2.11.1"]
    assert "http" not in written and ".whl" not in written
    record = published.with_listing(indexes)
    assert record.sets("cu130", "windows", "3.13.9") == [
        published.TorchSet("cu130", "2.16.0", "0.29.2", "2.11.1")
    ]
    assert record.sets("cu130", "windows", "3.12.1") == record.sets("cu130", "linux", "3.13.9") == []
    assert [bool(record.installable("pypi", "triton", "linux", p)) for p in ("3.11", "3.14")] == [False, True]

    assert refresh("--only=cu130", "--check") == 0
    capsys.readouterr()
    publish(pypi, "triton-windows", "3.9.0.post30")
    assert refresh("--only=pypi", "--check") == 1
    [line] = capsys.readouterr().out.splitlines()
    assert line.startswith("pypi: triton-windows 3.9.0.post30 is new")
    assert file.read_text() == written


def test_an_index_that_cannot_be_read_changes_nothing(refresh, tmp_path, capsys):
    assert refresh("--only=cu126") == 2
    assert "lists no wheel of torch" in capsys.readouterr().err
    assert (tmp_path / "record.json").read_text() == '{"indexes": {}}'


def test_bad_input_is_named(refresh, tmp_path, capsys):
    with pytest.raises(SystemExit):
        refresh("--only=cu999")
    assert "cu999 is not one of" in capsys.readouterr().err
    (tmp_path / "record.json").write_text("[]")
    with pytest.raises(SystemExit):
        refresh()
    assert "not a record of builds" in capsys.readouterr().err


def test_a_removed_release_and_a_new_cuda_are_reported():
    listed = published.read("listed")["indexes"]
    del listed["pypi"]["triton"]["3.5.0"]
    listed["pypi"]["torch"]["2.16.0"]["cuda"] = "14.0"
    changed = published.with_listing(listed)
    gone, other, *_same_torch_in_builds = differences(published.record(), changed)
    assert gone == "pypi: triton 3.5.0 is gone" and other.startswith("pypi: torch 2.16.0 was")
    assert unknown_builds(changed) == ["torch now has a cu140 build: add it to by-hand.json"]


def test_every_version_entered_by_hand_is_published():
    record = published.record()
    assert unknown_builds(record) == []
    for name, build in record.builds.items():
        for package, versions in build.versions.items():
            assert set(versions.split()) <= set(record.releases("pypi", package)), name
