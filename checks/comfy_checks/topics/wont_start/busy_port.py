"""ComfyUI cannot listen on its port, most often because an earlier ComfyUI still runs."""

from __future__ import annotations

from ...advice import shell
from ...core.i18n import N_, _
from ...core.skip import NotApplicable, need
from ...evidence import required
from ...evidence.contents import Listener, Port
from ...evidence.snapshot import Snapshot
from ...logs.patterns import comfyui, text
from ...logs.signature import GENERAL, Signature
from ..examples import fault
from ..registry import Result, check


def _port_result(s: Snapshot, port: Port) -> Result:
    """Explain why ComfyUI cannot listen on this port."""
    where = {"port": port.number, "address": port.address}
    impact = _("ComfyUI cannot start.")
    fix = [
        _("Close that program if you do not need it."),
        _("Or add --port {port} to the launch flags.", port=8288 if port.number == 8189 else 8189),
    ]
    if port.listener:
        who = {"program": port.listener.program, "pid": port.listener.pid, "port": port.number}
        if port.listener.this_comfyui:
            summary = _("This ComfyUI is already running on port {port}, as process {pid}.", **who)
            return Result("info", summary, impact=_("Close it before you start it again."))
        return Result("fail", _("{program} (process {pid}) is using port {port}.", **who), [], impact, fix)
    if port.state == "taken":
        summary = _("Port {port} is in use, and the system does not say by which program.", **where)
        harmless = _("If that is this ComfyUI, nothing is wrong. Otherwise ComfyUI cannot start.")
        return Result("warn", summary, impact=harmless, fix=fix)
    fix = [_("--listen needs an address of this computer, and --port a number from 1024 to 65535.")]
    if port.state == "refused" and s.windows:
        fix = [
            _("Windows may have reserved it. Give --port a number outside the ranges that this lists:"),
            shell.command(s, "netsh", "interface", "ipv4", "show", "excludedportrange", "tcp"),
        ]
    summary = _("The system does not allow port {port} on {address}.", **where)
    return Result("fail", summary, [port.error or ""], impact, fix)


@check(
    "port.free",
    N_("ComfyUI's port is free"),
    "port-in-use",
    section="port-in-use",
    needs=("install", "flags", "ports"),
    requires=("flags.accepted",),
    stops_start=True,
    settles=("port-taken", "port-refused"),
    explains=("database-locked", "database-in-use"),
    transient=True,
)
def port_free(s: Snapshot) -> Result:
    """Binds the address and port that the launch flags give, and lets go at once. It connects to nothing."""
    required.not_unread(s)
    if required.install(s).kind == "desktop" and not s.ports:
        raise NotApplicable(_("Desktop chooses its own port."))
    ports = need(s.ports or None, _("The port was not examined."))
    results = [_port_result(s, port) for port in ports if port.state != "free"]
    worst = min(results, key=lambda result: ("fail", "warn", "info").index(result.status), default=None)
    return worst or Result("pass", _("Port {port} is free.", port=ports[0].number))


_CLOSE_OTHER = N_(
    "Close the other ComfyUI. To run two on purpose, give each its own --port and --database-url."
)

SIGNATURES = (
    Signature(
        "port-taken",
        "port-in-use",
        N_("Another program, often an earlier ComfyUI, already listens on this port."),
        N_(
            "Close the other ComfyUI, or end its leftover python process. Or start this one on another "
            "port, for example with --port 8189. A second copy from the same folder also needs its own "
            "--database-url."
        ),
        comfyui("is already in use on address")
        + text(
            "[{Errno|WinError} {code}] error while attempting to bind on address",
            "[{Errno|WinError} 10048]",
            "[Errno {code}] Address already in use",
            "port is already allocated",
            "bind: address already in use",
            code="48|98|10048",
        ),
        (
            "Port 8188 is already in use on address 127.0.0.1.",
            "OSError: [Errno 10048] error while attempting to bind on address ('127.0.0.1', 8188)",
        ),
        samples=(
            "OSError: [WinError 10048] error while attempting to bind on address ('127.0.0.1', 8188)",
            "OSError: [Errno 98] Address already in use",
            "Bind for 0.0.0.0:8188 failed: port is already allocated",
            "listen tcp 0.0.0.0:8188: bind: address already in use",
        ),
    ),
    Signature(
        "port-refused",
        "port-in-use",
        N_("The system does not let ComfyUI listen on this address and port."),
        N_(
            "Windows may have reserved the port, or security software may block it: try another, for "
            "example --port 8288. If you pass an address to --listen, check that it belongs to this "
            "computer."
        ),
        text("error while attempting to bind on address", "could not bind on any address out of"),
        ("OSError: [Errno 10013] error while attempting to bind on address ('127.0.0.1', 8188)",),
        samples=("OSError: could not bind on any address out of [('192.0.2.1', 8188)]",),
        rank=GENERAL,
    ),
    Signature(
        "database-locked",
        "port-in-use",
        N_("Another ComfyUI is already running from this folder."),
        _CLOSE_OTHER,
        comfyui("Another ComfyUI process {is already using this database|may already be using it}"),
        ("Database is locked. Another ComfyUI process is already using this database.",),
        samples=("Another ComfyUI process may already be using it.",),
        weight="warning",
    ),
    Signature(
        "database-in-use",
        "port-in-use",
        N_("Another ComfyUI is already running from this folder."),
        _CLOSE_OTHER,
        text("ASSETS_STARTUP_FAILED: in_use"),
        ("ASSETS_STARTUP_FAILED: in_use",),
        weight="fatal",
    ),
)


@fault("port.free")
def port_taken(s: Snapshot) -> None:
    s.ports = [Port("127.0.0.1", 8188, "taken", listener=Listener(9120, "python.exe"))]
