"""`fix caches` takes what the compilers wrote, and nothing else."""

import os
import shutil

import pytest

from . import wheels
from .crashes import tree

_HASH = "p6" + "a" * 49
KERNEL = f"{'A' * 52}/k.cubin"
COMPILED = {
    "triton": [KERNEL, f"{'A' * 52}/k.json", f"{'0' * 64}/cuda_utils.pyd", f"{'a-' * 21}Z/__grp__k.json"],
    "inductor": [
        f"p6/c{_HASH}.py",
        f"fxgraph/p6/f{_HASH}/{_HASH}",
        f"locks/c{_HASH}.lock",
        f"triton/0/{KERNEL}",
    ],
    "extensions": ["py313_cu130/op/lock", "op/build.ninja", "op/main.o", "op/op_v1.so"],
}
READERS = [
    *(
        "notes.txt",
        "loras/big.safetensors",
        "p6/photo.png",
        "locks/door.jpg",
        "triton/0/mine.py",
        "op/kernel.cu",
    ),
    *("project/lock", "project/thesis.doc", "game/build.ninja", "game/main.o", f"{'b' * 43}/workflow.json"),
    *(f"{'1' * 64}/model.safetensors", f"{'1' * 64}/ops.so"),
]


def compile_into(folder, names):
    wheels.unpack(dict.fromkeys(names, "-DTORCH_EXTENSION_NAME=op"), folder)


def files(folder):
    return {name for name, content in tree(folder).items() if content}


def age(*paths):
    for path in paths:
        os.utime(path, (0, 0))


def test_the_caches_are_set_aside_and_a_rebuilt_one_is_kept(make, tmp_path):
    install, caches = make(), tmp_path / "caches"
    for role, names in COMPILED.items():
        compile_into(caches / role, names)
    age(caches / "extensions/py313_cu130/op/lock")
    before = tree(caches)
    assert "caches" in install.listed()
    install.apply("caches")
    assert files(caches) == {
        f"{role}/compiled.set-aside-1/{name}" for role, names in COMPILED.items() for name in names
    }
    install.apply("caches", expect="needless")

    wheels.unpack({KERNEL: "new"}, caches / "triton")
    install.undo()
    assert (caches / f"triton/{'A' * 52}.rebuilt-1/k.cubin").read_text() == "new"
    assert {name: state for name, state in tree(caches).items() if "rebuilt" not in name} == before


@pytest.fixture
def mixed(tmp_path, monkeypatch):
    """One folder that every variable names, and that holds the reader's files."""
    folder = tmp_path / "AI"
    wheels.unpack(dict.fromkeys(READERS, "mine"), folder)
    age(folder / "project/lock")
    for name in ("TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TORCH_EXTENSIONS_DIR"):
        monkeypatch.setenv(name, str(folder))
    return folder


def test_the_readers_files_in_a_cache_folder_stay_where_they_are(make, mixed):
    install, compiled = make(), [name for names in COMPILED.values() for name in names]
    install.apply("caches", expect="needless")
    compile_into(mixed, compiled)
    assert [step for step in install.apply("caches")["next"] if "delete" in step] == [
        f"Once ComfyUI works, you may delete {mixed / 'compiled.set-aside-1'}"
    ]
    assert files(mixed) == {*READERS, *(f"compiled.set-aside-1/{name}" for name in compiled)}
    shutil.rmtree(mixed / "compiled.set-aside-1")
    assert "is gone" in install.undo()["evidence"][0]
    assert files(mixed) == set(READERS)


def test_only_a_builds_lock_is_to_be_deleted(make, mixed):
    assert make().status("toolkit.caches") == "pass"


@pytest.mark.parametrize(("builder", "status"), [("FileBaton(path)", "warn"), ("FileLock(path)", "pass")])
def test_a_lock_file_counts_only_if_this_torch_waits_on_it(make, tmp_path, builder, status):
    install = make()
    wheels.unpack({"torch/utils/cpp_extension.py": builder}, install.site)
    compile_into(tmp_path / "caches/extensions", ["op/build.ninja", "op/lock"])
    age(tmp_path / "caches/extensions/op/lock")
    assert install.status("toolkit.caches") == status


def test_a_relative_cache_counts_from_where_comfyui_starts(make, monkeypatch):
    install = make()
    compile_into(install.root / "kernels", [KERNEL])
    monkeypatch.setenv("TRITON_CACHE_DIR", "kernels")
    install.apply("caches")
    assert (install.root / "kernels/compiled.set-aside-1" / KERNEL).is_file()
