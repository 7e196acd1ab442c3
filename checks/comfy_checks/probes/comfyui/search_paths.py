"""The folders in which ComfyUI looks for models and custom nodes."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import yaml

from ...core.text import decode
from ...evidence.contents import PathsFault, PathsProblem, SearchPaths
from ..child.trial_isolation import SAVED_MODELS
from ..engine.named_paths import data_folder, expand, from_start
from ..engine.probe import ProbeContext
from .folder_keys import OLD_KEYS, a_pack_reads, meant_by, own_keys

_FLAG = "--extra-model-paths-config"
_NAME = "extra_model_paths.yaml"
# What Notepad, a browser or a slip makes of that name. An ending such as .bak or .off is on purpose.
_NEAR_NAME = re.compile(
    r"(?i)extra[_ -]?models?[_ -]?paths?(?: ?\(\d+\)| - \w+)?(?:\.(?:ya?ml|txt|example))*\.?"
)
# A key with a Chinese colon, or with no plain space after its colon.
_BAD_COLON = re.compile(r"(?m)^[ \t]*\w{2,}(?:：|:[^ \t\n])")


def _search_paths(ctx: ProbeContext) -> SearchPaths:
    assert ctx.s.install is not None
    root, models = Path(ctx.s.install.root), data_folder(ctx, "models")
    nodes = Path(ctx.s.install.base, "custom_nodes")
    paths = SearchPaths([str(models)], [str(nodes)], by_key=own_keys(root, models))
    known = set(paths.by_key)
    usual = filter(os.path.isfile, [root / _NAME])
    for file in dict.fromkeys([*usual, *(from_start(ctx, name) for name in _named_files(ctx))]):
        paths.files.append(str(file))
        _read(file, paths, ctx.target.env, known)
    # The portable build's launchers lie one folder further out, and so may a file that was put beside them.
    for folder in (root, root.parent) if ctx.s.install.kind == "portable" else (root,):
        for file in sorted(folder.glob("[Ee][Xx]*")):
            if (
                _NEAR_NAME.fullmatch(file.name)
                and file.is_file()
                and not any(_same(file, one) for one in paths.files)
            ):
                _note_misnamed(file, root / _NAME, paths, ctx.target.env)
    for key in SAVED_MODELS:
        if os.path.isdir(saved := data_folder(ctx, "output") / key):  # noqa: PTH112
            paths.saved += [] if any(map(saved.is_relative_to, paths.models)) else [str(saved)]
            _add_model_folder(paths, key, str(saved))
    paths.problems = [p for p in paths.problems if p.kind != "key" or not a_pack_reads(p.detail, paths.nodes)]
    paths.by_key = {key: folders for key, folders in paths.by_key.items() if folders and known}
    paths.models, paths.nodes = list(dict.fromkeys(paths.models)), list(dict.fromkeys(paths.nodes))
    return paths


def _same(file: Path, other: str) -> bool:
    return os.path.exists(other) and file.samefile(other)  # noqa: PTH110


def _note_misnamed(file: Path, right: Path, paths: SearchPaths, env: Mapping[str, str]) -> None:
    """Note a file that ComfyUI does not read, unless it is a spare copy or the example as it came."""
    _read(file, unread := SearchPaths(), env, ())
    lost = {
        key: [one for one in folders if os.path.isdir(one) and one not in paths.by_key.get(key, ())]  # noqa: PTH112
        for key, folders in unread.by_key.items()
    }
    if any(lost.values()) or not (paths.files or file.suffix == ".example"):
        paths.problems.append(PathsProblem(str(file), "misnamed", meant=str(right)))
        for key in filter(lost.get, lost):
            paths.ignored.setdefault(key, []).extend(lost[key])


def _named_files(ctx: ProbeContext) -> list[str]:
    """List the files after every use of --extra-model-paths-config. The parsed flags hold only its last use."""
    words = ctx.target.whole_args
    names: list[str] = []
    for index, word in enumerate(words):
        if word == _FLAG:
            names += itertools.takewhile(lambda w: not w.startswith("-"), words[index + 1 :])
        elif word.startswith(_FLAG + "="):
            names.append(word.partition("=")[2])
    return names + ctx.s.recognised.get(_FLAG, [])


def _add_model_folder(paths: SearchPaths, key: str, folder: str) -> None:
    paths.models.append(folder)
    paths.by_key.setdefault(OLD_KEYS.get(key, key), []).append(folder)


def _read(file: Path, paths: SearchPaths, env: Mapping[str, str], known: Collection[str]) -> None:
    """Add the folders of one YAML file to `paths`, and note each thing that ComfyUI would fail on."""

    def note(kind: PathsFault, detail: object = "") -> None:
        paths.problems.append(PathsProblem(str(file), kind, str(detail)))

    try:
        data = file.read_bytes()
    except OSError:
        return note("unreadable")
    text = decode(data)
    if not _is_utf8(data):
        note("encoding")
    # YAML takes such a key for a part of some text, and so fails in another line, or not at all.
    slip = _BAD_COLON.search(text)
    slip_line = slip and text.count("\n", 0, slip.start()) + 1
    try:
        config = yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        return note("syntax", slip_line or (mark.line + 1 if mark else "?"))
    if slip and any(
        isinstance(one, str) for one in (config.values() if isinstance(config, dict) else [config])
    ):
        return note("syntax", slip_line)
    if not isinstance(config, dict):
        return note("empty") if config != [] else None
    if isinstance(first := next(iter(config.values()), None), str) and first:
        # The name that was left as a comment is the last one above the first entry.
        above = re.split(r"(?m)^[ \t]*[^#\s]", text)[0]
        return note("header", ["comfyui", *re.findall(r"(?m)^#+ ?(\w+):\s*$", above)][-1])
    for title, entries in getattr(yaml.compose(text, yaml.SafeLoader), "value", ()):
        if (
            isinstance(entries, yaml.MappingNode)
            and [key.value for key, _ in entries.value].count("base_path") > 1
        ):
            note("merged", title.value)
    for name, section in config.items():
        if not isinstance(section, dict):
            if section:
                note("value", name)
            continue
        section.pop("is_default", None)
        for key in [key for key, value in section.items() if not isinstance(value, str)]:
            note("value", f"{name}: {key}")
            del section[key]
        base = file.parent / expand(section.pop("base_path", ""), env)
        folders = _folders(base, section)
        for key, folder in folders:
            if key != "custom_nodes":
                _add_model_folder(paths, key, folder)
                continue
            paths.nodes.append(folder)
            if not os.path.isdir(folder):  # noqa: PTH112
                note("nodes-folder", folder)
        for key in section:
            if (meant := meant_by(str(key), known)) and section.get(meant) != section[key]:
                paths.problems.append(PathsProblem(str(file), "key", str(key), meant))
                lost = [folder for one, folder in folders if one == key]
                paths.ignored.setdefault(OLD_KEYS.get(meant, meant), []).extend(lost)
        # Most files list folders that nobody made. Only a section that leads nowhere is a mistake.
        if folders and not any(os.path.isdir(folder) for _key, folder in folders):  # noqa: PTH112
            note("folder", folders[0][1])
    return None


def _is_utf8(data: bytes) -> bool:
    try:
        return "\0" not in data.decode("utf-8")
    except UnicodeDecodeError:
        return False


def _folders(base: Path, section: dict[Any, str]) -> list[tuple[str, str]]:
    return [
        (str(key), os.path.normpath(base / line))
        for key, lines in section.items()
        for line in lines.split("\n")
        if line
    ]


def probe(ctx: ProbeContext) -> None:
    if ctx.s.install:
        ctx.s.paths = _search_paths(ctx)
