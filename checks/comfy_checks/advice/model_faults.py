"""What to say about a model file that is not whole, and about a mistake in the extra model paths."""

from __future__ import annotations

from ..core.i18n import N_, _
from ..evidence.contents import BadModel, ModelFault, PathsFault, PathsProblem
from ..evidence.snapshot import Snapshot

_MEND_YAML = N_(
    "Correct the file. Indent with spaces, put a plain colon and space after each key, and put no double quotes around a Windows path."
)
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
    "header": (
        N_("In {file}, the entries have no section name above them, such as {detail}:"),
        N_("Remove the # before the section's name, or add that line. It starts at the left edge."),
    ),
    "merged": (
        N_("In {file}, the section {detail} has base_path twice, so the first one is lost."),
        N_("Give each base_path a section name of its own, with no # before it, and restart ComfyUI."),
    ),
    "misnamed": (
        N_("ComfyUI does not read {file}. It reads only {meant}"),
        N_(
            "Rename the file to {meant}, or copy its sections into that file if it exists, and restart ComfyUI. "
            "Windows hides an ending such as .txt until you turn on File name extensions in Explorer's View menu."
        ),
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
# With these ComfyUI starts, and only lacks models.
HIDING = ("folder", "key", "misnamed", "merged")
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
MILD = ("unreadable", "longer", "partial", "loop")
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


def describe_paths(problem: PathsProblem) -> str:
    return _(_PATHS_FAULTS[problem.kind][0], file=problem.file, detail=problem.detail, meant=problem.meant)


def paths_advice(problem: PathsProblem) -> str:
    return _(_PATHS_FAULTS[problem.kind][1], meant=problem.meant)


def describe_file(model: BadModel) -> str:
    if model.kind == "truncated" and model.expected:
        return _(
            "{path} has {size:,} of {expected:,} bytes.",
            path=model.path,
            size=model.size,
            expected=model.expected,
        )
    return _(_MODEL_FAULTS[model.kind], path=model.path)


def file_advice(s: Snapshot, model: BadModel) -> str:
    saved = s.paths.saved if s.paths else []
    if model.kind in _BADLY_WRITTEN and any(map(s.path(model.path).is_relative_to, saved)):
        return _(
            "For a model that ComfyUI saved in the output folder: if it is not still being written, "
            "check the free disk space and run the workflow that made it again."
        )
    return next(_(advice) for kinds, advice in _ADVICE if model.kind in kinds)
