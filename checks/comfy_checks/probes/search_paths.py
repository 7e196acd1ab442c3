"""The folders in which ComfyUI looks for models and custom nodes."""

from __future__ import annotations

import itertools
import os
import string
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from ..core.text import decode
from ..evidence.contents import PathsFault, PathsProblem, SearchPaths
from ..evidence.snapshot import Snapshot
from ..knowledge.variables import expand_percent
from .folder_keys import OLD_KEYS, a_pack_reads, meant_by, own_keys
from .install import Target
from .probe import Visit

_FLAG = "--extra-model-paths-config"


def _search_paths(s: Snapshot, target: Target) -> SearchPaths:
    assert s.install is not None
    root, base = Path(s.install.root), Path(s.install.base)
    started_in = target.folder or root
    models = (
        started_in / s.given["--models-directory"][0] if "--models-directory" in s.given else base / "models"
    )
    paths = SearchPaths([str(models)], [str(base / "custom_nodes")], by_key=own_keys(root, models))
    known = set(paths.by_key)
    usual = [root / "extra_model_paths.yaml", *_desktop_files(target)]
    named = [started_in / name for name in _named_files(s)]
    for file in dict.fromkeys([*filter(os.path.isfile, usual), *named]):
        paths.files.append(str(file))
        _read(file, paths, target.env, known)
    paths.problems = [p for p in paths.problems if p.kind != "key" or not a_pack_reads(p.detail, paths.nodes)]
    paths.by_key = {key: folders for key, folders in paths.by_key.items() if folders and known}
    paths.models, paths.nodes = list(dict.fromkeys(paths.models)), list(dict.fromkeys(paths.nodes))
    return paths


def _named_files(s: Snapshot) -> list[str]:
    """The flag may be repeated, and the parsed flags hold only its last use."""
    names: list[str] = []
    for index, word in enumerate(s.launch.args if _FLAG in s.given else ()):
        if word == _FLAG:
            names += itertools.takewhile(lambda w: not w.startswith("-"), s.launch.args[index + 1 :])
        elif word.startswith(_FLAG + "="):
            names.append(word.partition("=")[2])
    return names + s.given.get(_FLAG, [])


def _desktop_files(target: Target) -> list[Path]:
    """Desktop keeps the file with its own settings, and names it at each start."""
    file = target.app.model_paths if target.app else None
    return [file] if file and not target.launcher and target.launch.pid is None else []


def _read(file: Path, paths: SearchPaths, env: Mapping[str, str], known: Collection[str]) -> None:
    """Take what can be understood, and note each thing that ComfyUI's own reader would raise on."""
    import yaml

    def note(kind: PathsFault, detail: object = "") -> None:
        paths.problems.append(PathsProblem(str(file), kind, str(detail)))

    try:
        data = file.read_bytes()
    except OSError:
        return note("unreadable")
    text = decode(data)
    if not _is_utf8(data):
        note("encoding")
    try:
        config = yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        return note("syntax", mark.line + 1 if mark else "?")
    if not isinstance(config, dict):
        return note("empty") if config != [] else None
    for name, section in config.items():
        if not isinstance(section, dict):
            if section:
                note("value", name)
            continue
        section.pop("is_default", None)
        for key in [key for key, value in section.items() if not isinstance(value, str)]:
            note("value", f"{name}: {key}")
            del section[key]
        base = file.parent / _expand(section.pop("base_path", ""), env)
        folders = _folders(base, section)
        for key, folder in folders:
            (paths.nodes if key == "custom_nodes" else paths.models).append(folder)
            if key == "custom_nodes" and not os.path.isdir(folder):  # noqa: PTH112
                note("nodes-folder", folder)
            elif key != "custom_nodes":
                paths.by_key.setdefault(OLD_KEYS.get(key, str(key)), []).append(folder)
        for key in section:
            if (meant := meant_by(str(key), known)) and section.get(meant) != section[key]:
                paths.problems.append(PathsProblem(str(file), "key", str(key), meant))
        # Most files list folders that nobody made. Only a section that leads nowhere is a mistake.
        if folders and not any(os.path.isdir(folder) for _key, folder in folders):  # noqa: PTH112
            note("folder", folders[0][1])
    return None


def _is_utf8(data: bytes) -> bool:
    try:
        return "\0" not in data.decode("utf-8")
    except UnicodeDecodeError:
        return False


def _expand(path: str, env: Mapping[str, str]) -> str:
    path = string.Template(os.path.expanduser(path)).safe_substitute(env)  # noqa: PTH111
    return expand_percent(path, env) if os.name == "nt" else path


def _folders(base: Path, section: dict[Any, str]) -> list[tuple[Any, str]]:
    return [
        (key, os.path.normpath(base / line))
        for key, lines in section.items()
        for line in lines.split("\n")
        if line
    ]


def probe(v: Visit) -> None:
    if v.s.install:
        v.s.paths = _search_paths(v.s, v.target)
