"""The repairs of conflicts, of node packs' packages and of everything since a snapshot, with real pip."""

import functools
import http.server
import shutil
import threading

import pytest

from comfy_checks.evidence import store
from comfy_checks.evidence.install import Package
from comfy_checks.frontends.cli import main
from comfy_checks.repairs.downloads import Downloads
from comfy_checks.repairs.progress import PipProgress
from comfy_checks.topics.examples import set_release, set_torch
from handbook.examples.machines import portable

from . import wheels
from .test_packages import changed


def module(name, version, *requires, code=None):
    files = {f"{code or name.replace('-', '_')}/__init__.py": f"version = '{name} {version}'"}
    return wheels.package(name, version, files, requires)


@pytest.fixture
def stocked(make, shelf):
    """An install whose transformers needs a hub of version 1, and an index with other versions of both."""
    for files in (
        *(module("huggingface-hub", version) for version in ("0.25", "1.3", "1.9", "2.0")),
        *(module(name, "4.12", code="cv2") for name in ("opencv-python", "opencv-python-headless")),
        module("matting", "1.0", "opencv-python", "torch"),
        module("matting", "2.0", "opencv-python", "torch>=2.13"),
        module("captions", "1.0", "huggingface-hub<1"),
        wheels.torch("2.13.0+cpu"),
    ):
        wheels.publish(files, shelf)

    def stocked(*more, hub="1.3", packs=None, **options):
        own = module("transformers", "5.0", "huggingface-hub>=1,<2"), module("huggingface-hub", hub)
        install = make(wheels.torch("2.9.1+cu130"), wheels.kitchen(), *own, *more, **options)
        (install.root / "requirements.txt").write_text("torch\ntransformers\ncomfy-kitchen\n")
        for name, lines in (packs or {}).items():
            wheels.unpack(
                {"__init__.py": "", "requirements.txt": lines}, install.root / "custom_nodes" / name
            )
        return install

    return stocked


@pytest.mark.slow
def test_a_downgraded_dependency_of_comfyui(stocked):
    install = stocked(hub="0.25")
    before = install.tree()
    assert changed(install.apply("requirements")) == {"huggingface-hub": ("0.25", "1.9")}
    install.undo()
    assert install.tree() == before


@pytest.mark.slow
@pytest.mark.parametrize("tool", ["pip", "uv"])
def test_one_plan_for_all_packs(stocked, tool):
    if tool == "uv" and not shutil.which("uv"):
        pytest.skip("uv is not installed")
    packs = {
        "a": "opencv-python-headless\ntorch==2.4.1",
        "b": "matting\nhuggingface_hub==0.25",
        "c": "captions",
    }
    install = stocked(packs=packs, **({"pip": None} if tool == "uv" else {}))
    (install.python.parents[1] / ".lock").touch()
    before = install.tree()
    assert "--node" in install.apply("node-requirements", expect="refused")["summary"]
    done = changed(install.apply("node-requirements", "--node=a", "--node=b"))
    assert done.pop("matting") == (None, "1.0")
    assert [name.removesuffix("-headless") for name in done] == ["opencv-python"]
    install.undo()
    assert install.tree() == before


@pytest.mark.slow
def test_an_opencv_whose_twin_was_uninstalled(stocked):
    install = stocked(module("opencv-python", "4.12", code="cv2"))
    shutil.rmtree(install.site / "cv2")
    before = install.tree()
    assert changed(install.apply("node-requirements")) == {"opencv-python": ("4.12", "4.12")}
    assert install.ask("import cv2; print(cv2.version)") == "opencv-python 4.12"
    install.undo()
    assert install.tree() == before


@pytest.mark.slow
def test_rollback(stocked, shelf, tmp_path):
    shared = {"space/__init__.py": "shared"}
    install = stocked(module("opencv-python", "4.12", code="cv2"), wheels.package("stays", "1", shared))
    install.run("doctor", "--quick", f"--save={tmp_path / 'good.json'}")
    good = install.tree()
    for pattern in ("huggingface_hub-*", "torch-*"):
        shutil.rmtree(next(install.site.glob(pattern)))
    later = module("opencv-python-headless", "4.12", code="cv2"), wheels.package("added", "1", shared)
    for files in (module("huggingface-hub", "0.25"), wheels.torch("2.13.0+cpu"), *later):
        wheels.unpack(files, install.site)
    wheels.publish(wheels.torch("2.9.1+cu130"), shelf)
    before = install.tree()
    install.apply("rollback", f"--to={tmp_path / 'good.json'}")

    def code(tree):
        return {name: content for name, content in tree.items() if ".dist-info/" not in name}

    assert code(install.tree()) == code(good)
    install.undo()
    assert install.tree() == before


@pytest.fixture
def rollback(tmp_path, capsys):
    def show(old, new):
        (tmp_path / "old.json").write_text(store.dumps(old), "utf-8")
        (tmp_path / "new.json").write_text(store.dumps(new), "utf-8")
        status = main(
            ["fix", "rollback", f"--to={tmp_path / 'old.json'}", f"--snapshot={tmp_path / 'new.json'}"]
        )
        return status, " ".join("".join(capsys.readouterr()).split())

    return show


@pytest.mark.parametrize(
    ("change", "status", "said"),
    [
        (lambda s: None, 0, "nothing to do"),
        (lambda s: s.python.packages.update(pip=Package("20.0")), 0, "nothing to do"),
        (lambda s: set_torch(s, "2.8.0+cu128", "12.8"), 0, "--apply"),
        (lambda s: set_torch(s, "2.8.0+home.made", "12.8"), 1, "by hand"),
        (lambda s: s.python.packages.update(private=Package("1", direct=True)), 1, "by hand"),
        (lambda s: s.python.packages.update({"--index-url=x": Package("1")}), 1, "by hand"),
        (lambda s: setattr(s.python, "version", "3.12.1"), 1, "would not fit"),
        (lambda s: set_release(s, "0.23.0"), 1, "Go back to that ComfyUI"),
        (lambda s: setattr(s, "python", None), 2, "lists no packages"),
    ],
)
def test_what_rollback_makes_of_a_snapshot(rollback, change, status, said):
    old = portable()
    change(old)
    result = rollback(old, portable())
    assert (result[0], said in result[1]) == (status, True), result


def test_pips_progress_is_shown_without_its_addresses(tmp_path):
    printed, shown = tmp_path / "printed.txt", []
    server = "http://me:pw@127.0.0.1"
    printed.write_text(
        f"Looking in indexes: {server}/simple\n"
        f"  Downloading {server}/av-16.0-py3-none-any.whl (40.1 MB)\nProgress 10 of 40\nProg"
    )
    PipProgress(printed, shown.append).look()
    assert shown == ["Downloading av-16.0-py3-none-any.whl (40.1 MB) 25%"]


@pytest.mark.slow
def test_two_packages_that_share_a_file(stocked, shelf):
    for name in ("first", "second"):
        wheels.publish(wheels.package(name, "1.0", {f"{name}.py": "", "space/__init__.py": ""}), shelf)
    install = stocked(packs={"a": "first\nsecond"})
    before = install.tree()
    assert list(changed(install.apply("node-requirements"))) == ["first", "second"]
    assert install.ask("import first, second, space; print('there')") == "there"
    install.undo()
    assert install.tree() == before


@pytest.mark.slow
def test_a_wheel_is_downloaded_once(stocked, shelf, monkeypatch):
    """From a server that lets pip cache nothing. The second wheel waits until the first has been seen."""
    wheels.publish(module("first", "1.0", "second"), shelf)
    wheels.publish(module("second", "1.0"), shelf)
    asked, seen, keep = [], threading.Event(), Downloads.keep

    def watched(self):
        keep(self)
        if any(self.kept.iterdir()):
            seen.set()

    monkeypatch.setattr(Downloads, "keep", watched)

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            if self.path.startswith("/second"):
                seen.wait(60)
            super().do_GET()

        def log_message(self, *words):
            pass

    install = stocked(packs={"a": "first"})
    with http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=shelf)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("PIP_FIND_LINKS", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        assert list(changed(install.apply("node-requirements"))) == ["first", "second"]
        server.shutdown()
    assert asked.count("/first-1.0-py3-none-any.whl") == 1
    assert not list(install.site.glob("*/direct_url.json"))


@pytest.mark.slow
@pytest.mark.parametrize(("before", "outcome"), [("", "rolled-back"), ("raise OSError", "applied")])
def test_only_a_fault_that_is_new_takes_a_repair_back(stocked, shelf, before, outcome):
    wheels.publish(
        wheels.package("huggingface-hub", "1.10", {"huggingface_hub/__init__.py": "raise OSError"}), shelf
    )
    install = stocked(hub="0.25")
    (install.site / "huggingface_hub/__init__.py").write_text(before)
    torch = install.site / "torch/__init__.py"
    torch.write_text(f"import huggingface_hub\n{torch.read_text()}")
    (install.root / "run.sh").write_text("python main.py --cpu\n")
    install.apply("requirements", expect=outcome)
