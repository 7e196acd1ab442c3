"""Constructed faults for the binary-wheels article."""

from __future__ import annotations

from comfy_checks.evidence import install as i
from comfy_checks.evidence.snapshot import Snapshot
from comfy_checks.topics.examples import fault, there


@fault("wheels.builds")
def torchvision_left_behind(s: Snapshot) -> None:
    there(s.python).packages["torchvision"] = i.Package("0.22.1+cu128", ["torch==2.7.1+cu128"])
    del there(s.wheels)["torchvision"]
    error = "RuntimeError: operator torchvision::nms does not exist"
    s.failures["wheels_probe.torchvision"] = i.Failure("error", [error])


@fault("wheels.numpy", "warn")
def built_for_numpy_1(s: Snapshot) -> None:
    there(s.python).packages["numpy"] = i.Package("2.2.6")
    there(s.python).packages["scikit-learn"] = i.Package("1.3.2", ["numpy<2.0,>=1.17.3"])
    s.numpy_bound = ["scikit-learn"]


@fault("wheels.imports")
def flash_attention_crashes(s: Snapshot) -> None:
    there(s.python).packages["flash-attn"] = i.Package("2.8.3")
    lines = ["Windows fatal exception: access violation"]
    s.failures["wheels_probe.flash_attn"] = i.Failure("crash", lines, 0xC0000005)
