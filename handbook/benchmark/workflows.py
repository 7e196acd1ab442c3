"""The benchmark's workflow cases, against a real ComfyUI that has none of the models."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

from comfy_checks.probes.server.client import Server

from ..releases.templates import serving, template_files
from .cases import COMFY_CHECKS, Cases, Command, install_baseline

_BASELINE_TOOL = "comfy-cli==1.23.0"
# By default comfy-cli sends telemetry and fetches tables of its own.
_OFFLINE = (
    *("DO_NOT_TRACK", "COMFY_NO_TELEMETRY", "COMFY_NO_UPDATE_CHECK"),
    *("COMFY_CLI_NO_REMOTE_REFRESH", "COMFY_KNOWLEDGE_DISABLE"),
)
_HOMES = ("HOME", "USERPROFILE", "XDG_CONFIG_HOME", "XDG_CACHE_HOME")


def _repeated(graph: dict[str, Any], times: int) -> dict[str, Any]:
    """A workflow of many copies of this one. Their ids differ by a step that is larger than any id in a template."""
    nodes, links = [], []
    for step in range(0, times * 10_000, 10_000):
        for node in graph["nodes"]:
            inputs = [{**one, "link": one["link"] and one["link"] + step} for one in node.get("inputs", [])]
            outputs = [
                {**one, "links": [n + step for n in one["links"] or ()]} for one in node.get("outputs", [])
            ]
            nodes.append({**node, "id": node["id"] + step, "inputs": inputs, "outputs": outputs})
        links += [[id + step, a + step, out, b + step, *rest] for id, a, out, b, *rest in graph["links"]]
    return {**graph, "nodes": nodes, "links": links}


def _against(server: Server, ours: Command, template: Path, rival: Path, scratch: Path) -> Cases:
    env = {**dict.fromkeys(_OFFLINE, "1"), **dict.fromkeys(_HOMES, str(scratch / "home"))}
    start = f"import os, sys; os.environ.update({env!r}); sys.path.insert(0, {str(rival)!r})"
    comfy = (sys.executable, "-c", f"{start}; from comfy_cli.__main__ import main; main()", "--skip-prompt")
    where = ("--where=local", f"--host={server.host}", f"--port={server.port}")
    yield "workflow", (*ours, template), (*comfy, "validate", f"--workflow={template}", *where)
    graph = json.loads(template.read_bytes())
    for name, count in (("large.json", 10_000), ("small.json", 1_000)):
        (scratch / name).write_text(json.dumps(_repeated(graph, count // len(graph["nodes"]))), "utf-8")
    yield "workflow-nodes", (*ours, scratch / "large.json"), (*ours, scratch / "small.json")


def workflow_cases(root: Path, python: Path, scratch: Path) -> Cases:
    rival, base = scratch / "comfy-cli", scratch / "served"
    install_baseline(_BASELINE_TOOL, rival)
    template = next(file for file in template_files(python) if file.stem == "text_to_video_wan")
    base.mkdir()
    with serving(root, base) as server:
        install = (f"--comfyui={root}", f"--python={python}", f'--args=--cpu --base-directory "{base}"')
        ours = (*COMFY_CHECKS, "workflow", f"--server={server.url}", *install)
        yield from _against(server, ours, template, rival, scratch)
