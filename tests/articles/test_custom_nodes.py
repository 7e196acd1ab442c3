import json
import os

import pytest

from comfy_checks.diagnosis.run import run_checks
from comfy_checks.evidence import store
from comfy_checks.evidence.contents import Checkout, NodePack, PackIdentity
from handbook.examples.machines import portable

from .installs import write


@pytest.mark.proves("nodes.folders")
def test_a_node_unpacked_too_deep(install):
    install.node("zipped/zipped-main")
    for ignored in ("__pycache__/x.pyc", ".ipynb_checkpoints/x", "old.disabled/x", "example_node.py.example"):
        write(install.root / "custom_nodes" / ignored)
    assert install.diagnose()["nodes.folders"].evidence == (
        "zipped: the node is one level too deep, in zipped-main",
    )


@pytest.mark.proves("nodes.requirements")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_missing_packages_and_no_code_is_run(install, encoding):
    lines = [
        "# 图像处理需要这些依赖",
        "Scikit_Image>=0.22  # masks",
        "opencv-python",
        "triton",
        "-r more.txt",
        "not a line!",
    ]
    lines += ["old; python_version < '3'", "git+https://example.invalid/x.git", "tqdm==4.70", "-e ."]
    folder = install.node("遮罩", "\r\n".join(lines).encode(encoding))
    write(folder / "more.txt", "-r requirements.txt\ntimm>=1 \\\n  --hash=sha256:00\n")
    for package in (("opencv-python-headless", "4.12"), ("tqdm", "4.66"), ("timm", "0.9")):
        install.add(*package)
    found = install.diagnose()["nodes.requirements"]
    assert found.evidence == (
        "遮罩: scikit-image>=0.22: not installed",
        "遮罩: timm>=1: 0.9 is installed",
        "遮罩: nothing is installed from the address in requirements.txt:8",
    )
    assert found.commands[0].endswith("torch==2.13.0")
    assert not (install.root / "ran").exists()


def test_a_package_from_an_address_is_never_fetched_by_its_name(install):
    install.node("direct", "private @ https://me:hunter22@example.invalid/private.zip")
    install.node("indexed", "--extra-index-url https://example.invalid/simple\nother")
    report = install.diagnose()
    assert report["nodes.requirements"].commands == ()
    assert "direct, indexed" in report["nodes.requirements"].fix
    assert "example.invalid" not in store.dumps(report._snapshot)


def test_pyproject_stands_in_for_requirements(install):
    for name, text in (("good", '[project]\ndependencies = ["timm"]'), ("bad", "[project")):
        (install.node(name) / "requirements.txt").unlink()
        write(install.root / "custom_nodes" / name / "pyproject.toml", text)
    assert install.diagnose()["nodes.requirements"].evidence == ("good: timm: not installed",)


@pytest.mark.proves("nodes.torch")
@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("torch>=2.0", "pass"),
        ("torch==2.13.0", "pass"),
        ("torch==2.4.1", "warn"),
        ("torch==2.13.0+cu126", "warn"),
        ("xformers", "pass"),
        ("xformers==0.0.28", "warn"),
        ("torch==2.1.0 --index-url https://example.invalid/cu118", "warn"),
        ("torch==2.1.0\\\n --hash=sha256:00", "warn"),
        ("git+https://example.invalid/pytorch.git@main#egg=torch", "warn"),
        ("-e git+https://example.invalid/x.git#egg=xformers&subdirectory=x", "warn"),
        ("./wheels/torch-2.4.1%2Bcpu-cp311-cp311-win_amd64.whl", "warn"),
        ("./wheels/torch-2.4.1-cp311-cp311-win_amd64.whl ; python_version < '3'", "pass"),
    ],
)
def test_what_would_replace_torch(install, line, status):
    install.node("video", line)
    report = install.diagnose()
    assert (report["nodes.torch"].status, report["nodes.requirements"].status) == (status, "pass")


@pytest.mark.proves("nodes.conflicts")
def test_conflicts_follow_the_nodes_that_are_turned_on(install):
    write(install.root / "requirements.txt", "torch\nnumpy>=1.25\n")
    for name, line in {
        "a": "timm<1",
        "b": "timm>=1.0",
        "c": "numpy==1.23.5",
        "d.disabled": "numpy<1",
    }.items():
        install.node(name, line)
    assert install.diagnose()["nodes.conflicts"].evidence == (
        "c: numpy==1.23.5 against ComfyUI: numpy>=1.25",
        "a: timm<1 against b: timm>=1.0",
    )
    assert install.diagnose("--disable-all-custom-nodes")["nodes.conflicts"].status == "skip"
    assert (
        install.diagnose("--disable-all-custom-nodes --whitelist-custom-nodes a")["nodes.conflicts"].status
        == "pass"
    )
    assert install.diagnose("--whitelist-custom-nodes a")["nodes.conflicts"].status == "warn"


@pytest.mark.parametrize(
    ("one", "other", "clash"),
    [
        ("<=2", ">=2", False),
        ("<2", ">=2.0", True),
        ("==1.4.*", ">1.4.7", False),
        ("==1.4.*", ">=1.5", True),
        ("~=1.4", "==1.9", False),
        ("~=1.4.2", "==1.5", True),
        ("==1.0", "==1.0.0", False),
        ("!=1.0", ">=1", False),
    ],
)
def test_ranges(one, other, clash):
    s = portable()
    s.nodes = [NodePack("a", ["x" + one]), NodePack("b", ["x" + other])]
    assert (run_checks(s)["nodes.conflicts"].status == "warn") is clash


ASKING = ("nodes.torch", "nodes.conflicts", "nodes.requirements")


def assert_unknown(install, place):
    report = install.diagnose(only="custom-nodes")
    for id in ASKING:
        assert (report[id].status, report[id].skip_reason) == ("skip", "unknown"), id
        assert place in report[id].summary


def test_a_package_that_an_address_names_is_missed(install):
    install.node("masks", "git+https://example.invalid/x.git#egg=segment_anything")
    found = install.diagnose()["nodes.requirements"]
    assert (found.status, found.subjects, found.commands) == ("warn", ("masks", "segment-anything"), ())


@pytest.mark.parametrize(
    ("line", "place"),
    [
        ("torch 2.1", "requirements.txt:2"),
        ("-r https://example.invalid/more.txt", "requirements.txt:2"),
        ("-r gone.txt", "gone.txt"),
    ],
)
def test_a_line_that_is_not_understood_is_no_pass(install, line, place):
    install.node("video", f"pip\n{line}\n")
    assert_unknown(install, place)


@pytest.mark.parametrize("make", [os.mkdir, getattr(os, "mkfifo", os.mkdir)], ids=["folder", "pipe"])
def test_a_requirements_file_that_cannot_be_read_is_no_pass(install, make):
    file = install.node("video") / "requirements.txt"
    file.unlink()
    make(file)
    assert_unknown(install, "requirements.txt")


@pytest.mark.parametrize(
    "text",
    ["[project", "project = 1", "[project]\ndependencies = [1]", "[project]\ndynamic = ['dependencies']"],
)
def test_a_pyproject_that_does_not_tell_is_no_pass(install, text):
    (install.node("video") / "requirements.txt").unlink()
    write(install.root / "custom_nodes/video/pyproject.toml", text)
    assert_unknown(install, "pyproject.toml")


def test_a_custom_nodes_folder_that_cannot_be_opened_is_no_pass(install, forbid):
    forbid(install.node("video").parent)
    report = install.diagnose()
    assert {report[id].skip_reason for id in (*ASKING, "nodes.folders")} == {"unknown"}
    assert report["toolkit.needed"].status == "skip"


@pytest.mark.parametrize(
    ("line", "recorded"),
    [
        ("git+https://example.invalid/Org/sam2", "https://example.invalid/org/sam2.git"),
        ("git+https://me:pw@example.invalid/org/sam2.git@feature/x", "https://example.invalid/org/sam2.git"),
        (
            "-e git+ssh://git@example.invalid/org/sam2@main",
            "https://mirror.invalid/https://example.invalid/org/sam2/",
        ),
        (
            "https://example.invalid/org/sam2/archive/main.zip",
            "https://example.invalid/org/sam2/archive/main.zip",
        ),
    ],
)
def test_pips_records_name_the_package_of_an_address(install, line, recorded):
    install.node("masks", line)
    install.add("other", "1.0")
    write(
        install.site / "other-1.0.dist-info/direct_url.json", '{"url": "https://example.invalid/fork/sam2"}'
    )
    report = install.diagnose(only="custom-nodes")
    assert [report[id].status for id in ASKING] == ["skip", "skip", "warn"]
    assert (report["nodes.requirements"].commands, report["nodes.requirements"].repair) == ((), None)

    install.add("sam-2", "1.0")
    write(install.site / "sam_2-1.0.dist-info/direct_url.json", json.dumps({"url": recorded}))
    report = install.diagnose(only="custom-nodes")
    assert [report[id].status for id in ASKING] == ["pass"] * 3
    assert ".invalid" not in store.dumps(report._snapshot)


def test_a_package_that_is_named_like_the_address_may_be_the_same(install):
    install.node("masks", "git+https://example.invalid/org/sam2.git")
    install.add("sam2", "1.0")
    assert_unknown(install, "requirements.txt:1")


@pytest.mark.proves("nodes.copies")
def test_a_second_copy_of_a_pack(install):
    for name, version in (("ComfyUI-Masks", "1.9"), ("masks-new", "1.10"), ("masks.disabled", "2")):
        write(install.node(name) / "pyproject.toml", f'[project]\nname = "masks"\nversion = "{version}"')
    found = install.diagnose(only="nodes.copies")["nodes.copies"]
    assert found.evidence == ("masks-new 1.10 = ComfyUI-Masks 1.9",)
    assert "fix disable-node --node=ComfyUI-Masks " in found.repair


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (("Pack", None, None), ("pack-main (1)", None, None), True),
        (("Pack", None, "a"), ("Pack - 副本", None, None), True),
        (("one", None, "a"), ("two", None, "a"), True),
        (("Pack", "pack", "a"), ("Pack-main", "pack", "fork"), True),
        (("one", "template", "a"), ("two", "template", "b"), False),
        (("Pack", "mine", None), ("Pack-main", "yours", None), False),
        (("Pack", None, "a"), ("pack", None, "b"), False),
        (("Pack", None, None), ("Pack-2", None, None), False),
    ],
)
def test_which_folders_hold_one_pack(one, other, same):
    s = portable()
    s.nodes = [
        NodePack(name, identity=PackIdentity(project, checkout=Checkout(origin=origin)))
        for name, project, origin in (one, other)
    ]
    assert run_checks(s, ["nodes.copies"])["nodes.copies"].status == ("warn" if same else "pass")


@pytest.mark.parametrize("line", ["torchaudio", "torchaudio==2.4.1", "speech"])
def test_a_torchaudio_that_comfyui_does_not_list_is_the_packs_need(install, line):
    install.add("speech", "1.0", "torchaudio")
    install.node("sound", line)
    found = install.diagnose()["nodes.requirements"]
    assert (found.evidence, found.repair_id) == (("sound: torchaudio: not installed",), "node-requirements")
    (command,) = found.commands
    assert "--no-deps torchaudio==2.11" in command and "whl/cu130" in command
    write(install.root / "requirements.txt", "torch\ntorchaudio\n")
    assert install.diagnose()["nodes.requirements"].status == "pass"


def test_a_log_shows_a_torchaudio_that_the_pack_does_not_list(install, tmp_path):
    folder = install.node("sound")
    log = write(
        tmp_path / "a.log", f"Cannot import {folder} module for custom nodes: No module named 'torchaudio'"
    )
    found = install.diagnose(log=log)["nodes.requirements"]
    assert ("--no-deps torchaudio==" in found.fix, found.repair_id) == (True, None)
