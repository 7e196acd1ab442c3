"""Ask a ComfyUI server. There is no proxy and no redirect, and each answer has a size and a time limit."""

from __future__ import annotations

import contextlib
import http.client
import json
import socket
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlsplit

from ...core.errors import InputError
from ...core.i18n import _
from ..install import Target
from .listeners import own_ports

# /object_info of an install with many packs and models is tens of megabytes.
SIZE_LIMIT = 256 * 2**20
TIME_LIMIT = 30.0


class ServerError(Exception):
    """No usable answer came. The message is for the reader; `status` is HTTP's, if there was one."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status

    @classmethod
    def of_status(cls, server: Server, status: int) -> ServerError:
        return cls(_("{url} answered with status {status}.", url=server.url, status=status), status)

    @classmethod
    def not_comfyui(cls, server: Server) -> ServerError:
        return cls(_("{url} did not answer as ComfyUI does.", url=server.url))


@dataclass(frozen=True)
class Server:
    host: str
    port: int
    tls: bool = False
    # The path under which a reverse proxy serves it.
    prefix: str = ""
    # The process of this install that holds the port, if that is how the server was found.
    pid: int | None = None

    @classmethod
    def at(cls, url: str) -> Server:
        """Read an address that the reader gave. Raises InputError for anything but a web address."""
        text = url.strip()
        with contextlib.suppress(ValueError):
            parts = urlsplit(text if "://" in text else f"http://{text}")
            host, tls = (parts.hostname or "").encode("idna").decode(), parts.scheme == "https"
            if parts.scheme in ("http", "https") and host.split() == [host] and parts.username is None:
                port = parts.port or (443 if tls else 80)
                return cls(host, port, tls, quote(parts.path.rstrip("/"), safe="/%"))
        raise InputError(_("That is not a server's address. It looks like this: http://127.0.0.1:8188"))

    @property
    def url(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'https' if self.tls else 'http'}://{host}:{self.port}{self.prefix}"

    def request(
        self,
        path: str,
        timeout: float,
        limit: int = SIZE_LIMIT,
        *,
        posted: bytes | None = None,
        give_up: Callable[[], bool] = bool,
    ) -> tuple[int, bytes]:
        """Send one request, and give the status and the body. Only a trial's own server is ever posted to."""
        answers: list[tuple[int, bytes] | Exception] = []
        sockets: list[socket.socket] = []

        def ask() -> None:
            try:
                with contextlib.closing(_connection(self, timeout + 1)) as connection:
                    method, headers = (
                        ("POST", {"Content-Type": "application/json"}) if posted else ("GET", {})
                    )
                    connection.request(method, self.prefix + path, posted, headers)
                    sockets.append(connection.sock)
                    with connection.getresponse() as response:
                        answers.append((response.status, response.read(limit + 1)))
            except (OSError, ValueError, http.client.HTTPException) as error:
                answers.append(error)

        # A socket's own limit starts again with each byte, and on Windows it holds Ctrl+C back.
        asking, deadline = threading.Thread(target=ask, daemon=True), time.monotonic() + timeout
        asking.start()
        while asking.is_alive() and time.monotonic() < deadline and not give_up():
            asking.join(0.05)
        if not answers:
            for sock in sockets:
                with contextlib.suppress(OSError):
                    sock.shutdown(socket.SHUT_RDWR)
            raise ServerError(_("{url} did not answer in time.", url=self.url))
        if isinstance(answer := answers[0], Exception):
            reason = getattr(answer, "strerror", None) or type(answer).__name__
            raise ServerError(_("{url} could not be asked: {reason}", url=self.url, reason=reason))
        if len(answer[1]) > limit:
            raise ServerError(_("The answer of {url} is too large.", url=self.url), answer[0])
        return answer

    def get(
        self,
        path: str,
        timeout: float = TIME_LIMIT,
        *,
        limit: int = SIZE_LIMIT,
        give_up: Callable[[], bool] = bool,
    ) -> Any:
        """Fetch the JSON at a path such as "/object_info". Raises ServerError."""
        status, body = self.request(path, timeout, limit, give_up=give_up)
        if status != 200:
            raise ServerError.of_status(self, status)
        return as_json(self, body)


def as_json(server: Server, body: bytes) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        raise ServerError.not_comfyui(server) from None


def _connection(server: Server, timeout: float) -> http.client.HTTPConnection:
    if not server.tls:
        return http.client.HTTPConnection(server.host, server.port, timeout=timeout)
    # Some Pythons lack it, and can still use plain HTTP.
    import ssl

    context = ssl.create_default_context()
    if server.pid:
        # The system has said whose port this is, and a certificate for a loopback address is self-signed.
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return http.client.HTTPSConnection(server.host, server.port, timeout=timeout, context=context)


def find_server(target: Target) -> Server | None:
    """Find this install's running server in the system's tables, without connecting to anything."""
    held = own_ports(target)
    args = target.running.args if target.running else target.launch.args
    words = [part for word in args for part in word.split("=", 1)]
    named = words[words.index("--port") + 1] if "--port" in words[:-1] else "8188"
    # A node pack may open further ports in the same process.
    held.sort(key=lambda one: (str(one.number) != named, ":" in one.address, abs(one.number - 8188)))
    if not held:
        return None
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(held[0].address, held[0].address)
    return Server(host, held[0].number, "--tls-keyfile" in words, pid=held[0].pid)
