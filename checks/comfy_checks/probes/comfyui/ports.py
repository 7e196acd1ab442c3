"""Whether ComfyUI could open its port. A socket is bound and closed; nothing listens or connects."""

from __future__ import annotations

import errno
import os
import socket

from ...evidence.contents import Port
from ...evidence.facts import Parser
from ...evidence.snapshot import Snapshot
from ..engine.probe import ProbeContext
from ..install import Target
from ..server.listeners import find_listener

_WSAEACCES = 10013


def _value(s: Snapshot, parser: Parser, name: str) -> str | None:
    """What ComfyUI would use for a flag, whether it is given with a value, given alone, or left out."""
    flag = parser.find(name)
    if flag is None:
        return None
    return str(next(iter(s.given[name]), flag.const) if name in s.given else flag.default)


def _ports(s: Snapshot, target: Target) -> list[Port] | None:
    parser = s.facts.parser if s.facts else None
    if not (isinstance(parser, Parser) and s.flags and s.flags.accepted):
        return None
    listen, number = _value(s, parser, "--listen"), _value(s, parser, "--port")
    # Desktop passes a port of its own choosing.
    if (
        listen is None
        or number is None
        or (s.install and s.install.kind == "desktop" and "--port" not in s.given)
    ):
        return None
    try:
        ports = [port for address in listen.split(",") if (port := _bind(address, int(number)))]
    except ValueError:
        return None
    for port in ports:
        if port.state in ("taken", "refused"):
            port.listener = find_listener(port.address, port.number, target)
    return ports


def _bind(address: str, number: int) -> Port | None:
    """None for a host name, which would need a lookup, and for a kind of address that the system lacks."""
    host = "127.0.0.1" if address == "localhost" else address
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.inet_pton(family, host)
        attempt = socket.socket(family, socket.SOCK_STREAM)
    except OSError:
        return None
    with attempt:
        # The options of asyncio's server: a connection that is still closing does not hold the port.
        if os.name == "posix":
            attempt.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        if family == socket.AF_INET6:
            attempt.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
        try:
            attempt.bind((host, number))
        except OverflowError as error:
            return Port(host, number, "unusable", str(error))
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                return Port(host, number, "taken")
            refused = error.errno in (errno.EACCES, _WSAEACCES)
            return Port(host, number, "refused" if refused else "unusable", str(error))
    return Port(host, number, "free")


def probe(ctx: ProbeContext) -> None:
    ctx.s.ports = _ports(ctx.s, ctx.target)
