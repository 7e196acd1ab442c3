"""Record a release's facts from its source tree."""

from __future__ import annotations

import ast
import dataclasses
import json
import os
import re
import subprocess
import sys
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from comfy_checks.core.errors import InputError
from comfy_checks.core.text import read_text
from comfy_checks.diagnosis.log_reading import comfyui_messages
from comfy_checks.evidence.facts import Facts, Parser
from comfy_checks.probes.comfyui.source import read_source
from comfy_checks.probes.engine.jobs import Answers, Child
from comfy_checks.probes.engine.runner import open_runner
from comfy_checks.probes.install.folders import is_comfyui

_NOT_COMFYUI = {"custom_nodes", "tests", "tests-unit", "venv", "env", "models", "user", "web"}


def ask_parser(root: Path, job: str, **request: Any) -> Answers:
    with open_runner(os.environ, 300) as runner:
        return Child(runner, Path(sys.executable)).ask(
            [(f"flags_probe.{job}", [])], {"root": str(root), **request}
        )


def _commit(root: Path) -> str:
    """Only a checkout's own history counts, not that of a repository around it."""
    if not (root / ".git").exists():
        return "unknown"
    head = subprocess.run(
        ["git", "-C", str(root), "rev-parse", "HEAD"], capture_output=True, text=True, check=False
    )
    return head.stdout.strip() if re.fullmatch(r"[0-9a-f]{40}\s*", head.stdout) else "unknown"


def _literals(source: str) -> list[str]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            tree = ast.parse(source)
        except (SyntaxError, ValueError):
            return []
    return [
        node.value
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ]


def _messages(root: Path, fragments: Iterable[str]) -> dict[str, bool]:
    """Whether each fragment occurs in a string literal. A comment does not count."""
    found = dict.fromkeys(sorted(fragments), False)
    for folder, children, names in os.walk(root):
        if Path(folder) == root:
            children[:] = [
                child for child in children if child not in _NOT_COMFYUI and not child.startswith(".")
            ]
        for source in (read_text(Path(folder, name)) or "" for name in names if name.endswith(".py")):
            # Quotes may be escaped in the source, so they are left out of the first, cheap test.
            likely = [
                f for f, seen in found.items() if not seen and max(re.split("['\"]", f), key=len) in source
            ]
            literals = _literals(source) if likely else []
            found.update({f: True for f in likely if any(f in literal for literal in literals)})
    return found


def record(root: Path, commit: str | None = None) -> Facts:
    """Give `commit` for a source tree that has no .git folder."""
    root = root.resolve()
    if not is_comfyui(root):
        raise InputError(f"{root} is not a ComfyUI checkout.")
    parser = ask_parser(root, "describe_fully").get("flags_probe.describe_fully", Parser)
    return dataclasses.replace(
        read_source(root),
        commit=commit or _commit(root),
        parser=parser or "unknown",
        messages=_messages(root, comfyui_messages()),
    )


def dumps(facts: Facts) -> str:
    """One flag to a line, so that a difference between releases reads well."""
    data = dataclasses.asdict(facts)
    if isinstance(facts.parser, Parser):
        flags = data["parser"]["flags"]
        short = [{k: v for k, v in flag.items() if v is not None and (k != "aliases" or v)} for flag in flags]
        data["parser"]["flags"] = ["FLAGS"]
        return json.dumps(data, indent=1).replace('"FLAGS"', ",\n   ".join(map(json.dumps, short))) + "\n"
    return json.dumps(data, indent=1) + "\n"
