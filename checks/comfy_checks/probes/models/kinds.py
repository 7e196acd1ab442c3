"""Tell a safetensors file's kind and number format from its header. Anything unusual has no kind."""

from __future__ import annotations

import re
from collections import Counter
from typing import Any

from ...evidence.models import ModelKind

_LORA_PART = re.compile(
    r"lora_(?:up|down|mid|[AB])\b|lora\.(?:up|down)\b|\.(?:hada_|lokr_|dora_scale|alpha$|diff(?:_[bm])?$)"
)
_BUNDLED = ("\nfirst_stage_model.", "\nvae.", "\ncond_stage_model.", "\nconditioner.", "\ntext_encoders.")
_CONTROLNET = ("zero_convs.0.", "controlnet_down_blocks.0.", "controlnet_blocks.0.", "\nlora_controlnet\n")
# Each is a first layer and a last one, so that a part of a model does not count.
_DIFFUSION = (
    ("input_blocks.0.0.", "output_blocks.0.0."),
    ("double_blocks.0.", "final_layer."),
    ("joint_blocks.0.", "final_layer."),
    ("noise_refiner.0.", "final_layer."),
    ("patch_embedding.", "head.modulation"),
    ("transformer_blocks.0.img_mod.", "norm_out."),
)
_TEXT_ENCODER = (
    "\ntext_model.encoder.layers.0.",
    "\nencoder.block.0.layer.0.SelfAttention.",
    "\nmodel.layers.0.self_attn.",
)
_FORMATS = {"F32": "fp32", "F16": "fp16", "BF16": "bf16", "F8_E4M3": "fp8", "F8_E5M2": "fp8", "I8": "int8"}


def kind_of(header: dict[str, Any]) -> ModelKind | None:
    names = [name for name in header if name != "__metadata__"]
    text = "\n" + "\n".join(names) + "\n"
    if any(mark in text for mark in _CONTROLNET):
        return None if "output_blocks.0." in text or "final_layer." in text else "controlnet"
    sample = names[:: len(names) // 100 + 1]
    if sample and sum(bool(_LORA_PART.search(name)) for name in sample) >= 0.9 * len(sample):
        return "lora"
    if "\nmodel.diffusion_model." in text and any(mark in text for mark in _BUNDLED):
        return "checkpoint"
    if any(first in text and last in text for first, last in _DIFFUSION):
        return "diffusion-model"
    if "diffusion_model." in text:
        return None
    if ("\ndecoder.conv_in." in text or "\ndecoder.conv1." in text) and "\nencoder." in text:
        return "vae"
    # A whole CLIP, with its vision half, is also used as a vision model.
    if any(mark in text for mark in _TEXT_ENCODER) and "\nvision_model." not in text:
        return "text-encoder"
    return None


def format_of(header: dict[str, Any]) -> str | None:
    """Name the number format that most of a file's bytes have. The header must be a sound one."""
    sizes: Counter[str] = Counter()
    for name, tensor in header.items():
        if name != "__metadata__" and isinstance(start := tensor["data_offsets"][0], int):
            # NVFP4 packs two weights into a byte, and alone has a second scale.
            packed = tensor.get("dtype") == "U8" and f"{name}_scale_2" in header
            kind = "nvfp4" if packed else _FORMATS.get(str(tensor.get("dtype")), "")
            sizes[kind] += int(tensor["data_offsets"][1]) - start
    return (sizes.most_common(1)[0][0] or None) if sizes else None
