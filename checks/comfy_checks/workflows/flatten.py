"""Resolve subgraphs, group nodes, reroutes, primitives, and muted and bypassed nodes, as the page does."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..core.i18n import _
from ..core.json_values import as_dict, as_id, as_list, as_text
from .definitions import ANY_TYPES, Definitions
from .flat import PASSING, Flat, Link, Node, from_prompt
from .graph import BYPASSED, INPUTS, MUTED, Graph, SavedNode, Socket, read_graph, read_subgraphs
from .groups import as_subgraph, group_of
from .reader import WorkflowFile
from .widgets import widgets_of

NODE_LIMIT = 100_000
DEPTH_LIMIT = 50
# The page's own nodes, which the server never sees.
_PAGE_NODES = ("Note", "MarkdownNote", "Reroute", "PrimitiveNode")
_UNFOLLOWED = Link("", 0)


class _Value(NamedTuple):
    value: Any


@dataclass(eq=False)
class _Scope:
    """The workflow itself, or one instance of a subgraph."""

    graph: Graph
    prefix: str = ""
    parent: _Scope | None = None
    host: SavedNode | None = None
    children: dict[str, _Scope] = field(default_factory=dict)
    # What the instance sets: by its input's name, and by inner node and widget.
    given: dict[str, Any] = field(default_factory=dict)
    overrides: dict[str, dict[str, Any]] = field(default_factory=dict)
    setters: dict[str, SavedNode] = field(default_factory=dict)


class _Step(NamedTuple):
    """A socket whose source is being looked for, and the type that is wanted."""

    scope: _Scope
    node: str
    slot: int
    type: str


_Source = Link | _Value | None


def _fits(one: str, other: str) -> bool:
    if one in ANY_TYPES or other in ANY_TYPES:
        return True
    return not set(one.lower().split(",")).isdisjoint(other.lower().split(","))


def _first_value(node: SavedNode) -> Any:
    return next(iter(as_list(node.values)), None)


def _setter(scope: _Scope | None, name: str, wanted: str) -> _Step | None:
    """The SetNode of this name, in this scope or in the nearest one around it."""
    while scope:
        if node := scope.setters.get(name):
            return _Step(scope, node.id, 0, wanted)
        scope = scope.parent
    return None


def _require_within_limits(nodes: int, depth: int = 0) -> None:
    if nodes > NODE_LIMIT or depth > DEPTH_LIMIT:
        raise InputError(
            _(
                "This workflow is too large: the limits are {nodes:,} nodes, and subgraphs {depth} deep.",
                nodes=NODE_LIMIT,
                depth=DEPTH_LIMIT,
            )
        )


class _Flattener:
    def __init__(self, data: dict[str, Any], definitions: Definitions) -> None:
        self.definitions = definitions
        self.subgraphs = read_subgraphs(data)
        self.groups = as_dict(as_dict(data.get("extra")).get("groupNodes"))
        self.scopes: list[_Scope] = []
        self.count = 0
        self.sources: dict[_Step, _Source] = {}
        self.promoted: dict[Graph, dict[str, Any]] = {}
        self._expand(_Scope(read_graph(data)), ())

    def _expand(self, scope: _Scope, around: tuple[str, ...]) -> None:
        self.scopes.append(scope)
        self.count += len(scope.graph.nodes)
        _require_within_limits(self.count, len(around))
        for node in scope.graph.nodes.values():
            if node.type == "SetNode":
                scope.setters.setdefault(as_text(_first_value(node)), node)
            group = group_of(node, self.groups)
            inner = as_subgraph(node, group) if group else self.subgraphs.get(node.type)
            # The page turns a group node into a subgraph that runs, even if it was muted or bypassed.
            if group:
                node.mode = 0
            if inner and node.active:
                if node.type in around:
                    raise InputError(_("This workflow is damaged: one of its subgraphs contains itself."))
                scope.children[node.id] = _Scope(inner, f"{scope.prefix}{node.id}:", scope, node)
                self._expand(scope.children[node.id], (*around, node.type))

    def _widget_values(self, scope: _Scope, node: SavedNode) -> dict[str, Any]:
        if child := scope.children.get(node.id):
            return child.given
        definition = self.definitions.get(node.type)
        values = widgets_of(node, definition).values if definition else {}
        return values | scope.overrides.get(node.id, {})

    def _promoted(self, scope: _Scope) -> dict[str, Any]:
        """A subgraph's inputs that show a widget, in order, with the value of the first widget that each feeds."""
        if scope.graph not in self.promoted:
            found: dict[int, Any] = {}
            for node in scope.graph.nodes.values():
                fed = [one for one in node.sockets if one.origin and one.origin.node == INPUTS]
                values = self._widget_values(scope, node) if fed else {}
                for socket in fed:
                    if socket.origin and (socket.widget or socket.name in values):
                        found.setdefault(socket.origin.slot, values.get(socket.name))
            names = enumerate(scope.graph.inputs)
            self.promoted[scope.graph] = {name: found[slot] for slot, name in names if slot in found}
        return self.promoted[scope.graph]

    def _take_values(self, scope: _Scope, host: SavedNode) -> None:
        """Give a subgraph its instance's values: by `proxyWidgets` from older pages, or else in the inputs' order."""
        saved, promoted = as_list(host.values), self._promoted(scope)
        scope.given = promoted | dict(zip(promoted, saved, strict=False))
        for proxy, value in zip(as_list(host.properties.get("proxyWidgets")), saved, strict=False):
            id, name = (as_id(part) or "" for part in [*as_list(proxy), None, None][:2])
            inner = scope.graph.nodes.get(id)
            origin = (socket := inner and inner.socket(name)) and socket.origin
            if origin and origin.node == INPUTS and 0 <= origin.slot < len(scope.graph.inputs):
                scope.given[scope.graph.inputs[origin.slot]] = value
            elif id == "-1":
                scope.given[name] = value
            elif value is not None:
                child = scope.children.get(id)
                (child.given if child else scope.overrides.setdefault(id, {}))[name] = value

    def _bypass(self, node: SavedNode, slot: int, wanted: str) -> Socket | None:
        """The input that a bypassed node hands on: the one opposite if it fits, else the first that does."""
        sockets = node.sockets
        if definition := self.definitions.get(node.type):
            saved = {socket.name: socket for socket in sockets}
            specs = sorted(definition.inputs, key=lambda spec: spec.widget)
            origins = ((spec, saved.pop(spec.name, None)) for spec in specs if "AUTOGROW" not in spec.type)
            sockets = [Socket(spec.name, spec.type, one.origin if one else None) for spec, one in origins]
            sockets += saved.values()
        opposite = sockets[slot : slot + 1]
        if wanted in ANY_TYPES:
            return next(iter(opposite + sockets), None)
        output = node.outputs[slot] if 0 <= slot < len(node.outputs) else wanted
        fitting = [one for one in sockets if _fits(one.type, output) and _fits(one.type, wanted)]
        exact = [one for one in sockets if one.type == wanted]
        return next(iter([one for one in opposite if one in fitting] + exact + fitting), None)

    def _into(self, scope: _Scope, socket: Socket | None, wanted: str) -> _Step | None:
        return _Step(scope, *socket.origin, wanted) if socket and socket.origin else None

    def _next(self, step: _Step) -> _Step | _Source:
        scope, id, slot, wanted = step
        if id == INPUTS and scope.parent and scope.host:
            name = scope.graph.inputs[slot] if 0 <= slot < len(scope.graph.inputs) else ""
            outer = self._into(scope.parent, scope.host.socket(name), wanted)
            return outer or (None if (value := scope.given.get(name)) is None else _Value(value))
        if (node := scope.graph.nodes.get(id)) is None:
            return None
        if node.type == "PrimitiveNode":
            value = scope.overrides.get(id, {}).get("value", _first_value(node))
            return None if value is None else _Value(value)
        if node.mode == MUTED:
            return None
        if node.type in PASSING:
            return self._into(scope, next(iter(node.sockets), None), wanted)
        if node.mode == BYPASSED:
            socket = self._bypass(node, slot, wanted)
            return self._into(scope, socket, socket.type if socket else wanted)
        if child := scope.children.get(id):
            if origin := child.graph.outputs.get(slot):
                return _Step(child, *origin, wanted)
            return _UNFOLLOWED if child.graph.inferred else None
        if node.type == "GetNode" and (setter := _setter(scope, as_text(_first_value(node)), wanted)):
            return setter
        return Link(scope.prefix + id, slot)

    def _source(self, step: _Step | _Source) -> _Source:
        """Follow a link to the node or value that feeds it. Results are kept, and a loop of reroutes gives None."""
        path = []
        while isinstance(step, _Step) and step not in self.sources:
            self.sources[step] = None
            path.append(step)
            step = self._next(step)
        source = self.sources[step] if isinstance(step, _Step) else step
        self.sources.update(dict.fromkeys(path, source))
        return source

    def _node(self, scope: _Scope, saved: SavedNode) -> Node:
        definition = self.definitions.get(saved.type)
        values = self._widget_values(scope, saved)
        unfed: set[str] = set()
        node = Node(scope.prefix + saved.id, saved.type, definition, values, {}, saved.properties, unfed)
        node.exact, node.saved = not scope.graph.inferred, saved.values
        if definition and definition.pack and isinstance(saved.values, list):
            node.exact &= widgets_of(saved, definition).count == len(saved.values)
        for socket in saved.sockets:
            source = self._source(self._into(scope, socket, socket.type))
            if isinstance(source, Link):
                node.links[socket.name] = source
                values.pop(socket.name, None)
            elif source:
                values[socket.name] = source.value
            elif not socket.widget:
                unfed.add(socket.name)
        return node

    def flat(self) -> Flat:
        # An instance's values build on those of the instances inside it.
        for scope in reversed(self.scopes):
            if scope.host and not scope.graph.inferred:
                self._take_values(scope, scope.host)
        nodes = (
            self._node(scope, node)
            for scope in self.scopes
            for node in scope.graph.nodes.values()
            if node.active and node.id not in scope.children and node.type not in _PAGE_NODES
        )
        return {node.id: node for node in nodes}


def flatten(file: WorkflowFile, definitions: Definitions) -> Flat:
    """Resolve a workflow into the nodes that run. If a file holds both forms, the page's own is used."""
    if file.graph:
        return _Flattener(file.graph, definitions).flat()
    return from_prompt(file.prompt or {}, definitions)


def check_limits(file: WorkflowFile) -> None:
    """Raise InputError for a workflow that is too large in either form, or whose subgraph contains itself."""
    _require_within_limits(len(file.prompt or ()))
    if file.graph:
        _Flattener(file.graph, Definitions({}))
