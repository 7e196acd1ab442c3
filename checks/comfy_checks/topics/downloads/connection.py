"""Settings that stop every download before it leaves the computer."""

from __future__ import annotations

from ...advice import shell
from ...advice.variables import remove_variables
from ...core.i18n import N_, _
from ...core.skip import Skip, need
from ...core.versions import major
from ...evidence import required
from ...evidence.downloads import Network, Proxy
from ...evidence.snapshot import Snapshot
from ..registry import Result, check


def network(s: Snapshot) -> Network:
    return need(s.network, _("The environment was not examined."))


def _name(proxy: Proxy) -> str:
    return proxy.variable or _("The system's proxy setting")


def _lacking(s: Snapshot, proxy: Proxy, proxies: list[Proxy]) -> list[str]:
    """httpx prepares every proxy that is set. requests needs only the one that it uses."""
    if not (proxy.scheme or "").startswith("socks"):
        return []
    required.python(s)
    used = proxy.serves != "all" or not any(other.serves == "https" for other in proxies)
    wanted = {"socksio": major(s.version_of("huggingface-hub")) >= 1, "pysocks": used}
    return [package for package, needed in wanted.items() if needed and not s.version_of(package)]


def _fault(s: Snapshot, proxy: Proxy, proxies: list[Proxy]) -> tuple[str, list[str]] | None:
    values = {"name": _name(proxy), "port": proxy.local_port}
    if proxy.scheme is None:
        form = _("Write it as http://HOST:PORT, with no quotes and no space at its end.")
        return _("{name} is not the address of a proxy.", **values), [form]
    if proxy.listening is False:
        start = _("Start your proxy program, and check that this is its port. If you no longer use one:")
        off = [_("Turn the proxy off in Windows' settings, under Network & internet.")]
        names = [other.variable for other in proxies if other.variable and other.listening is False]
        return (
            _("{name} leads to port {port} of this computer, where nothing is running.", **values),
            [start, *(remove_variables(s, *names) if names else off)],
        )
    if proxy.scheme == "https" and proxy.local_port:
        plain = _("Begin the address with http://, also in HTTPS_PROXY. Secure sites stay encrypted.")
        return _("{name} expects TLS from a proxy on this computer, which few offer.", **values), [plain]
    http = _("Use your proxy's HTTP port, in an address that begins with http://.")
    if proxy.scheme.startswith("socks4") and major(s.version_of("huggingface-hub")) >= 1:
        return _("{name} is a SOCKS4 proxy, which huggingface_hub cannot use.", **values), [http]
    if lacking := _lacking(s, proxy, proxies):
        install = [
            _("Or remove the proxy for a moment, and install SOCKS support:"),
            shell.pip(s, "install", *lacking),
        ]
        return _("{name} is a SOCKS proxy, and ComfyUI's Python lacks support for it.", **values), [
            http,
            *install,
        ]
    return None


@check(
    "downloads.proxy",
    N_("The proxy settings can work"),
    "download-failed",
    section="proxy",
    needs=("network",),
    transient=True,
    background=True,
    explains=("download-unreachable", "download-unfinished"),
    decided_by=("ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY"),
)
def proxy_settings(s: Snapshot) -> Result:
    """Reads the proxy that Python would use, and looks for a local one in the table of ports. It keeps no address."""
    proxies = network(s).proxies
    if faults := {_name(proxy): fault for proxy in proxies if (fault := _fault(s, proxy, proxies))}:
        (summary, fix), *others = faults.values()
        return Result(
            "warn",
            summary,
            [line for line, _fix in others],
            _("Downloads by node packs, the Manager and pip can fail, although a browser works."),
            fix,
            subjects=[proxy.variable for proxy in proxies if proxy.variable in faults and proxy.variable],
        )
    if any(proxy.local_port and proxy.listening is None for proxy in proxies):
        raise Skip(_("The system does not say whether the proxy on this computer is running."))
    if not proxies:
        return Result("pass", _("No proxy variable is in effect."))
    listing = list(dict.fromkeys(map(_name, proxies)))
    return Result("pass", _("The proxy settings are well formed. No connection was tried."), listing)


@check(
    "downloads.certificates",
    N_("The certificate variables name files that exist"),
    "download-failed",
    section="certificates",
    needs=("network",),
    explains=(
        "download-unfinished",
        "download-unreachable",
    ),
    decided_by=("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"),
)
def certificates(s: Snapshot) -> Result:
    """Other programs set these variables for the whole system, and leave them behind when they are removed."""
    named = network(s).certificates
    if not (gone := {name: path for name, path in named.items() if path}):
        return Result("pass", _("No certificate variable names a missing file."), list(named))
    return Result(
        "warn",
        _("A certificate file is missing: {names}.", names=", ".join(gone)),
        [f"{name}={path}" for name, path in gone.items()],
        _("Secure downloads fail before they connect."),
        [_("If your network needs that file, put it back. Otherwise:"), *remove_variables(s, *gone)],
        subjects=list(gone),
    )
