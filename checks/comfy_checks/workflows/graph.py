"""A workflow as the page saves it, in the old format (0.4) or the new (1), with its subgraphs."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..core.json_values import as_dict, as_id, as_index, as_list, as_text, dicts

MUTED, BYPASSED = 2, 4
# Inside a subgraph, the ids that stand for its inputs and its outputs.
INPUTS, OUTPUTS = "-10", "-20"


class Origin(NamedTuple):
    node: str
    slot: int


@dataclass
class Socket:
    name: str
    type: str
    origin: Origin | None = None
    # It belongs to a widget, whose value counts while nothing is connected.
    widget: bool = False


@dataclass
class SavedNode:
    id: str
    type: str
    mode: object
    sockets: list[Socket]
    outputs: list[str]
    # A list by position. Some packs save a dictionary by name.
    values: Any
    properties: dict[str, Any]

    @property
    def active(self) -> bool:
        return self.mode not in (MUTED, BYPASSED)

    def socket(self, name: str) -> Socket | None:
        return next((socket for socket in self.sockets if socket.name == name), None)


@dataclass(eq=False)
class Graph:
    nodes: dict[str, SavedNode]
    # Of a subgraph: the names of its inputs, and what feeds each of its outputs.
    inputs: list[str] = field(default_factory=list)
    outputs: dict[int, Origin] = field(default_factory=dict)
    # It was made from a group node, whose wiring is partly inferred.
    inferred: bool = False


def _type_name(kind: Any) -> str:
    return "COMBO" if isinstance(kind, list) else as_text(kind) or "*"


def saved_node(data: dict[str, Any], id: str, origins: dict[str | None, Origin]) -> SavedNode:
    sockets = [
        Socket(
            as_text(as_dict(one.get("widget")).get("name")) or as_text(one.get("name")),
            _type_name(one.get("type")),
            origins.get(as_id(one.get("link"))),
            "widget" in one,
        )
        for one in dicts(data.get("inputs"))
    ]
    outputs = [_type_name(one.get("type")) for one in dicts(data.get("outputs"))]
    kind, values = as_text(data.get("type")), data.get("widgets_values")
    return SavedNode(id, kind, data.get("mode"), sockets, outputs, values, as_dict(data.get("properties")))


def read_graph(data: dict[str, Any]) -> Graph:
    origins: dict[str | None, Origin] = {}
    outputs = {}
    for link in as_list(data.get("links")):
        if isinstance(link, dict):
            link = [link.get(key) for key in ("id", "origin_id", "origin_slot", "target_id", "target_slot")]
        if len(as_list(link)) >= 5 and (id := as_id(link[0])) and (source := as_id(link[1])):
            origins[id] = Origin(source, as_index(link[2]))
            if as_id(link[3]) == OUTPUTS:
                outputs[as_index(link[4])] = origins[id]
    nodes = (saved_node(node, as_id(node.get("id")) or "", origins) for node in dicts(data.get("nodes")))
    inputs = [as_text(one.get("name")) for one in dicts(data.get("inputs"))]
    return Graph({node.id: node for node in nodes}, inputs, outputs)


def read_subgraphs(data: dict[str, Any]) -> dict[str, Graph]:
    """Read all subgraphs, nested ones too, by the id that their instances have as their type."""
    found: dict[str, Graph] = {}
    waiting = [data]
    while waiting:
        inner = dicts(as_dict(waiting.pop().get("definitions")).get("subgraphs"))
        for one in inner:
            found.setdefault(as_text(one.get("id")), read_graph(one))
        waiting += inner
    return found
