"""Start a real ComfyUI on the CPU, and compare its log with what the doctor predicts."""

from __future__ import annotations

import ast
import io
import os
import re
import subprocess
import tempfile
from pathlib import Path

from comfy_checks import diagnose
from comfy_checks.core.text import decode, last_lines, printable
from comfy_checks.core.versions import major
from comfy_checks.diagnosis.log_reading import read_log
from comfy_checks.evidence.facts import Gate
from comfy_checks.service.doctor import Report
from comfy_checks.topics.oom_order.out_of_vram import expected_state
from comfy_checks.topics.oom_order.predict import dynamic_vram

_MEMORY = "articles/oom-order"
_KITCHEN = "articles/comfy-kitchen"
FLAG_SETS = ("--cpu", "--cpu --enable-triton-backend --reserve-vram 0.25 --verbose DEBUG", "--cpu --lowvram")


def _start(root: str, python: str, flags: str) -> tuple[int, str]:
    """Start ComfyUI.

    It exits before it opens a port, loads no node pack, and keeps its files in a temporary folder.
    """
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "custom_nodes").mkdir()
        isolation = [
            "--quick-test-for-ci",
            "--base-directory",
            folder,
            "--database-url",
            "sqlite:///:memory:",
        ]
        run = subprocess.run(
            [python, "-B", str(Path(root, "main.py")), *flags.split(), *isolation],
            cwd=folder,
            env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=600,
            check=False,
        )
    return run.returncode, printable(decode(run.stdout))


def _comparisons(report: Report, status: int, log: str) -> list[tuple[str, str, object, object]]:
    """Each comparison as the page, the subject, the doctor's prediction and what the log shows."""
    s = report._snapshot
    assert s.facts and s.flags and s.python and s.python.torch and s.memory
    if not s.flags.accepted:
        return [
            (_MEMORY, "the exit status", 2, status),
            (_MEMORY, "the parser's message", True, (s.flags.error or "") in log),
        ]
    if status:
        return [(_MEMORY, "the start", "success", last_lines(log))]
    digest = read_log(io.BytesIO(log.encode()))
    logged = {
        name: ast.literal_eval(state)
        for name, state in re.findall(r"comfy_kitchen backend (\w+): (\{.*\})", log)
    }
    if s.may_use_cuda:
        warns = report["kitchen.cu130-gate"].status in ("warn", "info")
    else:
        gate, cuda = s.facts.kitchen_gate, s.python.torch.cuda
        warns = bool(isinstance(gate, Gate) and cuda and major(cuda) < gate.min_cuda)
    comparisons: list[tuple[str, str, object, object]] = [
        (_MEMORY, "the version", s.facts.version, digest.banner.get("comfyui")),
        (_MEMORY, "torch's version", s.python.torch.version, digest.banner.get("torch")),
        (_MEMORY, "the RAM", f"{s.memory.ram / 2**20:.0f}", digest.banner.get("total_ram")),
        (_MEMORY, "the VRAM state", expected_state(s), digest.banner.get("vram_state")),
        (_MEMORY, "dynamic VRAM", dynamic_vram(s).on, digest.banner.get("dynamic_vram") == "on"),
        (_MEMORY, "pinned memory", report["oom.pinning"].status != "skip", "pinned" in digest.banner),
        (_KITCHEN, "the cu130 warning", warns, any(hit.signature == "cu130-warning" for hit in digest.hits)),
        (
            _KITCHEN,
            "the backends",
            {n: (b.available, b.disabled, b.reason, b.operations) for n, b in s.kitchen.backends.items()}
            if s.kitchen and s.kitchen.set_by_comfyui
            else {},
            {
                n: (b["available"], b["disabled"], b["unavailable_reason"], b["capabilities"])
                for n, b in logged.items()
            },
        ),
    ]
    if asked := s.given.get("--reserve-vram"):
        reserved = re.search(r"Reserving ([\d.]+)MB", log)
        comparisons.append((_MEMORY, "the reserve", float(asked[0]) * 1024, reserved and float(reserved[1])))
    return comparisons


def compare_startup(install: Path) -> tuple[list[str], int]:
    """The predictions that were wrong, and how many were compared."""
    wrong, compared = [], 0
    for flags in FLAG_SETS:
        report = diagnose(install, args=flags, lang="en")
        s = report._snapshot
        if not (s.install and s.python and s.torch):
            return [f"{install} has no Python that imports torch"], 0
        comparisons = _comparisons(report, *_start(s.install.root, s.python.path, flags))
        compared += len(comparisons)
        wrong += [
            f"{page}: with {flags}, {what} was predicted as {ours!r} and logged as {theirs!r}"
            for page, what, ours, theirs in comparisons
            if ours != theirs
        ]
    return wrong, compared
