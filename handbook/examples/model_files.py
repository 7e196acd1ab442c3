"""Constructed faults for the model-files article."""

from __future__ import annotations

from comfy_checks.evidence import contents as c
from comfy_checks.evidence import models as m
from comfy_checks.evidence.snapshot import Snapshot
from comfy_checks.topics.examples import OUTER, fault, there

_CONFIG = OUTER + r"\ComfyUI\extra_model_paths.yaml"
_MODELS = OUTER + r"\ComfyUI\models"


def with_extra_paths(s: Snapshot) -> None:
    there(s.paths).files = [_CONFIG]


@fault("models.paths", setup=with_extra_paths)
def saved_as_gbk(s: Snapshot) -> None:
    there(s.paths).problems = [c.PathsProblem(_CONFIG, "encoding")]


@fault("models.intact")
def broken_downloads(s: Snapshot) -> None:
    there(s.models).bad = [
        c.BadModel(_MODELS + r"\checkpoints\example.safetensors", "truncated", 2_147_483_648, 6_938_078_334),
        c.BadModel(_MODELS + r"\loras\example.safetensors", "page", 48_211),
    ]


@fault("models.placed", "warn")
def lora_among_the_checkpoints(s: Snapshot) -> None:
    paths = (rf"{_MODELS}\{folder}\style.safetensors" for folder in ("checkpoints", "loras"))
    there(s.models).misplaced = [m.Misplaced(next(paths), "lora", "checkpoints", next(paths))]


def with_a_rejected_model(s: Snapshot) -> None:
    model = m.MissingModel("example.safetensors", folder="checkpoints", directory=_MODELS + r"\checkpoints")
    model.found = [m.Lookalike(_MODELS + r"\checkpoints\example.safetensors", "there", model.name)]
    there(s.models).sought = [model]


@fault("models.found", "warn", setup=with_a_rejected_model)
def in_a_subfolder(s: Snapshot) -> None:
    name = r"sdxl\example.safetensors"
    there(s.models).sought[0].found = [m.Lookalike(rf"{_MODELS}\checkpoints\{name}", "subfolder", name)]
