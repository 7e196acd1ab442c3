"""The trial start: start the reader's whole ComfyUI on a spare port and away from their files, and watch it.

This package is the doctor's side. What runs inside ComfyUI is in `child/trial*.py`.
"""

from __future__ import annotations

import contextlib
import dataclasses
import json
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...core.text import last_lines, read_text
from ...evidence.redact import secret_remover
from ...evidence.trial import Stop, Trial
from ..engine.comfy_jobs import child_for
from ..engine.jobs import Answers, EventFile, Job, unpack
from ..engine.runner import Runner
from ..install import Target
from ..server.client import Server, ServerError
from .guard import guarded
from .process import contained
from .record import Record, dumped_frames

_CRASH_DUMPS = ("Fatal Python error", "Windows fatal exception")
_OWN_FOLDERS = ("TMPDIR", "TEMP", "TMP", "TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "CUDA_CACHE_PATH")


@dataclass
class Started:
    """A trial under way. `server` is None unless it came up; `trial` says what happened."""

    trial: Trial
    record: Record
    runner: Runner
    process: subprocess.Popen[bytes] | None = None
    server: Server | None = None

    def over(self) -> bool:
        """Whether the process has ended, or the doctor is being stopped."""
        return self.process is None or self.process.poll() is not None or self.runner.stopped.is_set()

    def where_stopped(self, waited: float) -> Stop:
        """Describe where the process ended or, if it still runs, where it has stalled."""
        record, code = self.record, self.process.poll() if self.process else None
        record.update()
        printed = record.last_words()
        if code is None:
            stop = Stop("stall", seconds=waited)
            self._ask_for_stacks()
        elif record.stopped:
            stop = Stop(record.stopped, code=code)
            printed = record.error if record.stopped == "error" else printed
        elif (dump := max(map(printed.rfind, _CRASH_DUMPS))) >= 0:
            stop, record.stacks = Stop("crash", code=code), [dumped_frames(printed[dump:])]
            printed = printed[:dump] + printed[dump:].partition("\n")[0]
        else:
            stop, record.stacks = Stop("exit" if 0 <= code < 256 else "crash", code=code), []
        # A pack's own background thread is no suspect, so only the main thread and the worker count.
        workers = [
            stack for stack in record.stacks[1:] if any(frame[2] == "prompt_worker" for frame in stack)
        ]
        stacks = [*record.stacks[:1], *workers] or [[]]
        stack = next((one for one in stacks if record.packs_in(frame[0] for frame in one)), stacks[0])
        running = record.packs_in(frame[0] for frame in reversed(stack))
        stop.pack = record.loading.name if record.loading else next(iter(running), None)
        if record.loading:
            record.loading.installs |= record.tried_to_install()
        stop.stack, stop.lines = record.describe(stack), last_lines(printed, 3)
        return stop

    def _ask_for_stacks(self) -> None:
        record, deadline = self.record, time.monotonic() + 3
        record.stacks = []
        (record.folder / "stacks.wanted").touch()
        while not (record.stacks or self.over()) and time.monotonic() < deadline:
            time.sleep(0.02)
            record.update()
        record.stacks = record.stacks or [dumped_frames(read_text(record.folder / "stacks.txt") or "")]

    def wait_for(self, server: Server) -> None:
        """Wait until ComfyUI answers, ends or stalls. Each new module or node pack renews the time limit."""
        record, began = self.record, time.monotonic()
        deadline = began + self.runner.timeout
        while self.server is None and not self.over() and time.monotonic() < deadline:
            if record.update():
                deadline = time.monotonic() + self.runner.timeout
            server = dataclasses.replace(server, tls=record.tls)
            # Until the process is known to hold the port, it might be another program's.
            if record.bound and _responds(server, deadline - time.monotonic(), self.over):
                self.server = server
            else:
                time.sleep(0.05)
        self.trial.seconds = round(time.monotonic() - began, 2)
        record.update()
        if record.lacking:
            self.trial.obstacle = " ".join(record.lacking)
        elif self.server is None:
            self.trial.stop = self.where_stopped(self.runner.timeout)
        self.trial.packs, self.trial.packs_watched = list(record.packs.values()), record.watching

    def run_jobs(self, jobs: Sequence[Job]) -> Answers:
        """Run jobs of `child` inside ComfyUI, which then ends."""
        events, draft = self.record.folder / "jobs.jsonl", self.record.folder / "jobs.draft"
        events.touch()
        draft.write_text(json.dumps({"jobs": jobs, "events": str(events)}), "utf-8")
        draft.replace(draft.with_suffix(".wanted"))
        deadline = time.monotonic() + self.runner.timeout
        while not self.over() and time.monotonic() < deadline:
            time.sleep(0.02)
        answers = Answers()
        for event in EventFile(events).new_events():
            answers.take(event)
        return answers

    def compare_packages(self) -> None:
        self.trial.removed, self.trial.added = self.record.changed_packages()


def _responds(server: Server, timeout: float, give_up: Callable[[], bool]) -> bool:
    try:
        server.get("/queue", timeout, give_up=give_up)
    except ServerError as error:
        # A node pack may demand a password.
        return error.status is not None
    return True


def _free_port() -> int:
    with socket.socket() as attempt:
        attempt.bind(("127.0.0.1", 0))
        return int(attempt.getsockname()[1])


def _prepare(folder: Path, request: dict[str, object]) -> Path:
    for name in ("user", "output", "tmp"):
        (folder / name).mkdir()
    (folder / "events.jsonl").touch()
    (folder / "request.json").write_text(json.dumps(request), "utf-8")
    return unpack(folder) / "trial.py"


@contextlib.contextmanager
def trial_start(
    target: Target,
    runner: Runner,
    packs: Sequence[str] | None = None,
    on_pack: Callable[[str], None] = lambda name: None,
) -> Iterator[Started]:
    """Start ComfyUI with the reader's flags, and wait until it answers, ends or stalls.

    `packs` names the only node packs to load. Loading any runs their code, so the reader must have asked for it.
    """
    assert target.root is not None and target.python is not None
    folder, server = runner.folder(), Server("127.0.0.1", _free_port())
    request = {"main": str(target.root / "main.py"), "args": target.whole_args, "port": server.port}
    script = _prepare(folder, {**request, "packs": None if packs is None else list(packs)})
    command = child_for(target, runner).command(script, str(folder))
    env = {**guarded(target.env, folder), **dict.fromkeys(_OWN_FOLDERS, str(folder / "tmp"))}
    # The variable BROWSER makes Python's webbrowser try a program that does nothing.
    env |= {"PYTHONDONTWRITEBYTECODE": "1", **({} if os.name == "nt" else {"BROWSER": "true"})}
    started = Started(
        Trial(), Record(folder, on_pack, secret_remover(target.launch.args, target.env)), runner
    )
    working_folder = target.folder or target.root
    with contextlib.ExitStack() as stack:
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        stack.callback(started.record.remove_empty_folders)
        stack.callback(started.compare_packages)
        stack.callback(started.record.update)
        sink = stack.enter_context(started.record.output.open("ab"))
        try:
            started.process = stack.enter_context(contained(command, working_folder, env, sink, str(folder)))
        except (OSError, ValueError) as error:
            started.trial.obstacle = getattr(error, "strerror", None) or str(error)
        else:
            started.wait_for(dataclasses.replace(server, pid=started.process.pid))
        yield started
