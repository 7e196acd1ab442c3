"""Compare the doctor with ComfyUI's real page on every template: the same nodes and models must be missing."""

from __future__ import annotations

import contextlib
import json
import subprocess
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from comfy_checks.core.errors import InputError
from comfy_checks.evidence.workflow import Workflow
from comfy_checks.probes.engine.runner import open_runner
from comfy_checks.probes.install import locate
from comfy_checks.probes.server.answers import Answers
from comfy_checks.probes.server.client import Server
from comfy_checks.probes.server.workflow_reply import unknown_nodes
from comfy_checks.probes.trial import trial_start
from comfy_checks.probes.workflow.hiding_flags import HidingFlags
from comfy_checks.probes.workflow.missing_nodes import NodeSearch
from comfy_checks.probes.workflow.used_models import read_models
from comfy_checks.workflows.flatten import flatten
from comfy_checks.workflows.reader import is_workflow, read_workflow

from .real_page import real_page

PATIENCE = 600.0
# The page grows slower with each workflow that it has opened.
_PER_PAGE = 100


def template_files(python: Path) -> list[Path]:
    code = "import sys; print(*sys.path, sep='\\n')"
    folders = subprocess.run([python, "-c", code], capture_output=True, text=True, check=True).stdout
    files = (Path(one).glob("comfyui_workflow_templates*/templates/*.json") for one in folders.splitlines())
    return sorted(file for some in files for file in some if is_workflow(file))


@contextlib.contextmanager
def serving(install: Path, base: Path) -> Iterator[Server]:
    """The install on the CPU and on loopback, with the models and node packs of `base` in place of its own."""
    (base / "custom_nodes").mkdir(exist_ok=True)
    target = locate(install, None, f'--cpu --base-directory "{base}"')
    with open_runner(target.env, PATIENCE) as runner, trial_start(target, runner) as started:
        if started.server is None:
            raise InputError(f"{install} did not start: {started.trial.stop or started.trial.obstacle}")
        yield started.server


def _add_half_the_models(files: list[Path], models: Path) -> None:
    """As empty files, so that both answers occur."""

    def add(entry: dict[str, Any]) -> None:
        if {"name", "directory", "url"} <= entry.keys() and zlib.crc32(entry["name"].encode()) % 2:
            path = models / entry["directory"] / entry["name"]
            if path.resolve().is_relative_to(models.resolve()):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch()

    for file in files:
        json.loads(file.read_bytes(), object_hook=add)


def differences(path: Path, page: dict[str, Any], answers: Answers) -> list[str]:
    file, workflow = read_workflow(path), Workflow(path.name)
    flat = flatten(file, answers.definitions)
    nodes = NodeSearch(answers, HidingFlags([]), [], "", None, None).missing(
        unknown_nodes(file, flat, answers)
    )
    read_models(workflow, file, flat, answers, None)
    compared = {
        # Beside a missing node in a group node, the page also lists the group itself.
        "nodes": ({node.type for node in nodes}, {n for n in page["nodes"] if not n.startswith("workflow>")}),
        "models": ({model.name for model in workflow.missing_models or ()}, set(page["models"])),
    }
    return [
        f"articles/workflows: in {path.name}, only the doctor misses the {what} {sorted(ours - theirs)}, "
        f"and only the page {sorted(theirs - ours)}"
        for what, (ours, theirs) in compared.items()
        if ours != theirs
    ]


def compare_templates(install: Path) -> tuple[list[str], int]:
    """The differences, and how many templates were compared."""
    python = locate(install).python
    if not (files := template_files(python) if python else []):
        return [f"{install} has no templates in its Python"], 0
    wrong = []
    with tempfile.TemporaryDirectory() as base:
        _add_half_the_models(files, Path(base, "models"))
        with serving(install, Path(base)) as server:
            answers = Answers(server, PATIENCE)
            for start in range(0, len(files), _PER_PAGE):
                with real_page(server.url) as ask:
                    for file in files[start : start + _PER_PAGE]:
                        wrong += differences(file, ask(file.read_text("utf-8")), answers)
    return wrong, len(files)
