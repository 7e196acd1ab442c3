"""The nodes that need Triton, SageAttention or the CUDA Toolkit when they run."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from .flat import Flat, Node, leading_to_outputs


def _node_needs(node: Node, compiling_packs: Collection[str]) -> Iterator[str]:
    assert node.definition
    # torch.compile's default backend makes Triton kernels. Its other one, cudagraphs, makes none.
    if "TorchCompile" in node.type and node.values.get("backend", "inductor") == "inductor":
        yield "triton"
    chosen = [str(node.values.get(spec.name)) for spec in node.definition.inputs if spec.choices]
    # SageAttention 3 is another package.
    sage = [value for value in chosen if value.startswith("sageattn") and not value.startswith("sageattn3")]
    if sage or ("SageAttention" in node.type and "auto" in chosen):
        yield from ("sageattention", "triton")
    if node.pack in compiling_packs:
        yield "toolkit"


def needs(flat: Flat, compiling_packs: Collection[str]) -> dict[str, list[str]]:
    """By what is needed, the types of the running nodes that need it."""
    running = leading_to_outputs(flat)
    found: dict[str, dict[str, None]] = {}
    for node in flat.values():
        if node.definition and node.id in running:
            for need in _node_needs(node, compiling_packs):
                found.setdefault(need, {})[node.type] = None
    return {need: list(types) for need, types in found.items()}
