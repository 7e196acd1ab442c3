"""Constructed faults for the custom-nodes article."""

from __future__ import annotations

from comfy_checks.evidence import contents as c
from comfy_checks.evidence.snapshot import Snapshot
from comfy_checks.topics.examples import fault, there


@fault("nodes.folders", "warn")
def unpacked_too_deep(s: Snapshot) -> None:
    there(s.nodes).append(c.NodePack("example-upscaler", has_init=False, nested="example-upscaler-main"))


@fault("nodes.torch", "warn")
def pins_torch(s: Snapshot) -> None:
    there(s.nodes).append(c.NodePack("example-video", ["torch==2.4.1", "xformers"]))


@fault("nodes.conflicts", "warn")
def pins_old_transformers(s: Snapshot) -> None:
    there(s.nodes).append(c.NodePack("example-captioner", ["transformers==4.38.2"]))


@fault("nodes.requirements", "warn")
def never_installed(s: Snapshot) -> None:
    there(s.nodes).append(c.NodePack("example-masks", ["opencv-python", "scikit-image>=0.22"]))


@fault("nodes.copies", "warn")
def an_old_download_stayed(s: Snapshot) -> None:
    there(s.nodes).append(c.NodePack("example-node-main", identity=c.PackIdentity("example-node", "1.0.3")))
