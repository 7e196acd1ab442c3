"""Constructed faults for the after-update article."""

from __future__ import annotations

from comfy_checks.evidence import contents as c
from comfy_checks.evidence import install as i
from comfy_checks.evidence.snapshot import Snapshot
from comfy_checks.topics.examples import fault, there


@fault("packages.conflicts")
def a_pack_downgraded_the_hub(s: Snapshot) -> None:
    packages = there(s.python).packages
    packages["transformers"] = i.Package("4.57.1", ["huggingface-hub<1.0,>=0.34.0"])
    packages["huggingface-hub"] = i.Package("0.25.2")
    there(s.nodes).append(c.NodePack("example-captioner", ["huggingface_hub==0.25.2"]))


@fault("packages.variants", "warn")
def a_second_onnxruntime(s: Snapshot) -> None:
    there(s.python).packages |= {name: i.Package("1.23.2") for name in ("onnxruntime", "onnxruntime-gpu")}


@fault("packages.files", "warn")
def the_other_opencv_was_uninstalled(s: Snapshot) -> None:
    there(s.python).packages["opencv-python"] = i.Package("4.12.0.88")
    there(s.package_files).missing["opencv-python"] = ["cv2/__init__.py", "cv2/config.py", "cv2/cv2.pyd"]


@fault("update.finished")
def a_pull_met_an_edit(s: Snapshot) -> None:
    files = ["comfy/sd.py"]
    s.checkout = c.Checkout("5d1f0c27ab", unmerged=files, marked=files, folder=there(s.install).root)


def in_a_clone(s: Snapshot) -> None:
    s.checkout = c.Checkout("5d1f0c27ab", lost=[])


@fault("update.files", setup=in_a_clone)
def an_antivirus_took_a_file(s: Snapshot) -> None:
    there(s.checkout).lost = ["comfy/sd1_tokenizer/vocab.json"]


@fault("nodes.comfyui-version", "warn")
def a_pack_ahead_of_comfyui(s: Snapshot) -> None:
    there(s.nodes).append(c.NodePack("example-video", identity=c.PackIdentity(comfyui=">=0.40.0")))
