"""Where ComfyUI looks for models, and whether the files there are whole."""

from __future__ import annotations

from ...core.i18n import N_, _
from ...core.skip import Blocked, NotApplicable, Skip, need
from ...core.text import first_few
from ...evidence import required
from ...evidence.contents import BadModel, ModelFault, Models, PathsFault
from ...evidence.snapshot import Snapshot
from ..registry import Result, check

_PROBLEM = "model-file"
_MEND_YAML = N_("Correct the file. Indent with spaces, and put no double quotes around a Windows path.")
# What was seen, and what to do about it.
_PATHS_FAULTS: dict[PathsFault, tuple[str, str]] = {
    "unreadable": (
        N_("{file} is missing or cannot be read."),
        N_("Put the file back, or correct the path after --extra-model-paths-config."),
    ),
    "encoding": (N_("{file} is not saved as UTF-8."), N_("Open the file in Notepad and save it as UTF-8.")),
    "syntax": (N_("{file} is not valid YAML, at line {detail}."), _MEND_YAML),
    "empty": (N_("{file} has no sections."), N_("If you do not need the file, rename it.")),
    "value": (
        N_("In {file}, the entry {detail} is empty or wrongly indented."),
        N_("Give the entry a value or remove it, and indent it under its section."),
    ),
    "nodes-folder": (
        N_("{file} names a custom_nodes folder that does not exist: {detail}"),
        N_("Make that folder, correct its path, or remove the custom_nodes line."),
    ),
    "folder": (
        N_("{file} has a section whose folders do not exist, such as {detail}"),
        N_("Correct base_path, or connect the drive that holds the folder."),
    ),
    "key": (
        N_("In {file}, nothing reads the key {detail}. ComfyUI's is {meant}."),
        N_("Spell the key as ComfyUI does, and restart it."),
    ),
}
_MODEL_FAULTS: dict[ModelFault, str] = {
    "truncated": N_("{path} is cut short."),
    "page": N_("{path} is a web page or a server's error message."),
    "pointer": N_("{path} is a Git LFS pointer."),
    "empty": N_("{path} is empty."),
    "damaged": N_("{path} is damaged, or is not the format that its name says."),
    "link": N_("{path} is a link to something that is gone."),
    "unreadable": N_("{path} cannot be opened."),
    "longer": N_("{path} is longer than its header says."),
    "partial": N_("{path} is an unfinished download."),
    "loop": N_("{path} is a link to a folder above it."),
}
# These need not stop a model from loading.
_MILD = ("unreadable", "longer", "partial", "loop")
# A save node that is cut off leaves these too.
_BADLY_WRITTEN: tuple[ModelFault, ...] = ("truncated", "empty", "damaged", "longer")
_ADVICE: list[tuple[tuple[ModelFault, ...], str]] = [
    (
        (*_BADLY_WRITTEN, "partial"),
        N_("If no download is still running, check the free disk space and download the file again."),
    ),
    (
        ("page", "pointer"),
        N_("Get the file with the download button on the model's page. You may have to sign in first."),
    ),
    (("link", "loop"), N_("Correct the link, or connect the drive that it points to.")),
    (("unreadable",), N_("Close the program that holds the file, or check its permissions.")),
]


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
    need(found.files or None, _("This install has no extra_model_paths.yaml."), NotApplicable)
    if not found.problems:
        return Result("pass", _("The extra model paths can be read and lead to folders."), found.files)
    seen = first_few(
        [_(_PATHS_FAULTS[p.kind][0], file=p.file, detail=p.detail, meant=p.meant) for p in found.problems]
    )
    fix = dict.fromkeys(_(_PATHS_FAULTS[problem.kind][1]) for problem in found.problems)
    if all(problem.kind in ("folder", "key") for problem in found.problems):
        impact = _("The models there are missing from ComfyUI's lists.")
        return Result("warn", _("Some extra model paths lead nowhere."), seen, impact, fix)
    return Result(
        "fail", _("ComfyUI cannot use its extra model paths."), seen, _("ComfyUI cannot start."), fix
    )


def _describe(model: BadModel) -> str:
    if model.kind == "truncated" and model.expected:
        return _(
            "{path} has {size:,} of {expected:,} bytes.",
            path=model.path,
            size=model.size,
            expected=model.expected,
        )
    return _(_MODEL_FAULTS[model.kind], path=model.path)


def _advice(s: Snapshot, model: BadModel) -> str:
    saved = s.paths.saved if s.paths else []
    if model.kind in _BADLY_WRITTEN and any(map(s.path(model.path).is_relative_to, saved)):
        return _(
            "For a model that ComfyUI saved in the output folder: if it is not still being written, "
            "check the free disk space and run the workflow that made it again."
        )
    return next(_(advice) for kinds, advice in _ADVICE if model.kind in kinds)


def require_all_read(s: Snapshot, models: Models) -> None:
    if s.paths and any(problem.kind != "key" for problem in s.paths.problems):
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
    explains=("model-damaged", "model-cut-short"),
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
    bad = sorted(models.bad, key=lambda model: model.kind in _MILD)
    seen = first_few([_describe(model) for model in bad])
    fix = dict.fromkeys(_advice(s, model) for model in bad)
    names = [s.path(model.path).name for model in bad]
    if bad[0].kind in _MILD:
        impact = _("A model may be missing from the lists, be listed many times, or fail to load.")
        return Result(
            "warn", _("Some files in the model folders need a look."), seen, impact, fix, subjects=names
        )
    impact = _("A workflow that loads one of them stops. Other workflows still run.")
    return Result("fail", _("Some model files cannot be loaded."), seen, impact, fix, subjects=names)
