"""Prepare jobs for an install's Python, and read the answers of those that ask ComfyUI's flag parser."""

from __future__ import annotations

import dataclasses
import sys
from pathlib import Path
from typing import Any

from ...evidence.facts import Facts, Parser
from ...evidence.install import ParsedFlags
from ...knowledge.releases import DOCUMENTED, recorded
from ..install import Target
from . import recorded_parser
from .jobs import Answers, Child, Job
from .runner import Runner

FLAG_JOBS: list[Job] = [("flags_probe.describe", []), ("flags_probe.parse", [])]


def child_for(target: Target, runner: Runner) -> Child:
    """Make a Child of ComfyUI's Python. If none was found, ours stands in, which is enough for the parser."""
    python = target.python or Path(sys.executable)
    return Child(runner, python, isolated=any(python.parent.glob("python*._pth")))


def request_for(target: Target) -> dict[str, Any]:
    return {
        "root": target.root and str(target.root),
        "args": target.parsed_args,
        "cwd": target.folder and str(target.folder),
    }


def with_parser(facts: Facts, args: list[str], answers: Answers) -> tuple[Facts, ParsedFlags | None]:
    """Add the answers to FLAG_JOBS to the facts. If those jobs failed, the release's recorded parser is used."""
    parser = answers.get("flags_probe.describe", Parser)
    if parser is None and facts.version in DOCUMENTED:
        known = recorded(facts.version)
        assert isinstance(known.parser, Parser)
        return dataclasses.replace(facts, parser=known.parser), recorded_parser.parse(known.parser, args)
    flags = answers.get("flags_probe.parse", ParsedFlags)
    return dataclasses.replace(facts, parser=parser or "unknown"), flags
