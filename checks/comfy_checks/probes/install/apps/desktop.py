"""ComfyUI Desktop, and the legacy app before it."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

from ....core.json_values import as_dict, as_text, dicts
from .settings import (
    ManagedInstall,
    home,
    local_data,
    path_in,
    read_json,
    settings_folders,
    settings_text,
    variables,
)

# What Desktop passes until the reader edits the flags, by the kind of install.
_DEFAULT_FLAGS = {
    "standalone": "--enable-manager",
    "portable": "--windows-standalone-build --disable-auto-launch",
}
# Records that Desktop starts no ComfyUI for. "desktop" only opens the legacy app.
_NOT_STARTED = ("cloud", "remote", "desktop")


def listed(settings: Path) -> list[ManagedInstall]:
    found = [
        _install(record, folder, source)
        for source in sorted(settings.glob("[Cc]omfy*/installations.json"))
        for record in sorted(dicts(read_json(source)), key=_last_started, reverse=True)
        if (folder := path_in(record, "installPath")) and record.get("sourceId") not in _NOT_STARTED
    ]
    return found + _legacy(settings)


def _last_started(record: dict[str, Any]) -> int:
    return time if isinstance(time := record.get("lastLaunchedAt"), int) else 0


def _install(record: dict[str, Any], folder: Path, source: Path) -> ManagedInstall:
    kind, typed = as_text(record.get("sourceId")), record.get("launchArgs")
    args = _split(typed if isinstance(typed, str) else _DEFAULT_FLAGS.get(kind, ""))
    app = ManagedInstall(
        "desktop", folder, source, env=variables(record.get("envVars")), logs=folder / "logs"
    )
    if record.get("adopted") is True and (base := path_in(record, "adoptedBaseDir")):
        app.folder, app.base, app.python = folder / "ComfyUI", base, path_in(record, "adoptedPythonPath")
        app.folder_args = _supported(_base_args(base, args), folder)
        args = app.folder_args + args
    elif kind == "git":
        app.python = path_in(record, "venvPath")
    app.args, app.started_in = _supported(args, folder), None if kind == "git" else folder
    app.model_paths = source.parent / "instance-model-paths" / f"{Path(str(record.get('id'))).name}.yaml"
    if not settings_text(app.model_paths) and record.get("useSharedModels") is not False:
        app.model_paths = source.parent / "shared_model_paths.yaml"
    for name in ("input", "output"):
        if path := _storage_folder(name, record, folder, source):
            app.last_args += [f"--{name}-directory", str(path)]
    return app


def _storage_folder(name: str, record: dict[str, Any], folder: Path, source: Path) -> Path | None:
    """Find the "input" or "output" folder that Desktop gives an install. By default, all installs share one."""
    # The setting has had three names. The newest one in the record counts.
    switches = (record.get(f"useShared{key}") for key in (name.title(), "InputOutput", "Paths"))
    if next((on for on in switches if isinstance(on, bool)), True):
        # On Linux, the settings and the list of installs are in different folders.
        files = (settings / source.parent.name / "settings.json" for settings in settings_folders())
        places = [path_in(read_json(file), f"{name}Dir") for file in files]
        defaults = (folder.parent.parent, local_data() / "Comfy-Desktop", home())
        places += [default / "ComfyUI-Shared" / name for default in defaults]
    else:
        places = [path_in(record, f"{name}Dir")]
    return next(filter(os.path.isdir, filter(None, places)), None)


def _base_args(base: Path, typed: list[str]) -> list[str]:
    """The flags that keep the reader's files in the legacy app's base folder."""
    args = ["--base-directory", str(base), "--user-directory", str(base / "user")]
    if not any(word.partition("=")[0] == "--database-url" for word in typed):
        args += ["--database-url", f"sqlite:///{base / 'user' / 'comfyui.db'}"]
    return args


def _split(line: str) -> list[str]:
    """Split launch flags as Desktop does: either kind of quote groups, and an empty word is dropped."""
    quoted = r""""([^"]*)"?|'([^']*)'?"""
    words = (re.sub(quoted, r"\1\2", word[0]) for word in re.finditer(rf"""(?:{quoted}|[^\s"'])+""", line))
    return list(filter(None, words))


def _supported(args: list[str], folder: Path) -> list[str]:
    """Drop each flag that this ComfyUI lacks, with one value after it, as Desktop does."""
    parser = settings_text(folder / "ComfyUI/comfy/cli_args.py") or settings_text(
        folder / "comfy/cli_args.py"
    )
    known = set(re.findall(r"""(?m)^[^#\n]*add_argument\(\s*["'](--[\w-]+)["']""", parser))
    kept, dropping = [], False
    for word in args:
        name, equals, _value = word.partition("=")
        unknown = bool(known) and word.startswith("--") and name not in known
        its_value = dropping and not word.startswith("--")
        if not (unknown or its_value):
            kept.append(word)
        dropping = unknown and not equals
    return kept


def _legacy(settings: Path) -> list[ManagedInstall]:
    own = settings / "ComfyUI"
    base = path_in(read_json(own / "config.json"), "basePath")
    if base is None:
        return []
    source = base / "user/default/comfy.settings.json"
    flags = as_dict(as_dict(read_json(source)).get("Comfy.Server.LaunchArgs"))
    args = [word for name, value in flags.items() for word in (f"--{name}", str(value)) if word]
    programs = [
        local_data() / "Programs" / name / "resources" for name in ("ComfyUI", "@comfyorgcomfyui-electron")
    ]
    programs.append(Path("/Applications/ComfyUI.app/Contents/Resources"))
    found = []
    for root in (program / "ComfyUI" for program in programs):
        app = ManagedInstall("desktop", root, source, args, base=base, logs=own / "logs")
        app.model_paths = own / "extra_models_config.yaml"
        # The app brings its own copy of the page.
        page = root / "web_custom_versions/desktop_app"
        page_args = ["--front-end-root", str(page)] if os.path.isdir(page) else []  # noqa: PTH112
        app.folder_args = _supported([*_base_args(base, args), *page_args], root)
        found.append(app)
    return found
