"""What ComfyUI needs before it can serve a page: its Python, its packages and its port."""

from __future__ import annotations

from ...advice import shell
from ...advice.packages import install_beside_torch, install_companions, pins_return, unmet
from ...analysis.compiled import COMPANIONS
from ...analysis.dependencies import holding_back
from ...analysis.requirements import SAME_MODULE, Requirement, comfyui_requirements
from ...core.i18n import N_, _
from ...core.makers import download
from ...core.skip import NotApplicable, need
from ...core.text import first_few
from ...evidence import required
from ...evidence.contents import Port
from ...evidence.snapshot import Snapshot
from ...knowledge.exit_codes import how_it_ended
from ..registry import Result, check
from ..symptoms import more_time

_PROBLEM = "requirements-outdated"
# ComfyUI starts without these, although requirements.txt does not say so.
_EXTRAS = ("comfyui-workflow-templates", "comfyui-embedded-docs")


@check(
    "python.starts",
    N_("ComfyUI's Python starts"),
    _PROBLEM,
    section="python",
    needs=("python",),
    stops_start=True,
)
def python_starts(s: Snapshot) -> Result:
    """A virtual environment holds no Python of its own, and stops working when the one it was made from goes."""
    if s.broken_python is None:
        return Result("pass", _("Python {version} starts.", version=required.python(s).version))
    failure = s.failures.get("python_probe.describe")
    seen = (
        [*failure.lines[-3:], *([] if failure.code is None else [how_it_ended(failure)])] if failure else []
    )
    if s.missing_base_python:
        seen.append(_("It was made from {path}, which is gone.", path=s.missing_base_python))
        fix = _(
            "Install that version of Python in the same place again. The environment's packages are then kept."
        )
    elif failure and failure.kind == "timeout":
        fix = more_time()
    else:
        fix = _(
            "Look in your antivirus history for a removed file. Otherwise install ComfyUI into a new folder, "
            "and move models, custom_nodes, user, input and output there."
        )
    source = [download("python")] if s.missing_base_python and s.windows else []
    other = _("If ComfyUI runs with another Python, name that one with --python.")
    summary = _("{path} does not start.", path=s.broken_python)
    return Result("fail", summary, seen, _("ComfyUI cannot start."), [fix, *source, other])


def _judged_elsewhere(name: str) -> bool:
    return name in ("torch", "comfy-kitchen")


def _optional(s: Snapshot, name: str) -> bool:
    if name == "comfyui-frontend-package":
        desktop = s.install is not None and s.install.kind == "desktop"
        return desktop or "--front-end-root" in s.given or "--front-end-version" in s.given
    return name in s.optional_packages or name in _EXTRAS


def _install(s: Snapshot, wanted: list[Requirement]) -> list[str]:
    companions = [requirement.name for requirement in wanted if requirement.name in COMPANIONS]
    fix = install_companions(s, companions) if companions else []
    if rest := [str(requirement) for requirement in wanted if requirement.name not in COMPANIONS]:
        fix += [_("Close ComfyUI and install them. Naming torch keeps pip from replacing it:")]
        fix += [install_beside_torch(s, *rest)]
    return fix


@check(
    "requirements.installed",
    N_("The packages in ComfyUI's requirements.txt are installed"),
    _PROBLEM,
    section="requirements-outdated",
    also_in={"blank-page": "version"},
    needs=("facts", "python"),
    uses=("nodes",),
    requires=("python.starts",),
    stops_start=True,
    settles=("requirement-missing", "requirements-behind"),
    explains=("core-node-import", "frontend-version", "requirement-changed", "core-import"),
    same=("module",),
)
def requirements_installed(s: Snapshot) -> Result:
    """Compares the install's own requirements.txt with its Python. torch and comfy-kitchen have their own checks."""
    required.facts(s)
    listed = need(comfyui_requirements(s) or None, _("ComfyUI's requirements.txt could not be read."))
    # Without torch, installing the rest would bring pip's default build of it.
    required.torch_build(s)
    missing: list[Requirement] = []
    outdated: list[Requirement] = []
    minor: list[Requirement] = []
    for requirement in listed:
        if _judged_elsewhere(requirement.name):
            continue
        version = s.version_of(requirement.name) or s.version_of(SAME_MODULE.get(requirement.name, ""))
        if version is None:
            (minor if _optional(s, requirement.name) else missing).append(requirement)
        elif requirement.wants_newer(version):
            (minor if _optional(s, requirement.name) else outdated).append(requirement)
    if not (wanted := [*missing, *outdated, *minor]):
        return Result("pass", _("No package from requirements.txt is missing or too old."))
    seen, fix = first_few([unmet(s, requirement) for requirement in wanted]), _install(s, wanted)
    names = [requirement.name for requirement in wanted]
    pins = [held for requirement in outdated for held in holding_back(s, requirement)]
    pinning = list(dict.fromkeys(pack for pack, _pin in pins))
    seen += first_few([_("The node pack {node} asks for {pin}.", node=pack, pin=pin) for pack, pin in pins])
    fix += pins_return(pinning)
    # The repair leaves torch's companions alone.
    repair = "requirements" if set(names) - set(COMPANIONS) else None
    if missing:
        impact = _("ComfyUI cannot start, or starts without some of its nodes.")
        return Result(
            "fail",
            _("Packages that ComfyUI needs are not installed."),
            seen,
            impact,
            fix,
            subjects=names,
            repair=repair,
        )
    if outdated:
        summary = _("ComfyUI's code is newer than its packages.")
        if pins:
            summary = _(
                "The node pack {node} asks for {pin}, which is too old for ComfyUI.",
                node=pins[0][0],
                pin=pins[0][1],
            )
        return Result(
            "warn",
            summary,
            seen,
            _("ComfyUI may not start."),
            fix,
            subjects=[*names, *pinning],
            repair=repair,
        )
    summary = _("Some non-essential packages are missing or old.")
    return Result(
        "info",
        summary,
        seen,
        _("ComfyUI starts, but a few nodes or templates may be absent."),
        fix,
        subjects=names,
    )


def _blocked(s: Snapshot, port: Port) -> Result:
    where = {"port": port.number, "address": port.address}
    impact = _("ComfyUI cannot start.")
    other = _("Or add --port {port} to the launch flags.", port=8288 if port.number == 8189 else 8189)
    if port.listener and port.listener.this_comfyui:
        summary = _(
            "This ComfyUI is already running on port {port}, as process {pid}.",
            pid=port.listener.pid,
            **where,
        )
        return Result("info", summary, impact=_("Close it before you start it again."))
    if port.listener:
        summary = _(
            "{program} (process {pid}) is using port {port}.",
            program=port.listener.program,
            pid=port.listener.pid,
            **where,
        )
        return Result(
            "fail", summary, impact=impact, fix=[_("Close that program if you do not need it."), other]
        )
    if port.state == "taken":
        summary = _("Port {port} is in use, and the system does not say by which program.", **where)
        harmless = _("If that is this ComfyUI, nothing is wrong. Otherwise ComfyUI cannot start.")
        return Result(
            "warn", summary, impact=harmless, fix=[_("Close that program if you do not need it."), other]
        )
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
    results = [_blocked(s, port) for port in ports if port.state != "free"]
    worst = min(results, key=lambda result: ("fail", "warn", "info").index(result.status), default=None)
    return worst or Result("pass", _("Port {port} is free.", port=ports[0].number))
