"""Take the names of users and hosts, as well as secrets, out of a bug report."""

from __future__ import annotations

import contextlib
import getpass
import os
import platform
import re
from collections.abc import Callable

from ..core.text import printable
from .redact import map_strings, secret_remover
from .snapshot import Snapshot

# The folders whose children are named after users.
_HOME_PARENT = r"(?:[a-z]:|/mnt/[a-z])[\\/]+(?:Users|Documents and Settings)[\\/]+|/(?:home|Users)/|(?<![\w.])(?:/run)?/media/|\\home\\"
# Where no slash follows, a name may hold spaces as long as each further word starts with a capital.
_HOMES = re.compile(
    rf"""((?i:{_HOME_PARENT}))"""
    r"""([^\\/:"<>|\n]{1,64}(?=[\\/])|(?<=[\\/])[^\\/:"'<>|\n]{1,64}(?=["'])|[^\\/:"'<>|\s,)]+(?: [A-Z][^\\/:"'<>|\s,)]*){0,3})"""
)
_NAMED_HOST = re.compile(
    r"""(?i)(\bhost(?:name)?["']? ?[=:] ?["']?"""
    r"""|\b(?:resolve|connect(?:ion)? to)(?: host| proxy)?:? ["']?(?=[\w.-]+(?:["']|:\d|\.\w| port| timed))"""
    r"""|resolve (?:host|proxy): |<removed>@)(\w[\w.-]*)"""
)
# Anywhere else, a host shows by a domain that only private networks have, or by its port.
_BARE_HOST = re.compile(
    r"""(?i)()(?<![\w./\\-])((?:[\w-]+\.)+(?:lan|local|localdomain|internal|intranet|corp|home)(?:\.[a-z][\w-]*)*(?![\w(.-]|\.\w)"""
    r"""|(?:[\w-]+\.)+(?:com|net|org|io|cn|de|uk|jp)(?=:\d{2,5}\b))"""
)
_NETWORK_SHARE = re.compile(r"""((?<![\w:\\.])\\{2,4})(\w[\w.-]*)(?=\\)""")
_URL_HOST = re.compile(r"(://(?:<removed>@)?)(\[[\da-fA-F:]+\]|\w[\w.-]*)")
# An IPv4 address looks like a version number, so it is matched only where the context shows an address.
_ADDRESS = re.compile(
    r"""((?:address|from|to) \(?['"]?|(?=192\.168\.)|(?=[\d.]{7,15}(?::\d|['"], \d)))(?<![\w.])(\d{1,3}(?:\.\d{1,3}){3})(?!\.?\w)"""
)
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}")
_PUBLIC_HOST = re.compile(
    r"localhost|127\.0\.0\.1|0\.0\.0\.0|\[?::1?\]?"
    r"|(?:[\w-]+\.)*(?:github\.com|pytorch\.org|huggingface\.co|civitai\.com|comfy\.org|nvidia\.com|microsoft\.com|python\.org)"
)
# Account and machine names that identify nobody, and that are ordinary words in a report.
_COMMON_NAMES = {
    *("user", "users", "root", "admin", "public", "default", "you", "comfy", "comfyui", "python", "torch"),
    *("nvidia", "cuda", "windows", "linux", "desktop", "localhost", "home", "models", "gpu", "the", "log"),
    *("fail", "warn", "info", "pass", "skip"),
}


def _own_names() -> tuple[set[str], set[str]]:
    users = {os.environ.get(name, "") for name in ("USER", "USERNAME", "LOGNAME")}
    with contextlib.suppress(OSError, KeyError, ImportError):
        users.add(getpass.getuser())
    hosts = {os.environ.get(name, "") for name in ("COMPUTERNAME", "HOSTNAME", "USERDOMAIN", "USERDNSDOMAIN")}
    return users, hosts | {platform.node(), platform.node().partition(".")[0]}


def anonymiser(s: Snapshot) -> Callable[[str], str]:
    """A function that removes secrets and names.

    The snapshot may be someone else's, so names are also taken from its paths.
    """
    users, hosts = _own_names()

    def collect_names(text: str) -> str:
        users.update(found[2] for found in _HOMES.finditer(text))
        for pattern in (_URL_HOST, _NAMED_HOST):
            hosts.update(m[2] for m in pattern.finditer(text) if not _PUBLIC_HOST.fullmatch(m[2]))
        hosts.update(found[2] for found in _NETWORK_SHARE.finditer(text))
        return text

    map_strings(s, collect_names)
    listened = [host for value in s.given.get("--listen", []) for host in value.split(",")]
    hosts.update(host for host in listened if not _PUBLIC_HOST.fullmatch(host))
    names = {**dict.fromkeys(hosts, "<host>"), **dict.fromkeys(users, "<user>")}
    patterns = [
        (re.compile(rf"(?<![A-Za-z0-9<]){re.escape(name)}(?![A-Za-z0-9>])", re.I), names[name])
        for name in sorted(names, key=len, reverse=True)
        if len(name) >= (3 if name.isascii() else 2)
        and not name.isdecimal()
        and name.lower() not in _COMMON_NAMES
    ]
    without_secrets = secret_remover(s.launch.args)

    def host(found: re.Match[str]) -> str:
        return found[0] if _PUBLIC_HOST.fullmatch(found[2]) else f"{found[1]}<host>"

    def anonymise(text: str) -> str:
        text = _EMAIL.sub("<e-mail>", without_secrets(printable(text)))
        for pattern in (_NETWORK_SHARE, _URL_HOST, _NAMED_HOST, _BARE_HOST, _ADDRESS):
            text = pattern.sub(host, text)
        # Whole names first, since the patterns for paths can end at a space inside one.
        for pattern, mark in patterns:
            text = pattern.sub(mark, text)
        return re.sub(r"(torchinductor_)[^\\/\s]+", r"\1<user>", _HOMES.sub(r"\1<user>", text))

    return anonymise
