"""Which process listens on a port, from the system's own tables."""

from __future__ import annotations

import contextlib
import ctypes
import os
import socket
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...core.text import read_text
from ...evidence.contents import Listener
from ..install import Target
from ..system import windows
from ..system.process_list import from_windows
from ..system.processes import runs_main, same_file

_LISTENING = "0A"
_OWNER_PID_LISTENER = 3


class HeldPort(NamedTuple):
    packed_address: bytes
    number: int
    pid: int

    @property
    def address(self) -> str:
        family = socket.AF_INET if len(self.packed_address) == 4 else socket.AF_INET6
        return socket.inet_ntop(family, self.packed_address)


def _held() -> Iterator[HeldPort]:
    return _on_windows() if os.name == "nt" else _in_proc()


def find_listener(address: str, port: int, target: Target) -> Listener | None:
    """Find the process that holds a port. None if the system does not tell, as for another user's."""
    ours = socket.inet_pton(socket.AF_INET6 if ":" in address else socket.AF_INET, address)
    pid = next(
        (one.pid for one in _held() if one.number == port and _overlap(ours, one.packed_address)), None
    )
    if pid is None:
        return None
    if os.name != "nt":
        return Listener(
            pid, (read_text(Path("/proc", str(pid), "comm")) or "").strip(), _runs_it(pid, target)
        )
    parent, name = windows.processes().get(pid, (0, "?"))
    # A virtual environment's python.exe only starts the real one.
    programs = [process.program for process in map(from_windows, (pid, parent)) if process]
    return Listener(pid, name, _runs_it(pid, target) or any(same_file(p, target.python) for p in programs))


def own_ports(target: Target) -> list[HeldPort]:
    """The ports on which a process listens that certainly runs this install's main.py."""
    return [held for held in _held() if _runs_it(held.pid, target)]


def _runs_it(pid: int, target: Target) -> bool:
    return bool(target.running and target.running.pid == pid) or runs_main(pid, target.root)


def _overlap(ours: bytes, theirs: bytes) -> bool:
    return ours == theirs or not any(ours) or not any(theirs)


def listening_ports() -> set[int] | None:
    """The ports on which any process listens, whoever owns it. None if the system does not tell."""
    if os.name == "nt":
        return {port for _address, port, _pid in _on_windows()} or None
    if not read_text(Path("/proc/net/tcp")):
        return None
    return {port for _address, port in _sockets().values()}


def _sockets() -> dict[str, tuple[bytes, int]]:
    sockets = {}
    for table in ("tcp", "tcp6"):
        for row in map(str.split, (read_text(Path("/proc/net", table)) or "").splitlines()[1:]):
            host, number = row[1].split(":")
            address = b"".join(struct.pack("=I", int(host[i : i + 8], 16)) for i in range(0, len(host), 8))
            if row[3] == _LISTENING:
                sockets[f"socket:[{row[9]}]"] = (address, int(number, 16))
    return sockets


def _in_proc() -> Iterator[HeldPort]:
    sockets = _sockets()
    for process in Path("/proc").glob("[0-9]*") if sockets else ():
        names = []
        with contextlib.suppress(OSError):
            names = [Path(os.path.realpath(file)).name for file in (process / "fd").iterdir()]
        yield from (HeldPort(*sockets[name], int(process.name)) for name in names if name in sockets)


def _on_windows() -> Iterator[HeldPort]:
    # MIB_TCPROW_OWNER_PID and MIB_TCP6ROW_OWNER_PID, cut down to address, port and process.
    for family, row in ((socket.AF_INET, "<4x4s2s10xI"), (socket.AF_INET6, "<16s4x2s30xI")):
        table, size = ctypes.create_string_buffer(2**20), ctypes.c_uint32(2**20)
        read = windows.dll("iphlpapi").GetExtendedTcpTable
        if read(table, ctypes.byref(size), False, int(family), _OWNER_PID_LISTENER, 0):
            continue
        end = 4 + int.from_bytes(table.raw[:4], "little") * struct.calcsize(row)
        for address, number, pid in struct.iter_unpack(row, table.raw[4:end]):
            if pid:
                yield HeldPort(address, int.from_bytes(number, "big"), pid)
