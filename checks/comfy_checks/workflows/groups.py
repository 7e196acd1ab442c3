"""Group nodes, the forerunners of subgraphs. Each instance becomes a subgraph, as it does on the page."""

from __future__ import annotations

from typing import Any

from ..core.json_values import as_dict, as_index, as_list, as_text, dicts
from .graph import INPUTS, Graph, Origin, SavedNode, Socket, saved_node


def group_of(node: SavedNode, groups: dict[str, Any]) -> dict[str, Any]:
    named = node.type.startswith(("workflow>", "workflow/"))
    return as_dict(groups.get(node.type[len("workflow>") :])) if named else {}


def _setting(group: dict[str, Any], node: str, side: str, slot: object) -> dict[str, Any]:
    return as_dict(as_dict(as_dict(as_dict(group.get("config")).get(node)).get(side)).get(str(slot)))


def _connect_inputs(host: SavedNode, group: dict[str, Any], graph: Graph) -> None:
    """Connect a group's inputs to its nodes' open ones, in order. The author may have renamed them."""
    free: list[tuple[str, Socket]] = [
        (as_text(_setting(group, node.id, "input", socket.name).get("name")) or socket.name, socket)
        for node in graph.nodes.values()
        for socket in node.sockets
        if socket.origin is None
    ]
    for outer in host.sockets:
        fitting = [one for one in free if one[1].type in (outer.type, "*") and one[1].widget == outer.widget]
        named = [one for one in fitting if f" {outer.name}".endswith(f" {one[0]}")]
        if chosen := next(iter(named or ([] if outer.widget else fitting)), None):
            free = [one for one in free if one is not chosen]
            chosen[1].origin = Origin(INPUTS, len(graph.inputs))
            graph.inputs.append(outer.name)


def as_subgraph(host: SavedNode, group: dict[str, Any]) -> Graph:
    nodes = [saved_node(data, str(index), {}) for index, data in enumerate(dicts(group.get("nodes")))]
    graph = Graph({node.id: node for node in nodes}, inferred=True)
    inside = set()
    for link in as_list(group.get("links")):
        source, output, target, slot = map(as_index, [*as_list(link), None, None, None, None][:4])
        if source >= 0 and 0 <= target < len(nodes) and 0 <= slot < len(nodes[target].sockets):
            nodes[target].sockets[slot].origin = Origin(str(source), output)
            inside.add(Origin(str(source), output))
    for pair in map(as_list, as_list(group.get("external"))):
        if len(pair) >= 2:
            inside.discard(Origin(str(pair[0]), as_index(pair[1])))
    outputs = [
        Origin(node.id, slot)
        for node in nodes
        for slot in range(len(node.outputs))
        if _setting(group, node.id, "output", slot).get("visible", Origin(node.id, slot) not in inside)
    ]
    graph.outputs = dict(enumerate(outputs))
    _connect_inputs(host, group, graph)
    return graph
