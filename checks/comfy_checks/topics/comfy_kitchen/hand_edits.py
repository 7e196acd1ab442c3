"""Files were edited by hand, as other guides advise, to force a backend on."""

from __future__ import annotations

from ...advice import shell
from ...core.i18n import N_, _
from ...core.skip import NotApplicable, Skip, need
from ...evidence import required
from ...evidence.facts import Gate
from ...evidence.install import KitchenEdit
from ...evidence.snapshot import Snapshot
from ...knowledge.releases import DOCUMENTED, recorded_or_newest
from ...repairs.plan import Examination, Needless, PackageRequest, Plan, Repair, by_hand
from ..examples import SITE, fault
from ..registry import NVIDIA, Result, check
from .package import PACKAGE, PROBLEM, min_cuda, reinstall, require_kitchen_in_use
from .unlock import plan_gate_edit, recognised_gate, unrecognised_gate

_EDITS = {
    "disable-emptied": N_(
        "{path}: disable() does nothing, so ComfyUI cannot turn off a backend that must not run."
    ),
    "disabled-ignored": N_(
        "{path}: the list of disabled backends is ignored, so the log no longer tells the truth."
    ),
    "fp4-limit": N_("{path}: the FP4 limit is lowered, which sends FP4 products to cards that have no FP4."),
    "dll-directory": N_("{path}: a fixed DLL folder is added, and the import fails if that folder goes."),
    "other": N_("{path}: differs from the installed wheel."),
}


def _gate_edit(s: Snapshot) -> str | None:
    """Describe a hand edit to ComfyUI's CUDA version check, if there is one."""
    if s.facts is None or s.install is None:
        return None
    path = s.path(s.install.root, "comfy", "quant_ops.py")
    shipped = recorded_or_newest(s.facts.version).kitchen_gate
    gate = s.facts.kitchen_gate
    if isinstance(gate, Gate) and gate.min_cuda == s.unlocked_to:
        # The repair kitchen-unlock did that, and kitchen.unlock-kept looks after it.
        return None
    if isinstance(gate, Gate) and isinstance(shipped, Gate) and gate.min_cuda < shipped.min_cuda:
        return _(
            "{path}: the minimum CUDA version is lowered from {shipped} to {gate}.",
            path=path,
            shipped=shipped.min_cuda,
            gate=gate.min_cuda,
        )
    if gate == "unknown" and s.facts.version in DOCUMENTED and isinstance(shipped, Gate):
        return _("{path}: the CUDA version check is not the one that this release ships.", path=path)
    return None


@check(
    "kitchen.hand-edits",
    N_("No hand edits are left in comfy-kitchen or in ComfyUI's CUDA version check"),
    PROBLEM,
    section="hand-edits",
    needs=("facts", "python", "kitchen_edits"),
    vendors=NVIDIA,
)
def hand_edits(s: Snapshot) -> Result:
    """Compares comfy-kitchen with the hashes that pip recorded, and ComfyUI's CUDA version check with the released one."""
    require_kitchen_in_use(s)
    required.python(s)
    gate = _gate_edit(s)
    if gate is None and not s.kitchen_edits:
        # A check that was not recognised may have been edited.
        min_cuda(s)
    if gate is None and s.kitchen_edits is None:
        need(s.version_of(PACKAGE), _("comfy-kitchen is not installed."), NotApplicable)
        raise Skip(_("comfy-kitchen has no record of its files."))
    edits = s.kitchen_edits or []
    if gate is None and not edits:
        return Result("pass", _("comfy-kitchen's files are as they were installed."))
    fix: list[str] = []
    if edits:
        fix += reinstall(s)
    if gate and s.install:
        restore = shell.command(s, "git", "-C", s.install.root, "checkout", "--", "comfy/quant_ops.py")
        fix += [
            _("Put the minimum CUDA version back. With git, this discards every edit to that file:"),
            restore,
        ]
    harmful = any(edit.kind in ("disable-emptied", "fp4-limit") for edit in edits)
    return Result(
        "fail" if harmful else "warn",
        _("Files were edited by hand to force a backend on."),
        [*filter(None, [gate]), *(_(_EDITS[edit.kind], path=edit.path) for edit in edits)],
        _("This is unsupported: it can crash or give wrong images, and an update undoes it silently."),
        fix,
        subjects=[PACKAGE],
        repair="kitchen-restore",
    )


def restore(examined: Examination) -> Plan:
    s = examined.s
    gate = recognised_gate(s)
    required.python(s)
    version = required.facts(s).version
    shipped = recorded_or_newest(version).kitchen_gate
    calling = examined.calling_for("kitchen-restore")
    plan = Plan(checks=calling)
    if s.kitchen_edits or "kitchen.imports" in calling:
        wanted = f"{PACKAGE}=={need(s.version_of(PACKAGE), _('comfy-kitchen is not installed.'))}"
        plan.steps = by_hand(shell.pip(s, "install", "--force-reinstall", "--no-deps", wanted))
        plan.request = PackageRequest([wanted], afresh=True)
        plan.faults = lambda after: [edit.path for edit in after.kitchen_edits or []]
    if "kitchen.hand-edits" in calling and gate is None and version in DOCUMENTED:
        if plan.request is None:
            raise unrecognised_gate()
        plan.checks = [id for id in calling if id != "kitchen.hand-edits"]
        plan.afterwards = [str(unrecognised_gate())]
    if gate and isinstance(shipped, Gate) and shipped.min_cuda > gate.min_cuda != s.unlocked_to:
        plan_gate_edit(examined, plan, gate, shipped.min_cuda)
    if not plan.steps:
        raise Needless(examined.findings["kitchen.hand-edits"].summary)
    return plan


REPAIRS = (
    Repair("kitchen-restore", N_("Restore comfy-kitchen's files and ComfyUI's CUDA version check"), restore),
)


@fault("kitchen.hand-edits")
def forced_by_hand(s: Snapshot) -> None:
    s.kitchen_edits = [
        KitchenEdit("disable-emptied", SITE + r"\comfy_kitchen\registry.py"),
        KitchenEdit("fp4-limit", SITE + r"\comfy_kitchen\backends\cuda\__init__.py"),
    ]
