"""What a workflow itself says about where its nodes and models come from."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ..core.json_values import as_text, dicts
from .flat import Flat
from .reader import WorkflowFile

_CORE = "comfy-core"
_ID = r"[\w.-]{1,100}"


@dataclass
class NodeOrigin:
    registry_id: str | None = None
    # "owner/name" on GitHub.
    repository: str | None = None
    version: str | None = None

    @property
    def core(self) -> bool:
        return self.registry_id == _CORE


def _matching(pattern: str, value: object) -> str | None:
    return text if re.fullmatch(pattern, text := as_text(value)) else None


def node_origins(flat: Flat) -> dict[str, NodeOrigin]:
    """Read which pack and version the workflow names, for each node type that the server does not know."""
    found: dict[str, NodeOrigin] = {}
    for node in flat.values():
        if node.definition is None:
            origin, saved = found.setdefault(node.type, NodeOrigin()), node.properties
            origin.registry_id = origin.registry_id or _matching(_ID, saved.get("cnr_id"))
            origin.repository = origin.repository or _matching(f"{_ID}/{_ID}", saved.get("aux_id"))
            origin.version = origin.version or _matching(_ID, saved.get("ver"))
    return found


def model_origins(file: WorkflowFile, flat: Flat) -> dict[str, tuple[str, str | None]]:
    """Read the folder and web address that the workflow gives each model. An address with a password is dropped."""
    listed = [one for node in flat.values() for one in dicts(node.properties.get("models"))]
    listed += dicts((file.graph or {}).get("models"))
    return {
        as_text(one.get("name")): (
            as_text(one.get("directory")),
            _matching(r"https?://[^\s/@]{1,200}(?:/\S{0,600})?", one.get("url")),
        )
        for one in reversed(listed)
    }
