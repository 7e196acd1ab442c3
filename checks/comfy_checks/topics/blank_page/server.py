"""Whether there is a server for the page to talk to."""

from __future__ import annotations

from ...advice import shell
from ...core.i18n import N_, _
from ...core.skip import Blocked, NotApplicable, need
from ...evidence import required
from ...evidence.snapshot import Snapshot
from ..registry import Result, check


@check(
    "server.running",
    N_("This ComfyUI is running"),
    "server-lost",
    section="server-lost",
    needs=("install", "flags", "ports"),
    requires=("port.free",),
    transient=True,
    background=True,
    explains=("page-disconnected",),
)
def server_running(s: Snapshot) -> Result:
    """Looks up who holds ComfyUI's port in the system's own table. It connects to nothing."""
    if required.install(s).kind == "desktop" and not s.ports:
        raise NotApplicable(_("Desktop chooses its own port."))
    ports = need(s.ports or None, _("The port was not examined."))
    number = ports[0].number
    if s.launch.pid or any(port.listener and port.listener.this_comfyui for port in ports):
        if all(port.state == "free" for port in ports):
            return Result(
                "info",
                _("ComfyUI is running, and has not opened port {port}.", port=number),
                impact=_("It is still starting, or it hangs. Its console shows how far it got."),
            )
        return Result("pass", _("ComfyUI is running on port {port}.", port=number))
    if any(port.state != "free" for port in ports):
        raise Blocked(_("The system does not say which program holds port {port}.", port=number), "port.free")
    return Result(
        "info",
        _("Nothing is running on port {port}.", port=number),
        impact=_('A page that is still open shows "Reconnecting" or "Failed to fetch".'),
        fix=[
            _("If you did not close ComfyUI yourself, read its log before you start it again:"),
            shell.doctor(s, "--only=log.cause"),
        ],
    )
