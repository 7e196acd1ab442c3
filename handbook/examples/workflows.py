"""Constructed faults for the workflows article."""

from __future__ import annotations

from comfy_checks.evidence import models as m
from comfy_checks.evidence import workflow as w
from comfy_checks.evidence.snapshot import Snapshot
from comfy_checks.topics.examples import GIB, OUTER, fault, there

_MODELS = OUTER + r"\ComfyUI\models"


def _used(
    name: str, loader: str, folder: str, size: float, kind: m.ModelKind, identity: m.Identity
) -> m.UsedModel:
    return m.UsedModel(
        name, loader, folder, rf"{_MODELS}\{folder}\{name}", int(size * GIB), "fp8", kind, identity
    )


def with_workflow(s: Snapshot) -> None:
    flux, t5 = m.Identity("Flux", [16, 2]), m.Identity(encoder="T5_XXL")
    s.workflow = w.Workflow(r"D:\Downloads\workflow.json", 12, comfyui="0.31.0", needs={})
    s.workflow.missing_nodes, s.workflow.missing_models, s.workflow.invalid = [], [], []
    s.workflow.models = [
        _used("example-flux.safetensors", "UNETLoader", "diffusion_models", 11.1, "diffusion-model", flux),
        _used("example-t5.safetensors", "DualCLIPLoader", "text_encoders", 4.6, "text-encoder", t5),
    ]
    s.workflow.pairings = [m.Pairing("text-encoder", 1, 0)]


@fault("workflow.nodes", setup=with_workflow)
def red_nodes(s: Snapshot) -> None:
    there(s.workflow).missing_nodes = [
        w.MissingNode("ExampleUpscale", "absent", "example-upscaler"),
        w.MissingNode("ExampleBlur", "failed", "example-node", error="No module named 'cv2'"),
        w.MissingNode("ExampleSampler", core=True, saved_with="0.33.0"),
    ]


@fault("workflow.models", setup=with_workflow)
def absent_models(s: Snapshot) -> None:
    lora = m.MissingModel("style.safetensors", "LoraLoader", "loras", _MODELS + r"\loras")
    lora.found = [m.Lookalike(_MODELS + r"\checkpoints\style (1).safetensors", "renamed")]
    vae = m.MissingModel("ae.safetensors", "VAELoader", "vae", _MODELS + r"\vae", found=[])
    there(s.workflow).missing_models = [lora, vae]


@fault("workflow.inputs", setup=with_workflow)
def rejected_inputs(s: Snapshot) -> None:
    there(s.workflow).invalid = [
        w.InvalidInput("choice", "3", "KSampler", "scheduler", "beta57"),
        w.InvalidInput("file", "10", "LoadImage", "image"),
    ]


@fault("workflow.matching", setup=with_workflow)
def encoder_of_another_family(s: Snapshot) -> None:
    encoder = there(there(s.workflow).models)[1]
    encoder.name, encoder.identity = "example-umt5.safetensors", m.Identity(encoder="UMT5_XXL")


@fault("workflow.tools", setup=with_workflow)
def sage_node_without_sage(s: Snapshot) -> None:
    there(s.workflow).needs = {need: ["ExampleSageAttention"] for need in ("sageattention", "triton")}


@fault("workflow.memory", "info", setup=with_workflow)
def larger_than_the_card(s: Snapshot) -> None:
    model = there(there(s.workflow).models)[0]
    model.size, model.format = int(22.2 * GIB), "bf16"
