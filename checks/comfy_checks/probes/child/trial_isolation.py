"""Keep a trial start away from the reader's port, database, and temp, user and output folders."""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from .trial_notes import Notes

_LARGEST_COPY = 64 * 2**20
# Without these, a start would empty the reader's temp folder or use their port.
_ESSENTIAL = ("listen", "port", "temp_directory", "user_directory", "output_directory")
# The save nodes write models to these folders under output, and the loaders list them too.
SAVED_MODELS = ("checkpoints", "clip", "vae", "diffusion_models", "loras")
_IN_MEMORY = ("sqlite://", "sqlite:///:memory:")
# No folder can have this name.
_NO_PACK = "/"


def _copy(source: Path, target: Path) -> None:
    with contextlib.suppress(OSError):
        if source.stat().st_size <= _LARGEST_COPY:
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)


def _downloaded_front_end(root: Path, version: str) -> bool:
    repository, _at, tag = version.partition("@")
    return (
        tag.startswith("v")
        and (root / "web_custom_versions" / repository.replace("/", "_") / tag[1:]).is_dir()
    )


class Isolation:
    """Changes the options once ComfyUI has parsed them, so that its own parser still judges the reader's."""

    def __init__(self, request: dict[str, Any], notes: Notes) -> None:
        self.request, self.notes, self.folder = request, notes, notes.folder
        self.root = Path(request["main"]).absolute().parent
        self.output = self.root / "output"

    def options(self, cli_args: ModuleType) -> None:
        args, packs = cli_args.args, self.request["packs"]
        wanted = [*_ESSENTIAL, *["disable_all_custom_nodes"] * (packs is not None)]
        wanted += ["whitelist_custom_nodes"] * bool(packs)
        if lacking := [name for name in wanted if not hasattr(args, name)]:
            self.notes.add("unsupported", flags=["--" + name.replace("_", "-") for name in lacking])
            os._exit(0)
        base = Path(getattr(args, "base_directory", None) or self.root)
        self.output = Path(args.output_directory or base / "output").absolute()
        user = Path(args.user_directory or base / "user")
        for name in ("default/comfy.settings.json", "users.json"):
            _copy(user / name, self.folder / "user" / name)
        places = {
            "listen": "127.0.0.1",
            "port": self.request["port"],
            "temp_directory": str(self.folder),
            "user_directory": str(self.folder / "user"),
            "output_directory": str(self.folder / "output"),
        }
        if hasattr(args, "database_url") and args.database_url not in _IN_MEMORY:
            places["database_url"] = self._database(args.database_url, user)
        vars(args).update(places)
        # A node pack that restarts ComfyUI passes sys.argv on.
        sys.argv += [f"--{name.replace('_', '-')}={value}" for name, value in places.items()]
        sys.argv += ["--disable-auto-launch"]
        # --windows-standalone-build opens a browser, and in older releases rewrites the updater's scripts.
        usual = ["auto_launch", "windows_standalone_build", "verbose", "dont_print_server"]
        usual += ["quick_test_for_ci", "enable_asset_hashing", "enable_agent"]
        if not _downloaded_front_end(self.root, getattr(args, "front_end_version", "")):
            usual.append("front_end_version")
        vars(args).update({name: cli_args.parser.get_default(name) for name in usual if hasattr(args, name)})
        if getattr(args, "tls_keyfile", None) and args.tls_certfile:
            self.notes.add("tls")
        if packs or (packs is not None and not args.disable_all_custom_nodes):
            # With an empty list, ComfyUI would not even open the folders of its node packs, which can fail.
            args.disable_all_custom_nodes, args.whitelist_custom_nodes = True, packs or [_NO_PACK]
        elif packs is not None:
            args.whitelist_custom_nodes = []

    def _database(self, url: str | None, user: Path) -> str:
        """Copy the reader's database, so that a damaged one fails here too, and give the copy's address."""
        ours = self.folder / "user" / "comfyui.db"
        theirs = Path(url.partition("sqlite:///")[2]) if url else user / ours.name
        earlier = self.root / "user" / ours.name
        if not (url or theirs.exists() or Path(f"{earlier}.bak").exists()):
            # ComfyUI would move the file from its earlier place.
            theirs = earlier
        _copy(theirs, ours)
        for ending in ("-journal", "-wal") if ours.exists() else ():
            _copy(Path(f"{theirs}{ending}"), Path(f"{ours}{ending}"))
        return f"sqlite:///{ours}"

    def folders(self, folder_paths: ModuleType) -> None:
        """Show ComfyUI the models in the reader's output folder, and keep previews and the Manager apart."""
        for kind in SAVED_MODELS:
            if kind in folder_paths.folder_names_and_paths:
                folder_paths.add_model_folder_path(kind, str(self.output / kind))
        if hasattr(folder_paths, "set_previews_directory"):
            folder_paths.set_previews_directory(str(self.folder / "previews"))
        # The Manager's pending installs are in the reader's user folder, which it does not see.
        manager = (
            "__manager" if hasattr(folder_paths, "get_system_user_directory") else "default/ComfyUI-Manager"
        )
        (self.folder / "user" / manager).mkdir(parents=True, exist_ok=True)
        (self.folder / "user" / manager / "config.ini").write_bytes(b"[default]\nnetwork_mode = offline\n")


def stop_scans(seeder: ModuleType) -> None:
    """Keep the assets system from reading through all of the reader's models and input files."""
    with contextlib.suppress(AttributeError):
        seeder.asset_seeder.disable()
