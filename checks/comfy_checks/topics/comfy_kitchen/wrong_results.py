"""A backend fails or gives wrong results. --live runs each, even one that ComfyUI turns off."""

from __future__ import annotations

import math

from ...advice import shell
from ...analysis import kernels
from ...core.i18n import N_, _
from ...core.makers import download
from ...core.skip import Blocked, need
from ...core.status import Status
from ...core.versions import major
from ...evidence import required
from ...evidence.live import Live, Operation, left_to_eager
from ...evidence.snapshot import Snapshot
from ..examples import fault, ran_live, set_flags, there
from ..live import asked, difference, failed, out_of_memory, ran, trouble, where
from ..registry import NVIDIA, Result, check
from . import triton_backend
from .package import PROBLEM, loaded, reinstall

# In comfy-kitchen's order of preference.
_BACKENDS = ("cuda", "tilelang", "triton", "eager")


def _speedup(live: Live, name: str) -> float | None:
    """How many times faster than eager a backend is: the geometric mean over what both got right."""
    eager, own = (
        {
            op.name: op.milliseconds
            for op in live.backends.get(backend, [])
            if op.milliseconds and not op.wrong
        }
        for backend in ("eager", name)
    )
    ratios = [eager[operation] / own[operation] for operation in eager.keys() & own.keys()]
    return math.prod(ratios) ** (1 / len(ratios)) if ratios else None


def _overview(live: Live, name: str, *, on: bool) -> str:
    tried = [op for op in live.backends[name] if op.outcome != "unsupported"]
    seen = {
        "name": name if on else _("{name} (off in ComfyUI)", name=name),
        "right": sum(not op.wrong for op in tried),
        "tried": len(tried),
    }
    if name != "eager" and (ratio := _speedup(live, name)):
        return _(
            "{name}: {right} of {tried} operations right, at {ratio:.1f} times eager's speed",
            ratio=ratio,
            **seen,
        )
    return _("{name}: {right} of {tried} operations right", **seen)


def _never_reaches(s: Snapshot, live: Live, name: str, operation: Operation, in_use: set[str]) -> bool:
    """Whether this is an error that ComfyUI cannot meet: it makes no such call, or an earlier backend takes it."""
    if operation.outcome != "error":
        return False
    if operation.name in kernels.FP4_ONLY and s.cuda_arch and s.cuda_arch < kernels.FP4_ARCH:
        return True
    earlier = [other for other in _BACKENDS[: _BACKENDS.index(name)] if other in in_use]
    return name != "eager" and any(
        op.name == operation.name and op.outcome == "match"
        for other in earlier
        for op in live.backends.get(other, [])
    )


def _steps_for(s: Snapshot, name: str) -> list[str]:
    if name == "tilelang":
        return [
            _("Close ComfyUI and remove this optional package:"),
            shell.pip(s, "uninstall", "-y", "tilelang"),
        ]
    if name == "triton":
        return [_("Remove {flag} from the launch flags.", flag=kernels.TRITON_FLAG)]
    torch = required.torch_build(s)
    if name == "cuda" and major(torch.cuda) < 13:
        return [
            _("This backend was forced on below cu130. Take that edit back:"),
            shell.doctor(s, "--only=kitchen.hand-edits"),
        ]
    return [
        *([_("Update the NVIDIA driver."), download("nvidia-driver")] if name == "cuda" else []),
        *reinstall(s),
    ]


@check(
    "live.kitchen-backends",
    N_("Each backend gives eager's results"),
    PROBLEM,
    section="live-kitchen-backends",
    needs=("python", "kitchen", "live.backends"),
    uses=("gpu",),
    vendors=NVIDIA,
    requires=("live.cuda-op", "kitchen.imports"),
    explains=("kitchen-kernel",),
)
def kitchen_backends(s: Snapshot) -> Result:
    """Compares and times each backend in a process of our own, which changes nothing in ComfyUI."""
    asked(s)
    kitchen, live = loaded(s), ran(s)
    listing: list[str] = []
    wrong: list[str] = []
    # For each backend, the operations that go wrong and that ComfyUI would give to it.
    reached: dict[str, set[str]] = {}
    in_use = {"eager"} | {n for n, b in kitchen.backends.items() if kitchen.set_by_comfyui and not b.disabled}
    for name in ("eager", *_BACKENDS[:-1]):
        job = f"live_kitchen.{name}"
        if job in s.failures and name not in in_use and out_of_memory(s.failures[job]):
            continue
        faults = [f"{name}: {line}" for line in trouble(s, job)]
        operations = [operation for operation in live.backends.get(name, []) if operation.wrong]
        if live.backends.get(name):
            listing.append(_overview(live, name, on=name in in_use))
        listing += faults
        listing += [f"{name} {op.name}: {op.message or difference(op.deviation)}" for op in operations]
        reached[name] = {op.name for op in operations if not _never_reaches(s, live, name, op, in_use)}
        wrong += [name] if faults or reached[name] else []
    need(listing or None, _("This job was not run."))

    if name := next((name for name in _BACKENDS if name in wrong and name in in_use), ""):
        job = f"live_kitchen.{name}"
        only_errors = job not in s.failures and all(op.outcome != "mismatch" for op in live.backends[name])
        if only_errors and name == "eager":
            # Eager is torch's own code, and torch lacks some formats on some cards.
            summary = _("torch cannot run some quantised operations here.")
            return Result(
                "info", summary, [*listing, where(live)], _("Only models in those formats are affected.")
            )
        foreseen = name == "triton" and kernels.triton_flag_crashes(s) and kernels.crashing_here(s)
        if only_errors and foreseen and reached[name] <= set(foreseen):
            raise Blocked(
                _("The Triton backend cannot compile fp8 for this card; see kitchen.triton-backend."),
                triton_backend.CHECK,
            )
        status: Status = "warn" if only_errors else "fail"
        summary = _("The {name} backend is on, and fails or gives wrong results.", name=name)
        impact = _("Quantised models can stop with an error, or give black or noisy images.")
        return failed(s, job, status, summary, listing, impact, _steps_for(s, name))

    left = left_to_eager(live.backends, "cuda") if live.backends.get("cuda") else []
    if left:
        listing.append(
            _("Without cuBLASLt, cuda leaves these to eager: {operations}.", operations=", ".join(left))
        )
    listing.append(where(live))
    if not live.on_gpu:
        return Result("info", _("Only eager could be tried, on the CPU. Its results are right."), listing)
    if "cuda" in wrong:
        summary = _("The CUDA backend is off, and fails when it is forced on.")
        return Result(
            "info", summary, listing, _("Do not force it on with this torch. See kitchen.cu130-gate.")
        )
    if "cuda" not in in_use and (ratio := _speedup(live, "cuda")):
        summary = _(
            "The CUDA backend is off, but gave the right results at {ratio:.1f} times eager's speed.",
            ratio=ratio,
        )
        impact = _("That is the gain for these operations alone. A whole workflow gains much less.")
        return Result("info", summary, listing, impact)
    if not any(live.backends.get(name) for name in ("cuda", "triton")) and "cuda" in in_use:
        raise Blocked(_("No backend but eager loads; see kitchen.backends."), "kitchen.backends")
    if left and "cuda" in in_use:
        summary = _(
            "The results are right, but the CUDA backend does no matrix products; see kitchen.backends."
        )
        return Result("info", summary, listing)
    return Result(
        "pass", _("Every backend in use gives the right results on {name}.", name=live.name), listing
    )


@fault("live.kitchen-backends", setup=ran_live)
def triton_backend_is_wrong(s: Snapshot) -> None:
    set_flags(s, "--enable-triton-backend")
    there(s.kitchen).backends["triton"].disabled = False
    there(s.live).backends["triton"][0] = Operation("quantize_per_tensor_fp8", "mismatch", 1.0, 0.1)
