"""Constructed faults for the checks of a trial start."""

from __future__ import annotations

from comfy_checks.evidence.snapshot import Snapshot
from comfy_checks.evidence.trial import PackLoad, Stop, Trial, WorkflowRun
from comfy_checks.topics.examples import OUTER, PACK, fault, started, there


@fault("start.completes", setup=started)
def waits_for_a_download(s: Snapshot) -> None:
    stack = [
        rf"{OUTER}\ComfyUI\custom_nodes\{PACK}\__init__.py:12 in <module>",
        "socket.py:849 in create_connection",
    ]
    s.trial = Trial(
        108.0, [PackLoad(PACK)], packs_watched=True, stop=Stop("stall", PACK, seconds=90, stack=stack)
    )


@fault("start.runs", setup=started)
def replaces_a_core_function(s: Snapshot) -> None:
    line = "TypeError: upscale() takes 4 positional arguments but 5 were given"
    there(s.trial).run = WorkflowRun("error", "ImageScale", "TypeError", [line])


@fault("folders.writable")
def output_on_a_drive_that_is_gone(s: Snapshot) -> None:
    s.unwritable = {"output": "E:\\"}


@fault("start.packages", setup=started)
def deletes_a_package(s: Snapshot) -> None:
    there(s.trial).removed = ["onnxruntime==1.22.0"]


@fault("start.packs", setup=started)
def fails_to_import(s: Snapshot) -> None:
    there(s.trial).packs = [PackLoad(PACK, "failed", 0.1, ["KeyError: 'model_folder'"])]


@fault("start.slow-packs", "info", setup=started)
def loads_slowly(s: Snapshot) -> None:
    there(s.trial).packs[0].seconds = 34.0
