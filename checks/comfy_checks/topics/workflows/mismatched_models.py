"""Parts of a workflow do not belong together: a file and its loader, or a model and what is used with it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ...core.i18n import N_, _
from ...core.skip import NotApplicable, Skip, need
from ...core.text import first_few
from ...evidence.models import Identity, Pairing, UsedModel
from ...evidence.snapshot import Snapshot
from ...knowledge.loaders import FOLDER_OF, FOLDERS, HOME_OF, KIND_NAMES
from ..examples import fault, there
from ..registry import Result, check
from .given import MOST_LINES, answered, with_workflow, workflow

# The text encoders that the families below take. No other is judged.
_ENCODER_NAMES = {
    "CLIP_L": "CLIP-L",
    "CLIP_G": "CLIP-G",
    "CLIP_H": "CLIP-H",
    "T5_XXL": "T5-XXL",
    "UMT5_XXL": "UMT5-XXL",
    "LLAMA3_8": "Llama 3 8B",
    "QWEN25_7B": "Qwen2.5-VL 7B",
    "QWEN3_4B": "Qwen3 4B",
    "QWEN3_8B": "Qwen3 8B",
    "MISTRAL3_24B": "Mistral 3 24B",
    "MISTRAL3_24B_PRUNED_FLUX2": "Mistral 3 24B",
}
_CONTROLNET_NAMES = {
    "unet": "SD1 / SD2 / SDXL",
    "flux": "Flux",
    "qwen": "Qwen-Image",
    "mmdit": "SD3",
    "sd35": "SD3",
}


class Family(NamedTuple):
    """The text encoders and ControlNets that a family of models works with."""

    encoders: tuple[str, ...]
    controlnets: tuple[str, ...] = ()
    # Where the files alone do not settle how the text is encoded: the `type` to set, then others that work.
    types: tuple[str, ...] = ()


_WAN = Family(("UMT5_XXL",), types=("wan",))
# By the class names of comfy.supported_models. A family that is not here is not judged.
_FAMILIES = {
    "SD15": Family(("CLIP_L",), ("unet",)),
    "SD20": Family(("CLIP_H",), ("unet",)),
    "SDXL": Family(("CLIP_L", "CLIP_G"), ("unet",)),
    "SD3": Family(("CLIP_L", "CLIP_G", "T5_XXL"), ("mmdit", "sd35")),
    **dict.fromkeys(
        ("Flux", "FluxSchnell", "FluxInpaint"),
        Family(("CLIP_L", "T5_XXL"), ("flux",), ("flux", "sd3", "chroma", "pixart", "hidream")),
    ),
    "Flux2": Family(("MISTRAL3_24B", "MISTRAL3_24B_PRUNED_FLUX2", "QWEN3_4B", "QWEN3_8B")),
    "QwenImage": Family(("QWEN25_7B",), ("qwen",)),
    "ZImage": Family(("QWEN3_4B",)),
    **dict.fromkeys(
        ("HunyuanVideo", "HunyuanVideoI2V"), Family(("CLIP_L", "LLAMA3_8"), types=("hunyuan_video",))
    ),
    **dict.fromkeys(("WAN21_T2V", "WAN21_I2V", "WAN21_Vace", "WAN21_FunControl2V", "WAN22_T2V"), _WAN),
}


def _encoder_names(encoders: tuple[str, ...]) -> str:
    return ", ".join(dict.fromkeys(_ENCODER_NAMES[encoder] for encoder in encoders))


# A LoRA that widens a model's first layer, as Flux's control LoRAs do, clashes there and is right.
_CLASHING_SHARE, _CLASHING_LEAST = 0.1, 4
# Says why a part does not fit a model, or None if it does. Raises Skip if that is not known.
_Judge = Callable[[Pairing, Identity, Identity, Family], str | None]


def _loader_fault(model: UsedModel) -> str | None:
    """Say why a file does not suit its loader, or None if it does. Raises Skip if that is not known."""
    kind, key = need(model.kind, ""), FOLDER_OF[model.node_type]
    if kind not in FOLDERS[key].takes:
        return _(
            "{name} is {kind}, which {loader} cannot load. Put it in {folder} and use {right}.",
            name=model.name,
            kind=_(KIND_NAMES[kind]),
            loader=model.node_type,
            folder=HOME_OF[kind],
            right=FOLDERS[HOME_OF[kind]].loaders[0],
        )
    taken = [part for part in ("CLIP", "VAE") if key == "checkpoints" and part in model.outputs]
    bundled = need(model.identity, "").bundled if taken and kind == "checkpoint" else []
    if lacking := [part for part in taken if part not in bundled]:
        return _(
            "{name} holds no {parts}, but that output of {loader} is used. Load it from a file of its own.",
            name=model.name,
            parts=" / ".join(lacking),
            loader=model.node_type,
        )
    return None


def _text_encoder(pairing: Pairing, part: Identity, model: Identity, fits: Family) -> str | None:
    # The text encoder may be the one inside another family's checkpoint.
    given = need(_FAMILIES.get(part.family), "").encoders if part.family else (part.encoder or "",)
    if not set(given) <= _ENCODER_NAMES.keys():
        raise Skip
    # A checkpoint of some families holds only one of the encoders that they can take.
    widths_differ = part.context and model.context and part.context != model.context
    if not widths_differ and not set(given).isdisjoint(fits.encoders):
        return None
    return _(
        "it is {given}, and the model takes {taken}",
        given=_encoder_names(given),
        taken=_encoder_names(fits.encoders),
    )


def _vae(pairing: Pairing, part: Identity, model: Identity, fits: Family) -> str | None:
    given, taken = need(part.latents, ""), need(model.latents, "")
    if given == taken:
        return None
    given_text, taken_text = ("{} × {}D".format(*latents) for latents in (given, taken))
    return _(
        "its latent channels are {given}, and the model's are {taken}", given=given_text, taken=taken_text
    )


def _lora(pairing: Pairing, part: Identity, model: Identity, fits: Family) -> str | None:
    fit = need(pairing.fit, "")
    if not fit.found:
        return _("this ComfyUI finds none of its layers in the model, so it would have no effect there")
    if fit.clashing >= max(_CLASHING_LEAST, fit.found * _CLASHING_SHARE):
        return _("{clashing} of its {found} layers have another size", clashing=fit.clashing, found=fit.found)
    return None


def _controlnet(pairing: Pairing, part: Identity, model: Identity, fits: Family) -> str | None:
    made_for = need(_CONTROLNET_NAMES.get(part.controlnet or ""), "")
    if part.controlnet not in fits.controlnets:
        return _("it was made for {family}", family=made_for)
    if part.context and model.context and part.context != model.context:
        return _(
            "its text width is {given}, and the model's is {taken}", given=part.context, taken=model.context
        )
    return None


_JUDGES: dict[str, _Judge] = {
    "text-encoder": _text_encoder,
    "vae": _vae,
    "lora": _lora,
    "controlnet": _controlnet,
}


def _pairing_fault(pairing: Pairing, part: UsedModel, model: UsedModel) -> str | None:
    identity = need(model.identity, "")
    fits = need(_FAMILIES.get(identity.family or ""), "")
    reason = _JUDGES[pairing.role](pairing, part.identity or Identity(), identity, fits)
    if (
        not reason
        and pairing.role == "text-encoder"
        and fits.types
        and part.encoder_type not in (None, *fits.types)
    ):
        reason = _(
            "its loader's type is {given}, and should be {taken}",
            given=part.encoder_type,
            taken=fits.types[0],
        )
    names = {"part": part.name, "model": model.name, "family": identity.family}
    return reason and _("{part} does not fit {model} ({family}): {reason}.", **names, reason=reason)


def _verdicts(models: list[UsedModel], pairings: list[Pairing]) -> Iterator[tuple[str, str | Skip | None]]:
    """Yield each file's name with its fault, None if it fits, or Skip if that is not known."""
    wrong = set()
    for index, model in enumerate(models):
        if model.node_type in FOLDER_OF and FOLDERS[FOLDER_OF[model.node_type]].takes:
            try:
                if fault := _loader_fault(model):
                    wrong.add(index)
                yield model.name, fault
            except Skip as skip:
                yield model.name, skip
    for pairing in pairings:
        part, model = models[pairing.part], models[pairing.model]
        # A file in the wrong loader is compared with nothing.
        if wrong.isdisjoint((pairing.part, pairing.model)) and part.name != model.name:
            try:
                yield part.name, _pairing_fault(pairing, part, model)
            except Skip as skip:
                yield (part if model.identity and model.identity.family in _FAMILIES else model).name, skip


@check(
    "workflow.matching",
    N_("The workflow's models belong together"),
    "model-mismatch",
    section="matching",
    needs=("workflow",),
    also_in={"model-files": "model-mismatch"},
)
def matching(s: Snapshot) -> Result:
    """Identifies each file from its header, with ComfyUI's own detection. No weights are loaded."""
    verdicts = list(_verdicts(answered(s, workflow(s).models), workflow(s).pairings))
    if faults := [(name, fault) for name, fault in verdicts if isinstance(fault, str)]:
        return Result(
            "fail",
            _("Some of the workflow's files do not belong together."),
            first_few(list(dict.fromkeys(fault for _name, fault in faults)), MOST_LINES),
            _("The run stops with an error after the models have loaded, or gives a wrong picture."),
            [_("Use the files that the model's own page or ComfyUI's template for it names.")],
            subjects=[name for name, _fault in faults],
        )
    if not verdicts:
        raise NotApplicable(_("No file of one of ComfyUI's own loaders is there to compare."))
    if unknown := dict.fromkeys(name for name, verdict in verdicts if verdict):
        raise Skip(_("These could not be judged from their headers: {names}", names=", ".join(unknown)))
    return Result("pass", _("The headers show nothing that does not belong together."))


@fault("workflow.matching", setup=with_workflow)
def encoder_of_another_family(s: Snapshot) -> None:
    encoder = there(there(s.workflow).models)[1]
    encoder.name, encoder.identity = "example-umt5.safetensors", Identity(encoder="UMT5_XXL")
