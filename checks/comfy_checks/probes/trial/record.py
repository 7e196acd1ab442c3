"""Read what the trial's process notes and prints."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

from ...core.text import decode, last_lines
from ...evidence.trial import PackLoad
from ..child.trial_guard import packages_in
from ..engine.jobs import EventFile
from .caught import caught_errors
from .guard import ATTEMPTS, held_back

# A file, a line and a function.
Frame = Sequence[Any]
_DUMPED_FRAME = re.compile(r'^ +File "(.+)", line (\d+) in (.+)$', re.M)
# How faulthandler writes a character that is not ASCII.
_ESCAPED = re.compile(r"\\(?:x[89a-f][0-9a-f]|u[0-9a-f]{4}|U000[0-9a-f]{5})")
_MACHINERY = re.compile(
    r"^<frozen |[\\/]comfy_checks_child[\\/]|(^|[\\/])(runpy|threading)\.pyc?$|(^|[\\/])asyncio[\\/]"
)


def dumped_frames(dump: str) -> list[Frame]:
    """Read from faulthandler's text the frames of the thread that crashed, or else of the main one."""
    threads = re.findall(r"(?m)^(.*)\(most recent call first\):((?:\n +.*)*)", dump)
    crashed = [thread for thread in threads if thread[0].startswith("Current")]
    _title, text = (crashed or threads or [("", "")])[-1]
    return [
        (_ESCAPED.sub(lambda found: chr(int(found[0][2:], 16)), file), line, function)
        for file, line, function in reversed(_DUMPED_FRAME.findall(text))
    ]


class Record:
    def __init__(self, folder: Path, on_pack: Callable[[str], None], clean: Callable[[str], str]) -> None:
        # `clean` removes secrets from a text.
        self.folder, self.on_pack, self.clean = folder, on_pack, clean
        # The file that gets all that the process prints.
        self.output = folder / "printed.txt"
        self.packs: dict[str, PackLoad] = {}
        self.loading: PackLoad | None = None
        # Whether ComfyUI's loader of node packs was found, and whether the process holds its port.
        self.watching = self.bound = self.tls = False
        # The node pack that added each node.
        self.owners: dict[str, PackLoad] = {}
        # What importing torch printed.
        self.torch_noise: list[str] = []
        # The flags that a trial needs and this ComfyUI does not have.
        self.lacking: list[str] = []
        self.stopped: Literal["exit", "error"] | None = None
        self.error = ""
        # The stack of each thread, the main thread's first.
        self.stacks: list[list[Frame]] = []
        self._paths: dict[str, str] = {}
        # Where the output of each pack that tried to change packages begins and ends.
        self._spans: list[tuple[str, int, int]] = []
        self._made: list[str] = []
        self._events = EventFile(folder / "events.jsonl")
        self._began_at = self._installs_at = 0
        self._package_folders: list[str] = []
        self._packages: set[str] = set()

    def update(self) -> bool:
        """Read the new events, and say whether the start has advanced."""
        events = self._events.new_events()
        for event in events:
            self._take(event)
        return any(event["event"] in ("progress", "begin", "end", "bound") for event in events)

    def _take(self, event: dict[str, Any]) -> None:
        match event["event"]:
            case "begin":
                self.loading = self.packs.setdefault(event["path"], PackLoad(event["pack"]))
                self._began_at, self._installs_at = event["at"], event["installs_at"]
                for path in (event["path"], os.path.realpath(event["path"])):
                    self._paths[os.path.normcase(path)] = event["pack"]
                self.on_pack(event["pack"])
            case "end" if self.loading:
                self._loaded(self.loading, event)
                self.loading = None
            case "imported" if event["module"] == "torch":
                self.torch_noise = last_lines(self.printed(event["began"], event["at"]), 6)
            case "packages":
                self._package_folders, self._packages = event["folders"], set(event["installed"])
            case "tls":
                self.tls = True
            case "stopped":
                self.stopped, self.stacks = event["kind"], [event["frames"]]
                self.error = self.clean(event["error"])
            case "stacks":
                self.stacks = [event["main"], *event["others"]]
            case "folder":
                self._made.append(event["path"])
            case "unsupported":
                self.lacking = event["flags"]
            case "watching":
                self.watching = True
            case "bound":
                self.bound = True

    def _loaded(self, pack: PackLoad, event: dict[str, Any]) -> None:
        pack.seconds = round(pack.seconds + event["seconds"], 2)
        pack.installs |= self.tried_to_install(event["at"], event["installs_at"])
        self._spans += [(pack.name, self._began_at, event["at"])] * pack.installs
        if event["stage"] == "prestartup":
            pack.prestartup_error = next(iter(last_lines(self.clean(event.get("error", "")))), None)
            return
        printed = self.printed(self._began_at, event["at"])
        if event["loaded"]:
            pack.state, pack.caught, pack.left_out = "loaded", caught_errors(printed), event["left_out"]
            self.owners.update(dict.fromkeys(event["nodes"], pack))
        else:
            pack.state, pack.lines = "failed", last_lines(printed, 4)

    def tried_to_install(self, printed_to: int | None = None, logged_to: int | None = None) -> bool:
        """Whether the trial kept the latest pack from changing packages, up to these places in the two files."""
        logged = (self.folder / ATTEMPTS).read_bytes()[self._installs_at : logged_to]
        return held_back(decode(logged)) or held_back(self.printed(self._began_at, printed_to))

    def changed_packages(self) -> tuple[list[str], list[str]]:
        """The packages that have gone since the process began, and those that have come."""
        now = packages_in(self._package_folders)
        return sorted(self._packages - now), sorted(now - self._packages)

    def printed(self, start: int = 0, end: int | None = None) -> str:
        """Read what was printed between two byte positions, or the last 64 KiB of that."""
        end = self.output.stat().st_size if end is None else end
        with self.output.open("rb") as stream:
            stream.seek(first := max(start, end - 65536))
            data = stream.read(max(0, end - first))
        return self.clean(decode(data if first == start else data.partition(b"\n")[2]))

    def printed_without(self, packs: Collection[str]) -> bytes:
        """All that was printed, less what these packs printed as they tried to change packages."""
        data = self.output.read_bytes()
        if self.loading and self.loading.name in packs:
            data = data[: self._began_at]
        for name, start, end in reversed(self._spans):
            data = data[:start] + data[end:] if name in packs else data
        return data

    def last_words(self) -> str:
        """Read what the pack that is loading has printed, or else what ComfyUI has."""
        return self.printed(self._began_at if self.loading else 0)

    def packs_in(self, files: Iterable[str]) -> list[str]:
        """The node packs that these files belong to."""
        places = [str(place) for file in files for place in (Path(file), *Path(file).parents)]
        return list(dict.fromkeys(filter(None, (self._paths.get(os.path.normcase(p)) for p in places))))

    def describe(self, frames: Sequence[Frame]) -> list[str]:
        """Word a stack for the reader: its innermost calls, and always the innermost one in a node pack."""
        told = [frame for frame in frames if not _MACHINERY.search(frame[0])]
        # How ComfyUI came to call a node pack tells the reader nothing.
        told = told[next((n for n, frame in enumerate(told) if self.packs_in([frame[0]])), 0) :]
        in_packs = [frame for frame in told[:-4] if self.packs_in([frame[0]])]
        return [f"{file}:{line} in {function}" for file, line, function in (*in_packs[-1:], *told[-4:])]

    def remove_empty_folders(self) -> None:
        """Remove the folders that ComfyUI and its packs made as they started, if those are still empty."""
        for path in reversed(self._made):
            with contextlib.suppress(OSError):
                Path(path).rmdir()
