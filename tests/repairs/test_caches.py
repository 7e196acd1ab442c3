import os

from . import wheels
from .crashes import tree


def test_the_caches_are_set_aside_and_a_rebuilt_one_is_kept(make, tmp_path):
    install, caches = make(), tmp_path / "caches"
    wheels.unpack({"triton/a/kernel": "1", "inductor/graph": "2", "extensions/py/op/lock": ""}, caches)
    os.utime(caches / "extensions/py/op/lock", (0, 0))
    before = tree(caches)
    assert "caches" in install.listed()
    install.apply("caches")
    assert (caches / "triton.set-aside-1/a/kernel").is_file()
    assert [list((caches / name).iterdir()) for name in ("triton", "inductor", "extensions")] == [[], [], []]
    install.apply("caches", expect="needless")

    (caches / "triton/new").write_text("3")
    install.undo()
    assert (caches / "triton.rebuilt-1/new").read_text() == "3"
    assert {name: state for name, state in tree(caches).items() if "rebuilt" not in name} == before


def test_a_cache_variable_that_names_the_models(make, monkeypatch):
    install = make()
    (install.root / "models/big.safetensors").touch()
    monkeypatch.setenv("TRITON_CACHE_DIR", str(install.root / "models"))
    assert "other things" in install.apply("caches", expect="refused")["summary"]


def test_a_relative_cache_counts_from_where_comfyui_starts(make, monkeypatch):
    install = make()
    wheels.unpack({"kernels/a": "1"}, install.root)
    monkeypatch.setenv("TRITON_CACHE_DIR", "kernels")
    install.apply("caches")
    assert (install.root / "kernels.set-aside-1/a").is_file()
