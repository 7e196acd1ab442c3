"""Real pip and uv, in real venvs, on tiny wheels."""

import shutil

import pytest

from comfy_checks.evidence.journal import PackageChange
from comfy_checks.repairs.distributions import package_swaps
from comfy_checks.repairs.refusal import Refused

from . import wheels
from .disks import small_disk
from .scratch import TRITON

pytestmark = pytest.mark.slow
VERSION = "import triton; print(triton.__version__)"
OTHER = "triton" if TRITON == "triton-windows" else "triton-windows"


def changed(result):
    return {change["name"]: (change["before"], change["after"]) for change in result["packages"]}


@pytest.fixture
def mismatched(make, shelf):
    for version in ("3.5.0", "3.5.1", "3.6.0"):
        wheels.publish(wheels.triton(version, TRITON, requires=["helper"]), shelf)
    wheels.publish(wheels.package("helper", "1.0", {"helper.py": ""}), shelf)
    base = wheels.torch("2.9.1+cu130"), wheels.kitchen(), wheels.triton("3.6.0", TRITON)
    return lambda *more, **options: make(*base, *more, **options)


@pytest.mark.parametrize("tool", ["pip", "uv"])
def test_a_wrong_triton(mismatched, tool, shelf):
    if tool == "uv" and not shutil.which("uv"):
        pytest.skip("uv is not installed")
    vllm = wheels.package("vllm", "1.0", requires=[f"{TRITON}==3.6.0", f"{TRITON}<1; python_version<'3'"])
    install = mismatched(vllm, **({"pip": None} if tool == "uv" else {}))
    # uv leaves this in every environment that it has worked on.
    (install.python.parents[1] / ".lock").touch()
    assert install.ask(VERSION) == "3.6.0"
    before = install.tree()

    shown = install.run("fix", "triton", expect="planned")
    assert changed(shown) == {TRITON: ("3.6.0", "3.5.1"), "helper": (None, "1.0")}
    assert shown["pins"] == [f"vllm 1.0 asks for {TRITON}==3.6.0, and may stop working."]
    assert install.tree() == before

    install.apply("triton")
    assert install.ask(VERSION) == "3.5.1"
    assert not (install.site / "triton/only_3_6_0").exists()
    (script,) = install.python.parent.glob("proton*")
    assert str(install.python).encode() in script.read_bytes()
    install.apply("triton", expect="needless")

    shutil.rmtree(shelf)
    assert changed(install.undo())[TRITON] == ("3.5.1", "3.6.0")
    assert install.tree() == before


def test_two_tritons_become_one(mismatched):
    install = mismatched(wheels.triton("3.2.0", OTHER))
    before = install.tree()
    assert changed(install.apply("triton"))[OTHER] == ("3.2.0", None)
    assert [path.name for path in install.site.glob("triton*-info")] == [
        f"{TRITON.replace('-', '_')}-3.5.1.dist-info"
    ]
    assert install.ask(VERSION) == "3.5.1"
    install.undo()
    assert install.tree() == before


def test_a_triton_that_does_not_import_is_rolled_back(mismatched, shelf):
    wheels.publish(wheels.triton("3.5.1", TRITON, "raise ImportError('DLL load failed')"), shelf)
    install = mismatched()
    before = install.tree()
    assert "DLL load failed" in " ".join(install.apply("triton", expect="rolled-back")["evidence"])
    assert install.tree() == before


def test_an_environment_on_another_disk(mismatched, tmp_path):
    with small_disk(tmp_path / "disk") as disk:
        install = mismatched(folder=disk / "ComfyUI", prefix=tmp_path / "env")
        install.site.symlink_to(install.site.rename(tmp_path / "linked"))
        before = {path: path.read_bytes() for path in install.site.rglob("*") if path.is_file()}
        install.apply("triton")
        assert install.ask(VERSION) == "3.5.1"
        assert (install.python.parent / "proton").is_file()
        install.undo()
        assert {path: path.read_bytes() for path in install.site.rglob("*") if path.is_file()} == before


def test_a_stale_kitchen_and_a_later_upgrade(make, shelf):
    install = make(wheels.torch("2.9.1+cu130"), wheels.kitchen("0.2.10"))
    before = install.tree()
    assert install.listed() == ["requirements"]
    assert "comfy-kitchen==0.2.28" in " ".join(install.apply("requirements", expect="refused")["evidence"])
    assert not (install.root / ".comfy-checks").exists()

    wheels.publish(wheels.kitchen(requires=["torch"]), shelf)
    wheels.publish(wheels.torch("2.13.0+cpu"), shelf)
    assert changed(install.apply("requirements")) == {"comfy-kitchen": ("0.2.10", "0.2.28")}
    install.apply("requirements", expect="needless")

    info = install.site / "comfy_kitchen-0.2.28.dist-info"
    later = info.rename(install.site / "comfy_kitchen-0.2.31.dist-info")
    assert "replaced or removed" in install.undo(expect="refused")["evidence"][0]
    later.rename(info)
    install.undo()
    assert install.tree() == before


def test_torch_is_never_a_side_effect(make, shelf):
    install = make(wheels.torch("2.9.1+cu130"), wheels.kitchen("0.2.10"))
    wheels.publish(wheels.kitchen(requires=["torch>=2.13"]), shelf)
    wheels.publish(wheels.torch("2.13.0+cpu"), shelf)
    before = install.tree()
    result = install.apply("requirements", expect="refused")
    assert changed(result)["torch"] == ("2.9.1+cu130", "2.13.0+cpu")
    assert "would also change torch" in result["summary"]
    assert install.tree() == before


@pytest.mark.parametrize(
    ("old", "driver", "build", "torch", "vision", "audio"),
    [
        ("2.9.1+cpu", "581.57", "cu130", "2.9.1", "0.24.1", "2.9.1"),
        ("2.16.0+cpu", "560.94", "cu126", "2.14.1", "0.29.1", "2.11.0"),
    ],
)
def test_the_torch_build_for_the_card(make, shelf, gpu, old, driver, build, torch, vision, audio):
    gpu.version = driver
    wheels.publish(wheels.torch(f"{torch}+{build}", ["numpy"]), shelf)
    wheels.publish(wheels.package("numpy", "2.0"), shelf)
    for name, version in (("torchvision", vision), ("torchaudio", audio)):
        wheels.publish(
            wheels.package(name, f"{version}+{build}", {f"{name}.py": ""}, [f"torch=={torch}"]), shelf
        )
    install = make(wheels.torch(old), wheels.kitchen(), wheels.package("numpy", "1.26"))
    before = install.tree()
    result = install.apply("torch-build")
    assert changed(result) == {
        "torch": (old, f"{torch}+{build}"),
        "torchvision": (None, f"{vision}+{build}"),
        "torchaudio": (None, f"{audio}+{build}"),
    }
    assert result["commands"][0].strip("'\"").endswith(build)
    install.apply("torch-build", expect="needless")
    install.undo()
    assert install.tree() == before


def test_a_package_without_a_list_of_its_files_is_left_alone(make, shelf):
    install = make(wheels.torch(), wheels.kitchen("0.2.10"))
    wheels.publish(wheels.kitchen(), shelf)
    next(install.site.glob("comfy_kitchen-*/RECORD")).unlink()
    before = install.tree()
    assert "cannot be backed up" in install.apply("requirements", expect="refused")["summary"]
    assert install.tree() == before


def test_a_list_of_files_that_is_all_zeros_is_refused(tmp_path):
    (info := tmp_path / "Lib/site-packages/kit-1.dist-info").mkdir(parents=True)
    (info / "RECORD").write_bytes(bytes(2**18))
    with pytest.raises(Refused, match="cannot be backed up"):
        package_swaps(info.parent, [], [PackageChange("kit", "1", "2")])


def test_neither_pip_nor_uv(mismatched, monkeypatch):
    install = mismatched(pip=None)
    monkeypatch.setenv("PATH", "")
    assert "uv is not on PATH" in install.apply("triton", expect="refused")["summary"]
