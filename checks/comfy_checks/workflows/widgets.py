"""Give names to a node's saved values. The page assigns them by position, in the order of the definition."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

from ..core.json_values import as_list
from .definitions import Definition, Input
from .graph import SavedNode


@dataclass
class Widgets:
    values: dict[str, Any] = field(default_factory=dict)
    # How many positions the definition accounts for.
    count: int = 0


def _positions(spec: Input) -> int:
    """Count the values that a widget saves. "Control after generate" adds one, or two to a combo."""
    control = spec.options.get("control_after_generate")
    if spec.type == "INT" and control is None:
        control = spec.name in ("seed", "noise_seed")
    return 1 if not control else 3 if spec.type == "COMBO" else 2


def _without_forced_inputs(definition: Definition, saved: list[Any]) -> list[Any]:
    """Drop the values that older pages saved for inputs that can only be connected."""
    # For each position that such a page would have saved, whether its value still counts.
    kept = []
    for spec in definition.inputs:
        if spec.widget or spec.options.get("forceInput"):
            kept += [spec.widget, True] if spec.options.get("control_after_generate") else [spec.widget]
    return list(compress(saved, kept)) if len(kept) == len(saved) else saved


def inputs_for(definition: Definition, values: dict[str, Any]) -> Iterator[Input]:
    """The node's inputs, with those that dynamic combos reveal. The caller may fill `values` as it goes."""
    waiting = definition.inputs[::-1]
    while waiting:
        yield (spec := waiting.pop())
        waiting += spec.revealed_by(values.get(spec.name))[::-1]


def _takes(spec: Input, value: object) -> bool:
    """Whether the page keeps a saved value. It keeps a null for a number and for an empty list."""
    return value is not None or spec.type in ("INT", "FLOAT") or spec.choices == []


def widgets_of(node: SavedNode, definition: Definition) -> Widgets:
    """Name a node's saved values. A widget with no saved value keeps its default, and is left out."""
    if isinstance(node.values, dict):
        return Widgets(dict(node.values))
    saved, widgets = _without_forced_inputs(definition, as_list(node.values)), Widgets()
    for spec in inputs_for(definition, widgets.values):
        if spec.composite:
            break
        if not spec.widget:
            continue
        if widgets.count < len(saved) and _takes(spec, value := saved[widgets.count]):
            # The page still mends the sampler names of ComfyUI's first months.
            old = spec.name == "sampler_name" and node.type.startswith("KSampler") and isinstance(value, str)
            widgets.values[spec.name] = value.removeprefix("sample_") if old else value
        widgets.count += _positions(spec)
    return widgets
