"""The two Managers: the package that --enable-manager loads, and the node pack."""

from __future__ import annotations

import ipaddress

from ...advice.packages import install_beside_torch
from ...analysis import manager
from ...core.i18n import N_, _
from ...core.skip import NotApplicable, need
from ...core.versions import numbers
from ...evidence import required
from ...evidence.page import Manager
from ...evidence.snapshot import Snapshot
from ..registry import Result, check
from ..symptoms import if_logged

_PROBLEM = "manager-unavailable"
_LEVELS = ("strong", "normal", "normal-", "weak")


def _built_in(s: Snapshot, version: str, packs: list[str]) -> Result:
    if "--disable-manager-ui" in s.given:
        return Result(
            "info",
            _("--disable-manager-ui hides the built-in Manager."),
            impact=_("The page has no Manager."),
            fix=[_("Start once without {flag}.", flag="--disable-manager-ui")],
        )
    if not packs:
        return Result("pass", _("The built-in Manager {version} is turned on.", version=version))
    return Result(
        "info",
        _("The built-in Manager is in use, and turns off {names}.", names=", ".join(packs)),
        impact=_('The log says "Blocked by policy". No security level changes that.'),
        fix=[
            _(
                "For the old menu, add --enable-manager-legacy-ui. For the node pack, remove both of the Manager's flags."
            )
        ],
        subjects=packs,
    )


@check(
    "manager.loads",
    N_("The Manager that you installed is the one that loads"),
    _PROBLEM,
    section=_PROBLEM,
    needs=("install", "flags", "python", "nodes"),
    requires=("flags.accepted",),
    explains=("manager-absent",),
    background=True,
)
def manager_loads(s: Snapshot) -> Result:
    """The built-in Manager needs both its package and its flag, and then turns the node pack off."""
    required.flags(s)
    required.python(s)
    version, packs = s.version_of(manager.PACKAGE), manager.node_packs(s)
    if manager.asked_for(s):
        if version:
            return _built_in(s, version, packs)
        listed = s.path(required.install(s).root, "manager_requirements.txt")
        install = [_("Close ComfyUI and install it:"), install_beside_torch(s, "-r", str(listed))]
        return Result(
            "info" if packs else "warn",
            _("The built-in Manager is turned on, and its package is not installed."),
            impact=_("ComfyUI uses the node pack in its place.")
            if packs
            else _("ComfyUI starts without it."),
            fix=install,
            subjects=[manager.PACKAGE],
        )
    need(s.nodes, _("The node packs were not examined."))
    if len(packs) > 1:
        return Result(
            "warn",
            _("The Manager is installed more than once: {names}.", names=", ".join(packs)),
            impact=_("Each copy loads, and an update reaches only one of them."),
            fix=[_("Keep the folder named comfyui-manager. Move the others out of custom_nodes.")],
            subjects=packs,
        )
    if packs:
        return Result("pass", _("The Manager is the node pack {name}.", name=packs[0]))
    if not version:
        raise NotApplicable(_("No Manager is in use."))
    return Result(
        "info",
        _("The built-in Manager is installed, and not turned on."),
        impact=_("The page has no Manager."),
        fix=[_("Add --enable-manager to the launch flags.")],
    )


def _is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return False


def _is_open(listen: str) -> bool:
    return not all(one == "localhost" or _is_loopback(one) for one in listen.split(","))


def _limited_by_listen(s: Snapshot, found: Manager, listen: str) -> str | None:
    """Say what the built-in Manager refuses because of this --listen, if anything."""
    # To this rule of the Manager, a name such as localhost or a list of addresses is not local.
    remote = not (_is_loopback(listen) or found.personal_cloud)
    if numbers(s.version_of(manager.PACKAGE)) < (4, 3):
        return (
            _("With this --listen, the built-in Manager installs nothing at any level.") if remote else None
        )
    nightly = _(
        "With this --listen, the built-in Manager installs no nightly version and no model, at any level."
    )
    flagged = _("With this --listen, the built-in Manager refuses a version that the registry has flagged.")
    return " ".join([nightly] * remote + [flagged] * (_is_open(listen) and not found.allows_flagged)) or None


@check(
    "manager.security",
    N_("The Manager's security level allows ordinary installs, and no more"),
    _PROBLEM,
    section="security",
    needs=("flags", "manager"),
    requires=("flags.accepted",),
    background=True,
    explains=("manager-refused",),
)
def manager_security(s: Snapshot) -> Result:
    """Reads the config.ini that this Manager uses, and applies its rule about --listen."""
    required.flags(s)
    found = need(s.manager, _("The Manager's settings were not read."))
    if found.kind == "none":
        raise NotApplicable(_("No Manager is in use."))
    refuses = _("The Manager refuses to install or update node packs.")
    if found.locked:
        summary = _(
            "This Manager holds its level at strong, because ComfyUI is too old to protect its settings."
        )
        return Result(
            "warn", summary, impact=refuses, fix=[_("Update ComfyUI. Editing config.ini does not help.")]
        )
    level = need(found.level, _("{path} could not be understood.", path=found.config))
    seen = [f"{found.config}: security_level = {level}"]
    normal = _("Close ComfyUI, and set security_level = normal in that file.")
    refused = if_logged(s, "manager-refused")
    if level not in _LEVELS:
        return Result(
            "warn", _("The Manager has no level named {level}.", level=level), seen, refuses, [normal]
        )
    if level == "strong":
        return Result(refused, _("The Manager's level is strong."), seen, refuses, [normal])
    listen = "".join(s.given.get("--listen", ["127.0.0.1"]))
    if level == "weak" and _is_open(listen):
        return Result(
            "warn",
            _("The Manager's level is weak, and --listen opens ComfyUI to other computers."),
            seen,
            _("ComfyUI has no login. Whoever reaches the port may be able to run programs on this computer."),
            [normal, _("Remove --listen unless you need it.")],
        )
    if found.kind == "built-in" and (limit := _limited_by_listen(s, found, listen)):
        return Result(
            refused,
            limit,
            seen,
            _("That keeps other computers from installing programs on this one."),
            [_("Start once without --listen, install what you need, and then put the flag back.")],
            subjects=["--listen"],
        )
    return Result("pass", _("The Manager's level is {level}.", level=level), seen)
