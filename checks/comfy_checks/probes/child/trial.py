"""Run ComfyUI's main.py away from the reader's files and port, and note what each node pack does.

This is a script of its own, not a job: it has to be the process that becomes the server.
"""

from __future__ import annotations

import contextlib
import faulthandler
import importlib.util
import io
import json
import os
import re
import runpy
import shutil
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

_LARGEST_COPY = 64 * 2**20
# Without these, a start would empty the reader's temp folder or use their port.
_ESSENTIAL = ("listen", "port", "temp_directory", "user_directory", "output_directory")
# ComfyUI also looks for these kinds of model in its output folder.
_SAVED_MODELS = ("checkpoints", "clip", "vae", "diffusion_models", "loras")
_INSTALLER = re.compile(
    r"""(?:^|[\s\\/"'])(?:-m)?(uv|pip[\d.]*)(?:\.exe)?["']?\s(?:.*\s)?((?:un)?install)\b"""
)


class Notes:
    """The events that the doctor reads. Each is written at once, so that a crash loses nothing."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.file = os.open(folder / "events.jsonl", os.O_WRONLY | os.O_APPEND)
        self.lock = threading.RLock()
        self.loading: str | None = None

    def add(self, event: str, **values: object) -> None:
        with self.lock:
            os.write(self.file, (json.dumps({"event": event, **values}) + "\n").encode())

    def printed(self) -> int:
        """How many bytes ComfyUI has printed."""
        for stream in (sys.stdout, sys.stderr):
            # A node pack may have replaced the stream with anything.
            with contextlib.suppress(Exception):
                stream.flush()
        return (self.folder / "printed.txt").stat().st_size

    @contextlib.contextmanager
    def pack(self, path: str, stage: str) -> Iterator[dict[str, object]]:
        """If the pack ends the process, no end is noted."""
        self.loading, began = Path(path).name, time.monotonic()
        outcome: dict[str, object] = {}
        self.add("begin", pack=self.loading, path=path, at=self.printed())
        yield outcome
        self.add("end", stage=stage, seconds=time.monotonic() - began, at=self.printed(), **outcome)
        self.loading = None


def _frames(frames: Iterable[tuple[FrameType, int]]) -> list[tuple[str, int, str]]:
    return [(frame.f_code.co_filename, line, frame.f_code.co_name) for frame, line in frames]


class AfterImport:
    """An import hook that calls a function once a module of ComfyUI has been run."""

    def __init__(self, actions: dict[str, Callable[[ModuleType], None]]) -> None:
        self.actions = actions

    def find_spec(self, name: str, path: object = None, target: object = None) -> Any:
        action = self.actions.pop(name, None)
        spec: Any = action and importlib.util.find_spec(name)
        if action and spec and spec.loader:
            execute = spec.loader.exec_module

            def exec_module(module: ModuleType) -> None:
                execute(module)
                action(module)

            spec.loader.exec_module = exec_module
        return spec


def _copy(source: Path, target: Path) -> None:
    with contextlib.suppress(OSError):
        if source.stat().st_size <= _LARGEST_COPY:
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)


def _downloaded_front_end(root: Path, version: str) -> bool:
    repository, _at, tag = version.partition("@")
    return (
        tag.startswith("v")
        and (root / "web_custom_versions" / repository.replace("/", "_") / tag[1:]).is_dir()
    )


class Isolation:
    """Changes the options once ComfyUI has parsed them, so that its own parser still judges the reader's."""

    def __init__(self, request: dict[str, Any], notes: Notes) -> None:
        self.request, self.notes, self.folder = request, notes, notes.folder
        self.root = Path(request["main"]).absolute().parent
        self.output = self.root / "output"

    def options(self, cli_args: ModuleType) -> None:
        args, packs = cli_args.args, self.request["packs"]
        wanted = [*_ESSENTIAL, *["whitelist_custom_nodes"] * bool(packs)]
        if lacking := [name for name in wanted if not hasattr(args, name)]:
            self.notes.add("unsupported", flags=["--" + name.replace("_", "-") for name in lacking])
            os._exit(0)
        base = Path(getattr(args, "base_directory", None) or self.root)
        self.output = Path(args.output_directory or base / "output").absolute()
        settings = Path("default", "comfy.settings.json")
        _copy(Path(args.user_directory or base / "user") / settings, self.folder / "user" / settings)
        places = {
            "listen": "127.0.0.1",
            "port": self.request["port"],
            "temp_directory": str(self.folder),
            "user_directory": str(self.folder / "user"),
            "output_directory": str(self.folder / "output"),
        }
        if hasattr(args, "database_url"):
            places["database_url"] = self._database(args.database_url)
        vars(args).update(places)
        # A node pack that restarts ComfyUI passes sys.argv on.
        sys.argv += [f"--{name.replace('_', '-')}={value}" for name, value in places.items()]
        sys.argv += ["--disable-auto-launch"]
        # --windows-standalone-build opens a browser, and in older releases rewrites the updater's scripts.
        usual = ["auto_launch", "windows_standalone_build", "tls_keyfile", "tls_certfile", "verbose"]
        usual += ["quick_test_for_ci", "enable_asset_hashing"]
        if not _downloaded_front_end(self.root, getattr(args, "front_end_version", "")):
            usual.append("front_end_version")
        vars(args).update({name: cli_args.parser.get_default(name) for name in usual if hasattr(args, name)})
        if packs is not None:
            args.disable_all_custom_nodes, args.whitelist_custom_nodes = True, packs

    def _database(self, url: str | None) -> str:
        """A copy, so that a damaged database fails here too. One that is being written is not copied."""
        theirs, ours = (url or "").partition("sqlite:///")[2], self.folder / "user" / "comfyui.db"
        if theirs and not any(Path(theirs + suffix).exists() for suffix in ("-journal", "-wal")):
            _copy(Path(theirs), ours)
        return f"sqlite:///{ours}"

    def folders(self, folder_paths: ModuleType) -> None:
        for kind in _SAVED_MODELS:
            if kind in folder_paths.folder_names_and_paths:
                folder_paths.add_model_folder_path(kind, str(self.output / kind))
        # The Manager's pending installs are in the reader's user folder, which it does not see.
        manager = (
            "__manager" if hasattr(folder_paths, "get_system_user_directory") else "default/ComfyUI-Manager"
        )
        (self.folder / "user" / manager).mkdir(parents=True, exist_ok=True)
        (self.folder / "user" / manager / "config.ini").write_bytes(b"[default]\nnetwork_mode = offline\n")


def watch_packs(notes: Notes, nodes: ModuleType) -> None:
    import inspect

    load = getattr(nodes, "load_custom_node", None)
    if load is None:
        return

    def watching(path: str, values: tuple[Any, ...], named: dict[str, Any]) -> Any:
        parent = named.get("module_parent", values[1] if len(values) > 1 else "custom_nodes")
        own = parent == "custom_nodes" and notes.loading is None
        return notes.pack(path, "import") if own else contextlib.nullcontext({})

    async def load_awaited(module_path: str, *values: Any, **named: Any) -> Any:
        with watching(module_path, values, named) as outcome:
            outcome["loaded"] = bool(result := await load(module_path, *values, **named))
        return result

    def load_directly(module_path: str, *values: Any, **named: Any) -> Any:
        with watching(module_path, values, named) as outcome:
            outcome["loaded"] = bool(result := load(module_path, *values, **named))
        return result

    vars(nodes)["load_custom_node"] = load_awaited if inspect.iscoroutinefunction(load) else load_directly
    notes.add("watching")


def watch_prestartup_scripts(notes: Notes) -> None:
    make_spec = importlib.util.spec_from_file_location

    def spec_from_file_location(name: str, location: Any = None, **named: Any) -> Any:
        spec: Any = make_spec(name, location, **named)
        if spec and notes.loading is None and Path(str(location)).name == "prestartup_script.py":
            execute = spec.loader.exec_module

            def exec_module(module: ModuleType) -> None:
                failure = None
                with notes.pack(str(Path(location).parent), "prestartup") as outcome:
                    try:
                        execute(module)
                    except Exception as error:
                        failure, outcome["error"] = error, f"{type(error).__name__}: {error}"
                if failure:
                    raise failure

            spec.loader.exec_module = exec_module
        return spec

    vars(importlib.util)["spec_from_file_location"] = spec_from_file_location


class Audit:
    """Reacts to Python's audit events."""

    def __init__(self, notes: Notes, port: int) -> None:
        self.notes, self.port = notes, port
        self.modules: set[str] = set()
        self.last_sign = 0.0
        self.pid, self.thread = os.getpid(), threading.get_ident()

    def install(self) -> None:
        handlers: dict[str, Callable[..., None]] = {
            "import": self.imports,
            "os.mkdir": self.makes_folder,
            "socket.bind": self.binds,
            "subprocess.Popen": lambda program, words, *rest: self.runs(words),
            "os.system": self.runs,
            "os.exec": self.restarts,
        }

        def hook(event: str, values: tuple[Any, ...]) -> None:
            if event in handlers:
                handlers[event](*values)

        sys.addaudithook(hook)

    def imports(self, name: str, *rest: object) -> None:
        """A slow disk is no stall: each new module is a sign of progress."""
        if name not in self.modules and threading.get_ident() == self.thread:
            self.modules.add(name)
            if time.monotonic() - self.last_sign > 0.2:
                self.last_sign = time.monotonic()
                self.notes.add("progress")

    def makes_folder(self, path: Any, mode: int, relative_to: int | None) -> None:
        if relative_to in (None, -1) and not os.path.lexists(path):
            self.notes.add("folder", path=str(Path(os.fsdecode(path)).absolute()))

    def binds(self, sock: Any, address: object) -> None:
        """The event comes before the call, which fails if another program has taken the port."""

        def confirm() -> None:
            while sock.fileno() != -1:
                # On Windows, a socket that is not bound yet has no name.
                with contextlib.suppress(OSError):
                    if sock.getsockname()[1] == self.port:
                        self.notes.add("bound")
                        return
                time.sleep(0.01)

        if address == ("127.0.0.1", self.port):
            threading.Thread(target=confirm, daemon=True).start()

    def runs(self, command: Any) -> None:
        """pip's variables turn an install into a dry run. Whatever ignores them is refused."""
        words = [command] if isinstance(command, (str, bytes, os.PathLike)) else command
        line = " ".join(os.fsdecode(word) for word in words)
        if found := _INSTALLER.search(line):
            self.notes.add("installs")
            if found[1] == "uv" or found[2] == "uninstall" or "--isolated" in line:
                raise PermissionError("a trial start of comfy-checks changes no packages")

    def restarts(self, *values: object) -> None:
        if os.getpid() == self.pid:
            raise SystemExit("a trial start of comfy-checks does not restart ComfyUI")


def stand_by(notes: Notes) -> None:
    """Give the stacks when the doctor asks, and end with the doctor. On Windows, its job object does that."""
    parent, question = None if sys.platform == "win32" else os.getppid(), notes.folder / "stacks.wanted"
    with (notes.folder / "stacks.txt").open("wb") as dump:
        while True:
            # This fires only if native code keeps this thread from running.
            faulthandler.dump_traceback_later(2, file=dump)
            time.sleep(0.25)
            if sys.platform != "win32" and os.getppid() != parent:
                shutil.rmtree(notes.folder, ignore_errors=True)
                os.killpg(0, signal.SIGKILL)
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


def main() -> None:
    folder = Path(sys.argv[1])
    request = json.loads((folder / "request.json").read_text("utf-8"))
    notes = Notes(folder)
    isolation = Isolation(request, notes)
    # main.py's folder takes the place of this script's, which an embedded Python leaves off the path.
    # Python resolves links in that entry, and on macOS the temporary folder is behind one.
    here = os.path.realpath(Path(__file__).parent)
    sys.path[:] = [str(isolation.root) if os.path.realpath(entry) == here else entry for entry in sys.path]
    sys.argv = [request["main"], *request["args"]]
    faulthandler.enable(all_threads=False)
    for stream in (sys.stdout, sys.stderr):
        # A console takes any character. A file would get Windows' code page, and an emoji would raise.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    actions = {
        "comfy.cli_args": isolation.options,
        "folder_paths": isolation.folders,
        "nodes": lambda nodes: watch_packs(notes, nodes),
    }
    sys.meta_path.insert(0, AfterImport(actions))
    watch_prestartup_scripts(notes)
    Audit(notes, request["port"]).install()
    threading.Thread(target=stand_by, args=(notes,), daemon=True).start()
    try:
        runpy.run_path(request["main"], run_name="__main__")
    except BaseException as error:
        _end(notes, error)
    _end(notes, SystemExit(0))


if __name__ == "__main__":
    main()
