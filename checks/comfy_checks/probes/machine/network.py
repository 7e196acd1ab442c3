"""Proxies, mirrors, certificates and the Hugging Face token, as ComfyUI's Python would see them.

Nothing is contacted. Whether a proxy on this computer is running comes from the system's table of ports.
"""

from __future__ import annotations

import os
import re
import urllib.request
from collections.abc import Mapping
from typing import Literal

from ...evidence.downloads import Network, Proxy
from ..engine.named_paths import from_start, hub_path
from ..engine.probe import ProbeContext
from ..server.listeners import listening_ports

_Serves = Literal["http", "https", "all"]
_SERVES: tuple[_Serves, ...] = ("http", "https", "all")
_HOST = r"(?P<host>[\w.-]+|\[[\da-f:.]+\])(?::(?P<port>\d{1,5}))?"
_PROXY = re.compile(rf"""(?:(?P<scheme>https?|socks(?:4a?|5h?))://)?(?:[^\s"/]*@)?{_HOST}/?""", re.I)
_MIRROR = re.compile(rf"""https?://(?:[^\s"/]*@)?{_HOST}(?:/[^\s"]*)?""", re.I)
_THIS_COMPUTER = re.compile(r"localhost|127(\.\d+){3}|\[::1\]", re.I)


def _proxy(variable: str | None, serves: _Serves, address: str) -> Proxy:
    if not (found := _PROXY.fullmatch(address)):
        return Proxy(variable, serves, None)
    local = found["port"] and _THIS_COMPUTER.fullmatch(found["host"])
    return Proxy(variable, serves, (found["scheme"] or "http").lower(), int(found["port"]) if local else None)


def _system_proxies() -> Mapping[str, str]:
    """Read the proxies that are set in Windows. Elsewhere urllib lacks this function."""
    return dict(getattr(urllib.request, "getproxies_registry", dict)())


def proxies(env: Mapping[str, str]) -> list[Proxy]:
    """List the proxies that Python would use.

    It prefers a lower-case variable, and asks the system only if no variable ends in _proxy.
    """
    names = {name.lower()[:-6]: name for name in sorted(env) if name.lower().endswith("_proxy")}
    names = {serves: name for serves, name in names.items() if env[name]}
    if not names:
        system = _system_proxies()
        return [_proxy(None, serves, system[serves]) for serves in _SERVES if serves in system]
    if "no" in names and env[names["no"]].strip() == "*":
        return []
    return [_proxy(names[serves], serves, env[names[serves]]) for serves in _SERVES if serves in names]


def probe(ctx: ProbeContext) -> None:
    env = ctx.target.env
    found = Network(proxies(env))
    local = [proxy for proxy in found.proxies if proxy.local_port]
    # WSL can reach a port of Windows that its own table does not list.
    if local and not ctx.s.host.wsl and (ports := listening_ports()) is not None:
        for proxy in local:
            proxy.listening = proxy.local_port in ports
    for name in ("HF_ENDPOINT", "GITHUB_ENDPOINT"):
        if name in env:
            found.mirrors[name] = bool(_MIRROR.fullmatch(env[name]))
    for name in (
        "REQUESTS_CA_BUNDLE" if env.get("REQUESTS_CA_BUNDLE") else "CURL_CA_BUNDLE",
        "SSL_CERT_FILE",
    ):
        if path := env.get(name):
            exists = os.path.exists(from_start(ctx, path))  # noqa: PTH110
            found.certificates[name] = None if exists else path
    token = hub_path(ctx, "token", "HF_TOKEN_PATH")
    found.token_file = str(token)
    found.has_token = bool(env.get("HF_TOKEN") or env.get("HUGGING_FACE_HUB_TOKEN")) or os.path.isfile(token)  # noqa: PTH113
    ctx.s.network = found
