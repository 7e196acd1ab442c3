"""Identify safetensors files with ComfyUI's own detection. Tensors are made on torch's meta device."""

from __future__ import annotations

import contextlib
import functools
import json
import logging
import math
import sys
import warnings
from pathlib import Path
from typing import Any

_DTYPES = {
    **{"F64": "float64", "F32": "float32", "F16": "float16", "BF16": "bfloat16", "BOOL": "bool"},
    **{"I64": "int64", "I32": "int32", "I16": "int16", "I8": "int8", "U8": "uint8"},
    **{"F8_E4M3": "float8_e4m3fn", "F8_E5M2": "float8_e5m2"},
}
_LONGEST_VECTOR = 4096
_TEXT_ENCODER_LORAS = ("lora_te", "text_encoder", "lora_prior_te")


def _tensors(path: str) -> tuple[dict[str, Any], Any]:
    """Make a file's tensors without data. Scalars and short vectors hold ones, since ComfyUI reads a few."""
    import torch

    with Path(path).open("rb") as stream:
        header = json.loads(stream.read(int.from_bytes(stream.read(8), "little")))
    metadata = header.pop("__metadata__", None)
    return {
        name: torch.empty(
            one["shape"], dtype=getattr(torch, _DTYPES.get(one["dtype"], "uint8")), device="meta"
        )
        if len(one["shape"]) > 1 or math.prod(one["shape"]) > _LONGEST_VECTOR
        else torch.ones(one["shape"])
        for name, one in header.items()
    }, metadata


def _config(tensors: dict[str, Any], metadata: Any) -> Any:
    from comfy import model_detection

    prefix = model_detection.unet_prefix_from_state_dict(tensors)
    inner = {name[len(prefix) :]: one for name, one in tensors.items() if name.startswith(prefix)}
    return model_detection.model_config_from_unet(inner or tensors, "", metadata=metadata)


def _diffusion_model(tensors: dict[str, Any], metadata: Any) -> dict[str, Any]:
    config = _config(tensors, metadata)
    latents, context = config.latent_format, config.unet_config.get("context_dim")
    prefixes = {"CLIP": config.text_encoder_key_prefix, "VAE": config.vae_key_prefix}
    # The older families rename their text encoders' keys themselves.
    prefixes["CLIP"] = [*prefixes["CLIP"], "cond_stage_model.", "conditioner."]
    return {
        "family": type(config).__name__,
        "latents": [latents.latent_channels, latents.latent_dimensions],
        "context": context if isinstance(context, int) else None,
        "bundled": [
            part for part, starts in prefixes.items() if any(n.startswith(tuple(starts)) for n in tensors)
        ],
    }


def _text_encoder(tensors: dict[str, Any], metadata: Any) -> dict[str, Any]:
    from comfy import sd

    name = sd.detect_te_model(tensors).name
    multilingual = name == "T5_XXL" and tensors["shared.weight"].shape[0] > 200_000
    return {"encoder": "UMT5_XXL" if multilingual else name}


def _vae(tensors: dict[str, Any], metadata: Any) -> dict[str, Any]:
    from comfy import sd

    vae = sd.VAE(sd=tensors, metadata=metadata, device="meta")
    vae.throw_exception_if_invalid()
    return {"latents": [vae.latent_channels, vae.latent_dim]}


class _Chosen(Exception):
    """The family whose code ComfyUI has chosen for a ControlNet."""


def _choose(family: str, *values: Any, **named: Any) -> None:
    raise _Chosen(family)


def _controlnet(tensors: dict[str, Any], metadata: Any) -> dict[str, Any] | None:
    """Find a ControlNet's family. ComfyUI is stopped once it has chosen, before it fills real memory."""
    from comfy import controlnet
    from comfy.cldm import cldm

    cldm.ControlNet = functools.partial(_choose, "unet")
    for name in [name for name in vars(controlnet) if name.startswith("load_controlnet_")]:
        if name != "load_controlnet_state_dict":
            setattr(controlnet, name, functools.partial(_choose, name.split("_")[2]))
    widths = [one.shape[1] for name, one in tensors.items() if name.endswith("attn2.to_k.weight")]
    try:
        controlnet.load_controlnet_state_dict(tensors)
    except _Chosen as chosen:
        return {"controlnet": str(chosen), "context": next(iter(widths), None)}
    return None


_DETECTORS: dict[str, Any] = {
    "checkpoints": _diffusion_model,
    "diffusion_models": _diffusion_model,
    "text_encoders": _text_encoder,
    "vae": _vae,
    "controlnet": _controlnet,
}


@functools.cache
def _layers(path: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """The names by which a LoRA may address a model's layers, and the layers."""
    import torch
    from comfy import lora

    config = _config(*_tensors(path))
    config.set_inference_dtype(torch.float16, None)
    model = config.get_model({}, "", device=torch.device("meta"))
    return lora.model_lora_keys_unet(model, {}), model.state_dict()


def _lora_fit(lora_path: str, model_path: str) -> dict[str, int] | None:
    from comfy import lora, lora_convert

    tensors = _tensors(lora_path)[0]
    if all(name.startswith(_TEXT_ENCODER_LORAS) for name in tensors):
        return None
    names, layers = _layers(model_path)
    patches = lora.load_lora(lora_convert.convert_lora(tensors), names)
    clashing = 0
    for target, patch in patches.items():
        if getattr(patch, "name", None) == "lora" and isinstance(target, str) and target in layers:
            up, down, shape = patch.weights[0], patch.weights[1], layers[target].shape
            clashing += (
                up.shape[0] * math.prod(down.shape[1:]) != math.prod(shape) and patch.weights[3] is None
            )
    return {"found": len(patches), "clashing": clashing}


def identify(request: dict[str, Any]) -> dict[str, Any]:
    """Identify each of `files`, and fit each of `loras`. None wherever ComfyUI's code fails."""
    sys.path.insert(0, request["root"])
    from comfy.cli_args import args

    args.cpu = True
    logging.disable(logging.CRITICAL)
    warnings.simplefilter("ignore")
    import comfy.sd  # noqa: F401
    import torch

    def attempt(action: Any, *values: Any) -> Any:
        with contextlib.suppress(Exception):
            return action(*values)
        return None

    def detect(folder: str, path: str) -> Any:
        tensors, metadata = _tensors(path)
        with torch.device("meta"):
            return _DETECTORS[folder](tensors, metadata)

    return {
        "files": [attempt(detect, *file) for file in request["files"]],
        "loras": [attempt(_lora_fit, *pair) for pair in request["loras"]],
    }
