"""Run each attention backend."""

from __future__ import annotations

from ...analysis import attention
from ...core.i18n import N_, _
from ...core.skip import Skip, need
from ...evidence.live import Operation
from ...evidence.snapshot import Snapshot
from ..live import difference, failed, ran, succeeded, trouble, where
from ..registry import NVIDIA, Result, check


def _line(backend: str, tried: Operation, reference: list[Operation]) -> str:
    start = f"{backend}, {tried.name}: "
    if tried.outcome == "unsupported":
        return start + _("not tried: {reason}", reason=tried.message)
    if tried.wrong:
        return start + difference(tried.deviation)
    usual = next((op.milliseconds for op in reference if op.name == tried.name), None)
    if not (tried.milliseconds and usual):
        return start + _("agrees")
    times = {"time": tried.milliseconds, "ratio": usual / tried.milliseconds}
    return start + _("agrees, in {time:.2f} ms, at {ratio:.1f} times pytorch's speed", **times)


def _remedy(backend: str) -> list[str]:
    if backend == "pytorch":
        return [
            _("Turn off any overclock or undervolt, and restart the computer."),
            _("If it still fails, install torch again."),
        ]
    if flag := attention.FLAGS.get(backend):
        off = _("Remove {flag}, and any node that turns this backend on.", flag=flag)
    else:
        off = _("Add --disable-xformers to the launch flags.")
    return [
        off,
        _(
            "To keep it, install a build of {package} for your card and torch.",
            package=attention.PACKAGES[backend],
        ),
    ]


@check(
    "live.attention-backends",
    N_("Each attention backend gives the right numbers"),
    "black-output",
    section="live-attention",
    needs=("python", "live.attention"),
    uses=("gpu",),
    vendors=NVIDIA,
    requires=("live.cuda-op",),
    explains=("not-a-number",),
)
def attention_backends(s: Snapshot) -> Result:
    """Runs torch's attention, SageAttention, FlashAttention and xformers, and compares each with plain arithmetic."""
    live = ran(s)
    results = live.attention or {}
    seen = [_line(name, op, results.get("pytorch", [])) for name, ops in results.items() for op in ops]
    stopped = {name: lines for job, name in attention.JOBS.items() if (lines := trouble(s, job))}
    seen += [f"{name}: {lines[-1]}" for name, lines in stopped.items()]
    wrong = [name for name, ops in results.items() if any(op.wrong for op in ops)]
    chosen = attention.chosen(s)
    if used := next((name for name in ("pytorch", chosen) if name in wrong or name in stopped), None):
        job = f"live_attention.{used}"
        if used in wrong:
            summary = _("The {name} attention backend gives wrong numbers.", name=used)
            return failed(
                s, job, "fail", summary, seen, _("Pictures come out black or as noise."), _remedy(used)
            )
        summary = _("The {name} attention backend does not run.", name=used)
        # ComfyUI catches an exception of these two, and uses torch's attention for that call.
        if used in attention.FLAGS and s.failures[job].kind == "error":
            return failed(
                s, job, "warn", summary, seen, _("ComfyUI falls back to torch's attention."), _remedy(used)
            )
        return failed(s, job, "fail", summary, seen, _("Workflows stop with an error."), _remedy(used))
    if unused := [*wrong, *stopped]:
        return Result(
            "info",
            _(
                "Attention backends that the launch flags do not use go wrong: {names}.",
                names=", ".join(unused),
            ),
            [*seen, where(live)],
            _("That matters only if a node in your workflow turns one on."),
        )
    need(live.attention, _("This job was not run."))
    if (
        live.on_gpu
        and chosen in attention.FLAGS
        and not any(op.outcome == "match" for op in results.get(chosen, []))
    ):
        raise Skip(_("The {name} attention backend is asked for, and could not be loaded.", name=chosen))
    done = succeeded(
        live,
        results,
        _("The attention backends that load on {name} agree with plain arithmetic.", name=live.name),
        _("Attention is right on the CPU. No GPU was used."),
    )
    return Result(done.status, done.summary, [*seen, *done.evidence])
