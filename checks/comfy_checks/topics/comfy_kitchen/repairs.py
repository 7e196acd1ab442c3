"""The comfy-kitchen repairs: lowering ComfyUI's minimum CUDA version, and taking back what other guides edit."""

from __future__ import annotations

import codecs
import functools
import re
from pathlib import Path

from ...advice import shell
from ...analysis import builds
from ...core.i18n import N_, _
from ...core.skip import need
from ...core.text import decode, guess_encoding
from ...core.versions import major
from ...evidence import required
from ...evidence.facts import Gate
from ...evidence.live import left_to_eager
from ...evidence.snapshot import Snapshot
from ...knowledge.exit_codes import how_it_ended
from ...knowledge.releases import DOCUMENTED, recorded_or_newest
from ...probes.comfyui.source import find_gate
from ...probes.engine.runner import Runner
from ...probes.install import Target
from ...probes.python.live import compare_kitchen
from ...repairs.plan import Edit, Examination, Needless, PackageRequest, Plan, Repair, Trial, by_hand
from ...repairs.refusal import Refused
from . import cublas, triton_backend
from .checks import PACKAGE


def _unrecognised() -> Refused:
    return Refused(_("The CUDA version check in comfy/quant_ops.py was not recognised."))


def with_gate(data: bytes, number: int) -> bytes:
    """The same source with another minimum CUDA version, and every other byte as it was."""
    if (gate := find_gate(decode(data))) is None:
        raise _unrecognised()
    # Python reads no wide encoding, and in all others a line break and the version check's line are ASCII.
    lines = data.splitlines(keepends=True)
    line = lines[gate.lineno - 1] if gate.lineno <= len(lines) else b""
    mark = len(codecs.BOM_UTF8) * (gate.lineno == 1 and guess_encoding(data) == "utf-8-sig")
    start = mark + gate.col_offset
    if (digits := re.match(rb"\d+", line[start:])) is None:
        raise _unrecognised()
    lines[gate.lineno - 1] = line[:start] + b"%d" % number + line[start + digits.end() :]
    written = find_gate(decode(b"".join(lines)))
    if written is None or written.value != number:
        raise _unrecognised()
    return b"".join(lines)


def _set_gate(examined: Examination, plan: Plan, gate: Gate, number: int) -> None:
    root = required.install(examined.s).root
    where = examined.s.path(root, "comfy", "quant_ops.py")
    plan.steps.append(
        _(
            "In {path}, the minimum CUDA version changes from {old} to {new}.",
            path=where,
            old=gate.min_cuda,
            new=number,
        )
    )
    if examined.target:
        path = Path(root, "comfy", "quant_ops.py").resolve()
        old = path.read_bytes()
        plan.edits.append(Edit(path, path, old, with_gate(old, number)))


def _gate(s: Snapshot) -> Gate | None:
    facts = required.facts(s)
    if facts.kitchen_gate == "absent":
        raise Needless(_("ComfyUI {version} does not use comfy-kitchen.", version=facts.version))
    return facts.kitchen_gate if isinstance(facts.kitchen_gate, Gate) else None


def _supported_ways(examined: Examination) -> list[str]:
    s = examined.s
    fits = examined.findings["kitchen.cu130-fits"]
    if fits.status == "pass":
        ways = [_("The supported way is cu130 torch:"), examined.command("fix", "torch-build")]
    elif fits.status == "skip":
        ways = [
            _(
                "The supported way is cu130 torch. Whether it runs here is unknown: {reason}",
                reason=fits.summary,
            )
        ]
    else:
        ways = [fits.summary, *fits.by_hand]
    return [*ways, *triton_backend.as_a_way(s)]


def _trial(s: Snapshot, target: Target, runner: Runner) -> None:
    result = compare_kitchen(target, runner)
    if result.verified("cuda"):
        return
    failure = result.failures.get("cuda") or result.failures.get("torch")
    wrong = [operation for operation in result.backends.get("cuda", []) if operation.wrong]
    seen = [f"{operation.name}: {operation.message or operation.deviation}" for operation in wrong]
    if result.device == "cpu":
        reason = _("torch sees no GPU, so the CUDA backend could not be compared with eager.")
    elif result.short_of_vram:
        reason = _("Too little VRAM is free to compare the CUDA backend with eager.")
    elif wrong:
        reason = _("On this GPU the CUDA backend does not give eager's results.")
    elif result.backends.get("cuda") and (left := left_to_eager(result.backends, "cuda")):
        reason = _("Without cuBLASLt, cuda leaves these to eager: {operations}.", operations=", ".join(left))
        seen = cublas.steps(s)
    else:
        reason = _("The CUDA backend does not run on this GPU.")
        seen = list(dict.fromkeys([*failure.lines, how_it_ended(failure)])) if failure else []
    raise Refused(f"{reason} {_('--force makes the edit all the same.')}", seen)


def unlock(examined: Examination) -> Plan:
    s = examined.s
    if (gate := _gate(s)) is None:
        raise _unrecognised()
    cuda = major(required.cuda_version(s))
    if cuda >= gate.min_cuda:
        raise Needless(examined.findings["kitchen.cu130-gate"].summary)
    plan = Plan(
        _supported_ways(examined),
        trial=Trial(_("Comparing comfy-kitchen's backends"), functools.partial(_trial, s)),
        checks=["kitchen.cu130-gate"],
        notes={"gate": cuda},
    )
    plan.steps.append(
        _(
            "Unsupported: --apply lowers ComfyUI's minimum CUDA version, if the CUDA backend first gives eager's results on this GPU."
        )
    )
    if cublas.missing(s) and (s.cuda_arch or builds.CUDA_13_MIN_ARCH) >= builds.CUDA_13_MIN_ARCH:
        plan.steps += cublas.steps(s)
    _set_gate(examined, plan, gate, cuda)
    plan.afterwards = [_("An update of ComfyUI can remove this edit. The doctor will tell you.")]
    return plan


def restore(examined: Examination) -> Plan:
    s = examined.s
    gate = _gate(s)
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
            raise _unrecognised()
        plan.checks = [id for id in calling if id != "kitchen.hand-edits"]
        plan.afterwards = [str(_unrecognised())]
    if gate and isinstance(shipped, Gate) and shipped.min_cuda > gate.min_cuda != s.unlocked_to:
        _set_gate(examined, plan, gate, shipped.min_cuda)
    if not plan.steps:
        raise Needless(examined.findings["kitchen.hand-edits"].summary)
    return plan


REPAIRS = (
    Repair("kitchen-restore", N_("Restore comfy-kitchen's files and ComfyUI's CUDA version check"), restore),
    Repair("kitchen-unlock", N_("Turn on comfy-kitchen's CUDA backend"), unlock),
)
