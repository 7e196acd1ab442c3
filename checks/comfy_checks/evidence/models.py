"""Model files: what their headers say, and where one that was asked for really lies."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

ModelKind = Literal["checkpoint", "diffusion-model", "lora", "vae", "text-encoder", "controlnet"]
# How a file on disk differs from the one that was asked for. "there" means that it does not,
# "unread" that its folder is in a file of extra paths which ComfyUI has not taken in,
# and "somewhere" that it has the right name while the loader's folder is unknown.
Difference = Literal[
    "there", "slash", "case", "subfolder", "unread", "elsewhere", "somewhere", "renamed", "partial"
]
# Why a file must stay where it is: its folder may be another program's too, a link leads to it,
# or it lies in the right folder for its kind, where other workflows load it.
Tie = Literal["shared", "linked", "at-home"]


@dataclass
class Misplaced:
    path: str
    kind: ModelKind
    # ComfyUI's key for the folder that holds it, and the path that it should have.
    folder: str
    belongs: str
    tie: Tie | None = None


@dataclass
class Lookalike:
    path: str
    difference: Difference
    # The name under which the loader offers it, if it does.
    listed_as: str | None = None
    kind: ModelKind | None = None
    tie: Tie | None = None


@dataclass
class MissingModel:
    # As the workflow or the log spells it.
    name: str
    node_type: str | None = None
    # ComfyUI's key for the loader's folder, such as "loras", and that folder on disk.
    folder: str | None = None
    directory: str | None = None
    address: str | None = None
    # The likeliest first. None if the disk was not searched.
    found: list[Lookalike] | None = None
    # False if its loader leads to no output.
    needed: bool = True
    # False if its node is not loaded, so that there is no list to compare it with.
    loaded: bool = True


@dataclass
class Identity:
    """What the install's own detection makes of a header. None means that it did not say."""

    # A class of comfy.supported_models, such as "SDXL".
    family: str | None = None
    # The channels and dimensions of a model's latents, or of those that a VAE takes.
    latents: list[int] | None = None
    # The width of the text that a U-Net or its ControlNet attends to.
    context: int | None = None
    # A member of comfy.sd.TEModel. UMT5, which that does not tell from T5, is "UMT5_XXL".
    encoder: str | None = None
    # How ComfyUI would load a ControlNet: as "unet", or by the word after "load_controlnet_", such as "flux".
    controlnet: str | None = None
    # What a checkpoint loader would find beside the model.
    bundled: list[str] = field(default_factory=list)


@dataclass
class UsedModel:
    name: str
    node_type: str
    folder: str | None = None
    path: str | None = None
    size: int | None = None
    # The number format of most of its weights, such as "fp8".
    format: str | None = None
    kind: ModelKind | None = None
    identity: Identity | None = None
    # The loader's outputs that are connected, and a text encoder loader's `type`.
    outputs: list[str] = field(default_factory=list)
    encoder_type: str | None = None


@dataclass
class LoraFit:
    """How well a LoRA fits a diffusion model: how many of its layers the model has, and how many of those in another size."""

    found: int
    clashing: int


@dataclass
class Pairing:
    """A part that the workflow uses with a diffusion model. Both are positions in its list of models."""

    role: Literal["text-encoder", "vae", "lora", "controlnet"]
    part: int
    model: int
    fit: LoraFit | None = None
