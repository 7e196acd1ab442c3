"""Where ComfyUI looks for models, and whether the files there are whole."""

from __future__ import annotations

from ...advice.model_faults import HIDING, MILD, describe_file, describe_paths, file_advice, paths_advice
from ...core.i18n import N_, _
from ...core.skip import Blocked, NotApplicable, Skip, need
from ...core.text import first_few
from ...evidence import required
from ...evidence.contents import Models
from ...evidence.snapshot import Snapshot
from ..registry import Result, check

_PROBLEM = "model-file"


@check(
    "models.paths",
    N_("The extra model paths can be used"),
    _PROBLEM,
    section="paths",
    needs=("install", "paths"),
    stops_start=True,
    explains=("model-missing", "model-path-empty"),
)
def paths(s: Snapshot) -> Result:
    """Reads extra_model_paths.yaml, the files that launch flags name, and Desktop's, by ComfyUI's rules."""
    required.install(s)
    found = need(s.paths, _("The model folders were not examined."))
    need(
        found.files or found.problems or None, _("This install has no extra_model_paths.yaml."), NotApplicable
    )
    if not found.problems:
        return Result("pass", _("The extra model paths can be read and lead to folders."), found.files)
    seen = first_few([describe_paths(problem) for problem in found.problems])
    fix = dict.fromkeys(map(paths_advice, found.problems))
    if all(problem.kind in HIDING for problem in found.problems):
        impact = _("The models there are missing from ComfyUI's lists.")
        return Result("warn", _("Some extra model paths have no effect."), seen, impact, fix)
    return Result(
        "fail", _("ComfyUI cannot use its extra model paths."), seen, _("ComfyUI cannot start."), fix
    )


def require_all_read(s: Snapshot, models: Models) -> None:
    if s.paths and any(problem.kind not in ("key", "misnamed") for problem in s.paths.problems):
        raise Blocked(_("Some model folders could not be examined; see models.paths."), "models.paths")
    if models.unread:
        raise Skip(
            _(
                "These are only in the cloud, and were not opened: {names}",
                names=", ".join(first_few(models.unread)),
            )
        )


@check(
    "models.intact",
    N_("Model files are whole"),
    _PROBLEM,
    section="model-file",
    needs=("install", "paths", "models"),
    explains=("model-damaged", "model-cut-short", "hostbuffer"),
)
def intact(s: Snapshot) -> Result:
    """Compares each file's header with its size. No weights are read, and nothing is unpickled."""
    required.install(s)
    required.not_quick(s)
    models = need(s.models, _("The model folders were not examined."))
    if not models.bad:
        require_all_read(s, models)
        if not models.examined:
            raise NotApplicable(_("No model file was found."))
        return Result(
            "pass", _("No fault shows in the headers. Files examined: {count}.", count=models.examined)
        )
    bad = sorted(models.bad, key=lambda model: model.kind in MILD)
    seen = first_few([describe_file(model) for model in bad])
    fix = dict.fromkeys(file_advice(s, model) for model in bad)
    names = [s.path(model.path).name for model in bad]
    if bad[0].kind in MILD:
        impact = _("A model may be missing from the lists, be listed many times, or fail to load.")
        return Result(
            "warn", _("Some files in the model folders need a look."), seen, impact, fix, subjects=names
        )
    impact = _("A workflow that loads one of them stops. Other workflows still run.")
    return Result("fail", _("Some model files cannot be loaded."), seen, impact, fix, subjects=names)
