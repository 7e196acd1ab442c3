"""This machine's Python processes, with their command lines."""

from __future__ import annotations

import contextlib
import ctypes
import itertools
import os
import re
import shutil
import struct
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import windows
from .command_line import windows_argv

# Access rights for OpenProcess on Windows.
_QUERY, _QUERY_LIMITED, _READ_MEMORY = 0x400, 0x1000, 0x10


@dataclass
class Process:
    pid: int
    program: Path
    # Its arguments. None for a process that we may not read, such as one started as administrator.
    words: list[str] | None = None
    folder: Path | None = None
    # False if the system's listing does not show where one argument ends and the next begins.
    exact: bool = True


def from_proc(pid: int) -> Process | None:
    entry = Path("/proc", str(pid))
    try:
        program, *words = os.fsdecode((entry / "cmdline").read_bytes()).removesuffix("\0").split("\0")
    except OSError:
        return None
    process = Process(pid, Path(program), words)
    with contextlib.suppress(OSError):
        process.folder = (entry / "cwd").readlink()
        if "/" in program:
            process.program = Path(os.path.normpath(process.folder / program))
        elif "python" in program and (
            path := re.search(rb"(?:^|\0)PATH=([^\0]*)", (entry / "environ").read_bytes())
        ):
            # /proc/PID/exe would name the base Python and not the venv's.
            process.program = Path(shutil.which(program, path=os.fsdecode(path[1])) or program)
    return process


def _all_from_proc() -> Iterator[Process]:
    for name in filter(str.isdecimal, os.listdir("/proc")):  # noqa: PTH208
        with contextlib.suppress(OSError), open(f"/proc/{name}/cmdline", "rb", buffering=0) as line:  # noqa: PTH123
            if b"python" in line.read(4096).lower() and (process := from_proc(int(name))):
                yield process


def _all_from_ps() -> Iterator[Process]:
    def ask(*command: str) -> str:
        try:
            return os.fsdecode(subprocess.run(command, capture_output=True, timeout=30).stdout)
        except (OSError, subprocess.TimeoutExpired):
            return ""

    listing = ask("ps", "-axww", "-o", "pid=,command=")
    line = r"(?mi)^ *(\d+) (.*?python[\d.]*) ((?:-\w+ )*)(.*?main\.py)(?: (.*))?$"
    for pid, program, options, script, rest in re.findall(line, listing):
        named = re.search(r"(?m)^n(.*)", ask("lsof", "-a", "-p", pid, "-d", "cwd", "-Fn"))
        folder, args = Path(named[1]) if named else None, rest.split()
        # ps drops the quotes, so two values in a row may be one value with a space in it.
        exact = all(one.startswith("--") or two.startswith("--") for one, two in itertools.pairwise(args))
        exact &= not any("=" in one and not two.startswith("--") for one, two in itertools.pairwise(args))
        yield Process(int(pid), Path(folder or "", program), [*options.split(), script, *args], folder, exact)


def from_windows(pid: int) -> Process | None:
    kernel, native = windows.dll("kernel32"), windows.dll("ntdll")
    kernel.OpenProcess.restype = ctypes.c_void_p
    opened = kernel.OpenProcess(_QUERY | _READ_MEMORY, False, pid)
    if not (handle := ctypes.c_void_p(opened or kernel.OpenProcess(_QUERY_LIMITED, False, pid))):
        return None

    def read(address: int, size: int) -> bytes:
        data = ctypes.create_string_buffer(size)
        if not kernel.ReadProcessMemory(handle, ctypes.c_void_p(address), data, ctypes.c_size_t(size), None):
            raise OSError
        return data.raw

    def text(address: int) -> str:
        size, start = struct.unpack("H6xQ", read(address, 16))
        return read(start, size).decode("utf-16-le", "replace")

    image, size = ctypes.create_unicode_buffer(32768), ctypes.c_uint32(32768)
    kernel.QueryFullProcessImageNameW(handle, 0, image, ctypes.byref(size))
    process = Process(pid, Path(image.value))
    basics = (ctypes.c_uint64 * 6)()
    native.NtQueryInformationProcess(handle, 0, basics, ctypes.sizeof(basics), None)
    with contextlib.suppress(OSError):
        # The 64-bit process environment block points to the working folder and the command line.
        (parameters,) = struct.unpack("Q", read(basics[1] + 0x20, 8))
        process.folder = Path(text(parameters + 0x38))
        process.words = windows_argv(text(parameters + 0x70))[1:]
    kernel.CloseHandle(handle)
    return process


def _all_from_windows() -> Iterator[Process]:
    listing = windows.processes()
    pids = [pid for pid, (_parent, name) in listing.items() if "python" in name.lower()]
    found = {process.pid: process for process in map(from_windows, pids) if process}
    # A venv's python.exe starts the real one with the same arguments, so this program may be two processes.
    # Any other parent stays in the list: it may be ComfyUI.
    # os.getppid() would end the program under Wine, which lacks the function that it calls.
    parent_id, _name = listing.get(os.getpid(), (0, ""))
    own, parent = found.pop(os.getpid(), None), found.get(parent_id)
    if own and parent and parent.words == own.words:
        del found[parent.pid]
    return iter(found.values())


def python_processes() -> list[Process]:
    proc = Path("/proc/self").exists()
    listing = _all_from_windows if os.name == "nt" else _all_from_proc if proc else _all_from_ps
    return [process for process in listing() if "python" in process.program.name.lower()]
