"""Which text encoder, VAE, LoRA and ControlNet a workflow uses with which diffusion model.

A link is followed only through nodes that are known not to change the model's family.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from .definitions import ANY_TYPES
from .flat import Flat, Link, Node, leading_to_outputs

Role = Literal["text-encoder", "vae", "lora", "controlnet"]
_LORA_LOADERS = ("LoraLoader", "LoraLoaderModelOnly")
_DECODERS = ("VAEDecode", "VAEDecodeTiled")
_ENCODERS = ("VAEEncode", "VAEEncodeTiled", "VAEEncodeForInpaint")
# Beyond this many nodes on one path, nothing is said. It keeps the work in proportion to the workflow.
_REACH = 64


def _links(node: Node, kind: str) -> list[Link]:
    """The inputs of this type, or else those that take any, as a switch has."""
    specs = node.definition.inputs if node.definition else []
    return [node.links[spec.name] for spec in specs if spec.name in node.links and spec.type == kind] or [
        node.links[spec.name] for spec in specs if spec.name in node.links and spec.type in ANY_TYPES
    ]


def _upstream(flat: Flat, links: list[Link], kind: str) -> list[Node]:
    """The nodes that something of this type has passed through. Empty if one of them is not understood."""
    found: dict[str, Node] = {}
    waiting = list(links)
    while waiting:
        node = flat.get(waiting.pop().node)
        if not (node and node.definition) or len(found) > _REACH:
            return []
        # A pack's patch leaves a model of the same family, but its adapter may convert a text or a latent.
        if node.pack and kind != "MODEL":
            return []
        if node.id not in found:
            found[node.id] = node
            waiting += _links(node, kind)
    return list(found.values())


def _loader(flat: Flat, node: Node, kind: str) -> str | None:
    """The one node from which this node's input of a type comes."""
    ends = [one.id for one in _upstream(flat, _links(node, kind), kind) if not _links(one, kind)]
    return ends[0] if len(ends) == 1 else None


def _sampled_with(flat: Flat, node: Node) -> str | None:
    guiders = [flat[link.node] for link in _links(node, "GUIDER") if link.node in flat]
    return _loader(flat, guiders[0] if guiders else node, "MODEL")


def _core_sources(flat: Flat, node: Node, kind: str) -> list[Node]:
    """ComfyUI's own nodes that directly feed this one's inputs of a type."""
    nodes = (flat.get(link.node) for link in _links(node, kind))
    return [one for one in nodes if one and one.definition and not one.pack]


def _pairs_at(flat: Flat, node: Node) -> Iterator[tuple[Role, str | None, str | None]]:
    if node.type in _LORA_LOADERS and node.values.get("strength_model") != 0:
        yield "lora", node.id, _loader(flat, node, "MODEL")
    if node.type in _DECODERS:
        for sampler in _core_sources(flat, node, "LATENT"):
            if "Sampler" in sampler.type:
                yield "vae", _loader(flat, node, "VAE"), _sampled_with(flat, sampler)
    if "Sampler" not in node.type and "Guider" not in node.type:
        return
    model = _sampled_with(flat, node)
    for encoder in _core_sources(flat, node, "LATENT"):
        if encoder.type in _ENCODERS:
            yield "vae", _loader(flat, encoder, "VAE"), model
    # A guider for two models gives each its own text.
    if len(_links(node, "MODEL")) != 1:
        return
    for link in _links(node, "CONDITIONING"):
        for source in _upstream(flat, [link], "CONDITIONING"):
            yield "text-encoder", _loader(flat, source, "CLIP"), model
            yield "controlnet", _loader(flat, source, "CONTROL_NET"), model


def pairs(flat: Flat) -> list[tuple[Role, str, str]]:
    """List what is used with a diffusion model: its role, its loader's id, and the id of the model's loader."""
    running = leading_to_outputs(flat)
    nodes = (n for n in flat.values() if n.id in running and n.definition and not n.pack)
    found = (pair for node in nodes for pair in _pairs_at(flat, node))
    return list(dict.fromkeys((role, part, model) for role, part, model in found if part and model))


def connected_outputs(flat: Flat) -> dict[str, list[str]]:
    """By node, the types of the outputs that something running takes. A LoRA loader does without a CLIP."""
    running = leading_to_outputs(flat)
    found: dict[str, set[str]] = {}
    for node in flat.values():
        if node.id not in running or node.type == "LoraLoader":
            continue
        for link in node.links.values():
            source = flat.get(link.node)
            if source and source.definition and 0 <= link.slot < len(source.definition.outputs):
                found.setdefault(link.node, set()).add(source.definition.outputs[link.slot])
    return {id: sorted(kinds) for id, kinds in found.items()}
