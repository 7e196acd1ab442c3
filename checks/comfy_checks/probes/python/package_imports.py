"""Import those of ComfyUI's requirements that depend on a conflicting or damaged package."""

from __future__ import annotations

from ...analysis.dependencies import closure, comfyui_conflicts
from ...analysis.requirements import comfyui_requirements, module_of
from ...core.text import last_lines
from ..engine.comfy_jobs import child_for
from ..engine.probe import ProbeContext

_JOB = "import_probe.load"


def probe(ctx: ProbeContext) -> None:
    s, files = ctx.s, ctx.s.package_files
    suspects = {conflict.owner for conflict in comfyui_conflicts(s)}
    suspects |= {*files.missing, *files.foreign} if files else set()
    modules = {}
    for name in (requirement.name for requirement in comfyui_requirements(s) if suspects):
        below = closure(s, [name])
        # ComfyUI's own packages are optional or have their own checks, and torch fails for many other reasons.
        essential = name not in s.optional_packages and not name.startswith("comfy")
        if essential and s.version_of(name) and below & suspects and "torch" not in below:
            modules[name] = module_of(name)
    errors: dict[str, str] | None = {}
    if modules:
        answers = child_for(ctx.target, ctx.runner).ask([(_JOB, [])], {"modules": modules})
        errors = answers.results.get(_JOB)
        s.failures.update(answers.failures)
    if errors is not None:
        s.package_imports = {name: last_lines(error, 2) for name, error in errors.items()}
