"""See which ptxas Triton chooses, and run each candidate ourselves: Triton hides why one failed."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ...evidence.install import CBuild, Failure, PtxasLookup, Triton
from ..engine.comfy_jobs import child_for
from ..engine.jobs import Child
from ..engine.probe import ProbeContext
from ..machine.cuda_tools import assemble, examine

_LOAD = "triton_probe.load"


def examine_triton(
    child: Child, env: Mapping[str, str], gpu_arch: int | None
) -> tuple[Triton | None, dict[str, Failure]]:
    override = re.fullmatch(r"sm(\d{2,3})", env.get("TRITON_OVERRIDE_ARCH", ""))
    known = int(override[1]) if override else gpu_arch
    arch = known or 80
    jobs = [(_LOAD, []), ("triton_probe.ptxas", [_LOAD]), ("triton_probe.c_build", [_LOAD])]
    answers = child.ask(jobs, {"arch": arch})
    if _LOAD not in answers.results:
        return None, answers.failures

    triton = Triton(answers.results[_LOAD], arch, known is not None)
    triton.c_build = answers.get("triton_probe.c_build", CBuild)
    triton.lookup = lookup = answers.get("triton_probe.ptxas", PtxasLookup)
    if lookup:
        paths = [
            *(env[name] for name in lookup.variables if env.get(name)),
            *lookup.tried,
            lookup.chosen,
            lookup.bundled,
        ]
        triton.candidates = [examine(child.runner, path) for path in dict.fromkeys(paths) if path]
        if lookup.chosen:
            triton.assembled = assemble(child.runner, lookup.chosen, arch)
    return triton, answers.failures


def probe(ctx: ProbeContext) -> None:
    ctx.s.triton, failures = examine_triton(
        child_for(ctx.target, ctx.runner), ctx.target.env, ctx.s.cuda_arch
    )
    ctx.s.failures.update(failures)
