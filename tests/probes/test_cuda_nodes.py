"""Which custom nodes compile CUDA code, and which of them do so on import."""

import pytest

from comfy_checks import diagnose
from comfy_checks.probes.packs.cuda_nodes import find_cuda_nodes
from tests.standin import make_comfyui

IMPORT = "from torch.utils.cpp_extension import load, load_inline\n"
BUILD = IMPORT + "op = load('op', ['op.cu'])\n"
SURE, MAYBE, NO = [True], [False], []
PACKS = {
    "in __init__": (SURE, {"__init__.py": BUILD, "op.cu": ""}),
    "inline": (SURE, {"__init__.py": IMPORT + "load_inline('op', '', cuda_sources='x')"}),
    "through imports": (
        SURE,
        {
            "__init__.py": "from .nodes import *",
            "nodes.py": "from .lib.ops import op",
            "lib/ops/__init__.py": "from .. import fused",
            "lib/fused.py": BUILD,
            "lib/op.cu": "",
        },
    ),
    "a script that nothing imports": (MAYBE, {"__init__.py": "", "benchmark.py": BUILD, "op.cu": ""}),
    "with a fallback": (
        MAYBE,
        {"__init__.py": "try:\n from . import op\nexcept OSError:\n pass", "op.py": BUILD, "op.cu": ""},
    ),
    "in a function": (MAYBE, {"__init__.py": IMPORT + "def f():\n load('op', ['op.cu'])", "op.cu": ""}),
    "setup.py": (MAYBE, {"setup.py": "from torch.utils.cpp_extension import CUDAExtension", "op.cu": ""}),
    "imports in a circle and beyond the pack": (
        MAYBE,
        {
            "__init__.py": "from . import a",
            "a.py": "from . import a\nfrom " + "." * 99 + " import b",
            "c.py": BUILD,
        },
    ),
    "C++ only": (NO, {"__init__.py": IMPORT + "op = load('op', ['op.cpp'])\nx = op.f().cuda()"}),
    "another load": (NO, {"__init__.py": "import torch\nx = torch.load('a.cu', weights_only=True)"}),
}


def write_pack(folder, files, encoding="utf-8", newline="\n"):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"# 节点\n{text}\n", encoding, newline=newline)


@pytest.mark.parametrize("form", [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("gbk", "\r\n")], ids=repr)
@pytest.mark.parametrize("name", PACKS)
def test_pack(tmp_path, name, form):
    expected, files = PACKS[name]
    write_pack(tmp_path / "custom_nodes/pack", files, *form)
    assert [node.on_import for node in find_cuda_nodes([tmp_path / "custom_nodes"])] == expected


def test_a_disabled_pack_and_a_missing_folder_give_nothing(tmp_path):
    assert find_cuda_nodes([tmp_path / "custom_nodes"]) == []
    write_pack(tmp_path / "custom_nodes/pack.disabled", {"__init__.py": BUILD})
    assert find_cuda_nodes([tmp_path / "custom_nodes"]) == []


def test_a_pack_that_an_extra_path_names_counts_too(tmp_path):
    root = make_comfyui(tmp_path / "ComfyUI")
    (root / "extra_model_paths.yaml").write_text("other:\n  base_path: ..\n  custom_nodes: more\n")
    write_pack(tmp_path / "more/pack", {"__init__.py": BUILD, "op.cu": ""})
    found = diagnose(root, quick=True)._snapshot.cuda_nodes
    assert [(node.name, node.on_import) for node in found] == [("pack", True)]


def test_a_packs_invalid_escape_prints_no_warning(tmp_path, recwarn):
    write_pack(tmp_path / "pack", {"__init__.py": BUILD + r"digits = '\d+'", "op.cu": ""})
    assert [node.on_import for node in find_cuda_nodes([str(tmp_path)])] == SURE
    assert not recwarn.list
