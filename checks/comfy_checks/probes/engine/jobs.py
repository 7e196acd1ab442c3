"""Run jobs from `child` in ComfyUI's interpreter. A crash or hang ends one job, not the rest."""

from __future__ import annotations

import json
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from ...core.packed import packed_text
from ...core.records import build
from ...core.text import last_lines
from ...evidence.install import Failure
from ...evidence.machine import Run
from .. import child
from .runner import Runner, tail

T = TypeVar("T")
# A job's name, "module.function", and the jobs that must have worked before it.
Job = tuple[str, Sequence[str]]


@dataclass
class EventFile:
    """Follows a file to which a child process appends one JSON object per line."""

    path: Path
    _position: int = 0

    def new_events(self) -> list[dict[str, Any]]:
        """Read the lines that were finished since the last call."""
        with self.path.open("rb") as stream:
            stream.seek(self._position)
            data = stream.read()
        finished = data[: data.rfind(b"\n") + 1]
        self._position += len(finished)
        return [json.loads(line) for line in finished.splitlines()]


@dataclass
class Answers:
    """The result or the failure of each job, by the job's name."""

    results: dict[str, Any] = field(default_factory=dict)
    failures: dict[str, Failure] = field(default_factory=dict)

    def take(self, event: dict[str, Any]) -> bool:
        """Keep a job's result or error. False for any other event."""
        if "result" in event:
            self.results[event["job"]] = event["result"]
        elif "error" in event:
            self.failures[event["job"]] = Failure("error", last_lines(event["error"]))
        return "result" in event or "error" in event

    def get(self, job: str, kind: type[T]) -> T | None:
        if job not in self.results:
            return None
        try:
            return build(kind, self.results[job])
        except ValueError as error:
            self.failures[job] = Failure("error", [f"unexpected value for {error}"])
            return None


@dataclass
class Child:
    """A Python interpreter in which jobs are run."""

    runner: Runner
    python: Path
    # A portable install starts with -s, which hides the user's own site-packages.
    isolated: bool = False
    on_job: Callable[[str], None] | None = None

    def command(self, script: Path, argument: str) -> list[str]:
        return [str(self.python), "-B", "-u", *["-s"] * self.isolated, str(script), argument]

    def ask(
        self,
        jobs: Sequence[Job],
        request: Mapping[str, Any],
        timeout: float | None = None,
        prepare: str = "",
    ) -> Answers:
        """Run the jobs in order. `prepare` is a job that each process runs first, and that may fail."""
        answers = Answers()
        waiting = list(jobs)
        while waiting and not self.runner.stopped.is_set():
            first: list[Job] = [(prepare, [])] if prepare and prepare not in answers.failures else []
            last = self._attempt(first + waiting, request, answers, timeout or self.runner.timeout)
            if last is None:
                break
            # Start again after the job that died, with whatever the remaining jobs rely on.
            lost = set(answers.failures)
            for name, needs in jobs:
                if lost.intersection(needs):
                    lost.add(name)
            left = [job for job in jobs if job[0] not in lost and job[0] not in answers.results]
            waiting = [s for s in jobs if s in left or any(s[0] in needs for _, needs in left)]
        return answers

    def _attempt(
        self, jobs: Sequence[Job], request: Mapping[str, Any], answers: Answers, timeout: float
    ) -> str | None:
        """Run one process. Give the job it died in or gave up after, or None if there is nothing to retry."""
        folder = self.runner.folder()
        events = EventFile(folder / "events.jsonl")
        events.path.touch()
        places = {"events": str(events.path), "scratch": str(folder), "python": str(self.python)}
        (folder / "request.json").write_text(json.dumps({**request, "jobs": jobs, **places}), "utf-8")
        current: str | None = None
        spoiled_by: str | None = None
        started = False

        def advanced() -> bool:
            nonlocal current, spoiled_by, started
            for event in (new := events.new_events()):
                current, started = None, True
                if "spoiled" in event:
                    spoiled_by = event["job"]
                elif not answers.take(event):
                    current = event["job"]
                    if self.on_job:
                        self.on_job(event["job"])
            return bool(new)

        command = self.command(unpack(folder) / "start.py", "request.json")
        run = self.runner.run(command, folder=folder, timeout=timeout, lines=40, advanced=advanced)
        advanced()
        if not started:
            answers.failures.update({name: _failure(run, folder, timeout) for name, _ in jobs})
        elif current:
            answers.failures[current] = _failure(run, folder, timeout)
        return current or spoiled_by


def unpack(folder: Path) -> Path:
    """Copy the child's scripts into a folder, and give their place. This package may be inside a zip file."""
    target = folder / "comfy_checks_child"
    target.mkdir()
    for name in ("__init__", *(module.name for module in pkgutil.iter_modules(child.__path__))):
        (target / f"{name}.py").write_text(packed_text(child.__name__, f"{name}.py"), "utf-8")
    return target


def _failure(run: Run, folder: Path, timeout: float) -> Failure:
    """Describe a process that crashed or hung, by the last lines that it printed."""
    printed = run.output + [line for file in folder.glob("*.captured") for line in tail(file, 40)]
    ours = (
        "comfy_checks_child",
        "<frozen importlib",
        "importlib",
        "Extension modules:",
        "Stack (most recent",
    )
    lines = [line for line in printed if not any(mark in line for mark in ours)]
    # A crash dump starts with the frame that matters.
    dump = next(
        (i for i, line in enumerate(lines) if line.startswith(("Fatal Python", "Windows fatal"))), None
    )
    lines = lines[-6:] if dump is None else lines[max(0, dump - 3) : dump + 3]
    if run.timed_out:
        return Failure("timeout", lines, seconds=timeout)
    return Failure("crash", [run.error] if run.error else lines, run.code)
