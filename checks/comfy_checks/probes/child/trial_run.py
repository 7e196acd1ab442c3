"""Run ComfyUI's main.py for a trial, answer the doctor's questions, and note how it ends."""

from __future__ import annotations

import contextlib
import faulthandler
import io
import json
import os
import runpy
import shutil
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from . import start, trial_guard
from .trial_audit import Audit
from .trial_isolation import Isolation, stop_scans
from .trial_notes import Notes
from .trial_packs import PackWatch, watch_prestartup_scripts


def _frames(frames: Iterable[tuple[FrameType, int]]) -> list[tuple[str, int, str]]:
    return [(frame.f_code.co_filename, line, frame.f_code.co_name) for frame, line in frames]


class AfterImport:
    """An import hook that calls a function once a module has been run, and notes what that module printed."""

    def __init__(self, notes: Notes, actions: dict[str, Callable[[ModuleType], None]]) -> None:
        self.notes, self.actions = notes, actions

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self.actions:
            return None
        others = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
        spec: Any = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def exec_module(module: ModuleType) -> None:
                began = self.notes.printed()
                execute(module)
                if action := self.actions.pop(module.__name__, None):
                    self.notes.add("imported", module=name, began=began, at=self.notes.printed())
                    action(module)

            spec.loader.exec_module = exec_module
        return spec


def _run_jobs(request: Path) -> None:
    os.environ["COMFY_CHECKS_SCRATCH"] = str(request.parent)
    start.run_jobs(json.loads(request.read_text("utf-8")))


def _serve_doctor(notes: Notes) -> None:
    """Give the stacks or run jobs when the doctor asks. Outside Windows, also end if the doctor has died."""
    parent, question = None if sys.platform == "win32" else os.getppid(), notes.folder / "stacks.wanted"
    with (notes.folder / "stacks.txt").open("wb") as dump:
        while True:
            # This fires only if native code keeps this thread from running.
            faulthandler.dump_traceback_later(2, file=dump)
            time.sleep(0.1)
            if sys.platform != "win32" and os.getppid() != parent:
                shutil.rmtree(notes.folder, ignore_errors=True)
                os.killpg(0, signal.SIGKILL)
            if (jobs := notes.folder / "jobs.wanted").exists():
                request = jobs.replace(jobs.with_suffix(".json"))
                threading.Thread(target=_run_jobs, args=(request,), daemon=True).start()
            if question.exists():
                stacks = {
                    id: _frames(traceback.walk_stack(top))[::-1] for id, top in sys._current_frames().items()
                }
                main = stacks.pop(threading.main_thread().ident or 0, [])
                with contextlib.suppress(OSError):
                    question.unlink()
                notes.add("stacks", main=main, others=list(stacks.values()))


def _end(notes: Notes, error: BaseException) -> None:
    status: object = error.code if isinstance(error, SystemExit) else 1
    frames = _frames(traceback.walk_tb(error.__traceback__))
    text = "".join(traceback.format_exception_only(type(error), error))
    notes.add("stopped", kind="exit" if isinstance(error, SystemExit) else "error", frames=frames, error=text)
    with contextlib.suppress(Exception):
        if not isinstance(error, SystemExit):
            first = error.__traceback__
            while first and any(first.tb_frame.f_globals is ours for ours in (globals(), vars(runpy))):
                first = first.tb_next
            traceback.print_exception(type(error), error, first)
        elif not isinstance(status, (int, type(None))):
            print(status, file=sys.stderr)
    notes.printed()
    # A thread that a node pack left running must not keep the process alive.
    os._exit(status if isinstance(status, int) else int(status is not None))


def run(folder: Path, request: dict[str, Any]) -> None:
    notes = Notes(folder)
    notes.add("packages", folders=sys.path, installed=list(trial_guard.packages_in(sys.path)))
    isolation, packs = Isolation(request, notes), PackWatch(notes)
    sys.argv = [request["main"], *request["args"]]
    faulthandler.enable(all_threads=False)
    for stream in (sys.stdout, sys.stderr):
        # A console takes any character. A file would get Windows' code page, and an emoji would raise.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    actions: dict[str, Callable[[ModuleType], None]] = {
        "comfy.cli_args": isolation.options,
        "folder_paths": isolation.folders,
        "app.assets.seeder": stop_scans,
        "torch": lambda torch: None,
        "nodes": packs.watch_loader,
    }
    sys.meta_path.insert(0, AfterImport(notes, actions))
    watch_prestartup_scripts(notes)
    Audit(notes, packs, request["port"], offline=request["packs"] == []).install()
    trial_guard.install()
    threading.Thread(target=_serve_doctor, args=(notes,), daemon=True).start()
    try:
        runpy.run_path(request["main"], run_name="__main__")
    except BaseException as error:
        _end(notes, error)
    _end(notes, SystemExit(0))
