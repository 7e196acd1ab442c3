"""Judge each node's inputs by the server's rules, without queueing anything."""

from __future__ import annotations

import re
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from typing import Any

from ..evidence.workflow import InputFault, InvalidInput
from .definitions import ANY_TYPES, Definitions, Input
from .flat import Flat, Node, leading_to_outputs
from .widgets import inputs_for

_MODEL_ENDINGS = (".safetensors", ".sft", ".gguf", ".ckpt", ".pt", ".pt2", ".pth", ".bin", ".pkl", ".onnx")
_MEDIA = re.compile(
    r"\.(?:png|jpe?g|webp|gif|bmp|tiff?|mp4|mov|mkv|webm|avi|wav|mp3|flac|ogg|m4a|glb|gltf|fbx|stl|ply|obj|latent)(?: \[\w+\])?$",
    re.IGNORECASE,
)
# Any ending, and the mark of a folder other than "input", as in "a.png [output]".
_ANY_FILE = re.compile(r"\.\w{2,7}(?: \[\w+\])?$")
_LONGEST_NAME = 400
# A prompt may end as a model's name does, in "embedding:x.pt". These mark a prompt or an address, and no file.
_NO_FILE_NAME = re.compile(r'[<>"|?*]|(?<!^[A-Za-z]):|(?:[,，].*){2}|(?: [^ \\/]+){10}')
# ComfyUI's own nodes that take a value which their list lacks.
_LENIENT = re.compile(r"CustomCombo|ModelAttentionBackend|Select\w+Device")


def _is_name(value: object) -> bool:
    return isinstance(value, str) and len(value) <= _LONGEST_NAME and "\n" not in value


def _is_model(value: object) -> bool:
    name = str(value) if _is_name(value) else ""
    return name.lower().endswith(_MODEL_ENDINGS) and not _NO_FILE_NAME.search(name)


def models_named_by(node: Node) -> list[str]:
    """Find the models of a node that has no definition, by their endings. What is fed to it comes before what it saved."""
    for values in (node.values, node.saved):
        names, waiting = [], [values]
        while waiting:
            value = waiting.pop()
            if isinstance(value, list):
                waiting += value[::-1]
            elif isinstance(value, dict):
                # A loader of several LoRAs keeps those that are switched off.
                waiting += [] if value.get("on") is False else [*value.values()][::-1]
            elif _is_model(value):
                names.append(value)
        if names:
            return names
    return []


def model_inputs(flat: Flat) -> Iterator[tuple[Node, Input, str]]:
    """Each list of files in which a model is chosen, with the chosen name."""
    for node in flat.values():
        if node.definition is None or _LENIENT.fullmatch(node.type):
            continue
        for spec in inputs_for(node.definition, node.values):
            if spec.choices is not None and _is_model(value := node.values.get(spec.name)):
                yield node, spec, str(value)


def _shown(node: Node, value: object) -> str | None:
    """Give a value to show in a report, or None if it may be a prompt. Saved values can shift between widgets."""
    if isinstance(value, int | float):
        return str(value)[:40]
    has_text = node.definition and any(spec.options.get("multiline") for spec in node.definition.inputs)
    plain = r"[A-Za-z0-9]+(?:[_./+-]+[A-Za-z0-9]+)+" if has_text else r"[^\s,]+(?: [^\s,]+){0,3}"
    return value if isinstance(value, str) and len(value) <= 60 and re.fullmatch(plain, value) else None


def _number_fault(spec: Input, value: Any) -> InputFault | None:
    try:
        number = (int if spec.type == "INT" else float)(value)
    except (TypeError, ValueError, OverflowError):
        return "number"
    low, high = spec.options.get("min"), spec.options.get("max")
    too_low = isinstance(low, int | float) and number < low
    too_high = isinstance(high, int | float) and number > high
    return "range" if too_low or too_high else None


def _names_input_file(spec: Input, value: object) -> bool:
    if not _is_name(value):
        return False
    name = str(value)
    return bool(_MEDIA.search(name) or (spec.upload and (not name or _ANY_FILE.search(name))))


def _offers_nothing(node: Node, spec: Input) -> bool:
    """Whether a list of choices stays empty. A pack's script may fill one that the server gives as empty."""
    filled_later = node.pack and not spec.upload
    return spec.choices == [] and not (filled_later or _LENIENT.fullmatch(node.type))


def _value_fault(node: Node, spec: Input, value: object) -> InputFault | None:
    if spec.type in ("INT", "FLOAT"):
        return _number_fault(spec, value)
    if spec.choices is None or spec.offers(value) or _is_model(value) or _LENIENT.fullmatch(node.type):
        return None
    if _names_input_file(spec, value):
        return "file"
    if isinstance(value, list | dict) or not (spec.choices or _offers_nothing(node, spec)):
        return None
    return "empty" if not spec.choices and value in (None, "") else "choice"


def _given_type(flat: Flat, node: Node, spec: Input) -> str | None:
    """The type that arrives over a link, if the input does not take it."""
    link = node.links[spec.name]
    source = flat.get(link.node)
    if not (source and source.definition and source.exact):
        return None
    outputs = source.definition.outputs
    if not 0 <= link.slot < len(outputs):
        # A pack's script may add outputs.
        return None if source.pack else f"#{link.slot}"
    given, taken = ({part.strip() for part in kind.split(",")} for kind in (outputs[link.slot], spec.type))
    takes_any = spec.choices is not None or not (given | taken).isdisjoint(ANY_TYPES)
    return None if takes_any or given & taken else outputs[link.slot]


def _lacks(node: Node, spec: Input, definitions: Definitions) -> bool:
    if not spec.required or "AUTOGROW" in spec.type:
        return False
    if node.open is None:
        return True
    if spec.widget or spec.composite:
        return False
    # A socket that the node has gained since it was saved. A pack's script might make it a widget.
    gained = not node.pack and spec.type in definitions.link_types
    return spec.name in node.open or gained


def _node_faults(
    flat: Flat, node: Node, definitions: Definitions, linked_later: bool
) -> Iterator[InvalidInput]:
    assert node.definition
    for spec in inputs_for(node.definition, node.values):
        found = InvalidInput("unlinked", node.id, node.type, spec.name, certain=not node.pack)
        if spec.name in node.links:
            if node.exact and (given := _given_type(flat, node, spec)):
                found.fault, found.value, found.expected = "link-type", given, spec.type
                found.certain &= not flat[node.links[spec.name].node].pack
                yield found
        elif spec.name in node.values:
            value = node.values[spec.name]
            if (fault := _value_fault(node, spec, value)) and (node.exact or fault == "file"):
                found.fault, found.value = fault, str(value) if fault == "file" else _shown(node, value)
                limits = f"{spec.options.get('min', '')} .. {spec.options.get('max', '')}"
                found.expected = limits if fault == "range" else None
                yield found
        elif spec.required and spec.widget and _offers_nothing(node, spec):
            if node.exact and not spec.options.get("multiselect"):
                found.fault = "empty"
                yield found
        elif node.exact and not linked_later and _lacks(node, spec, definitions):
            found.certain = found.certain or node.open is None
            yield found


def invalid_inputs(flat: Flat, definitions: Definitions) -> list[InvalidInput]:
    """Find the inputs that the server would reject, except for absent models, which `model_inputs` finds.

    The fault "file" means only that the server does not list the file. It may still lie in a subfolder.
    """
    running = leading_to_outputs(flat)
    if not running:
        return [InvalidInput("no-output")]
    nodes = [node for node in flat.values() if node.id in running]
    linked_later = any(node.broadcasts for node in flat.values())
    found = [
        fault
        for node in nodes
        if node.definition
        for fault in _node_faults(flat, node, definitions, linked_later)
    ]
    try:
        TopologicalSorter({node.id: [link.node for link in node.links.values()] for node in nodes}).prepare()
    except CycleError as error:
        found.append(InvalidInput("loop", (id := error.args[1][0]), flat[id].type))
    return found
