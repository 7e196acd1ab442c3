"""The settings of the Manager that ComfyUI would load."""

from __future__ import annotations

import configparser
import os
import shutil
from pathlib import Path

from ...analysis import manager
from ...core.text import read_text
from ...evidence.page import Manager
from ..engine.named_paths import data_folder
from ..engine.probe import ProbeContext
from .nodes import folders_of


def _read(found: Manager) -> Manager:
    if not os.path.lexists(found.config):
        return found
    parser = configparser.ConfigParser(strict=False, interpolation=None)
    try:
        parser.read_string(read_text(Path(found.config)) or "")
        settings = parser["default"]
    except (configparser.Error, KeyError):
        found.level = None
        return found
    found.level = settings.get("security_level", "normal").lower()[:40]
    found.personal_cloud = settings.get("network_mode", "").lower() == "personal_cloud"
    found.allows_flagged = settings.get("allow_flagged_nodepack_install", "").lower() == "true"
    found.own_git = bool((git := settings.get("git_exe")) and shutil.which(git))
    return found


def probe(ctx: ProbeContext) -> None:
    s = ctx.s
    if not (s.install and s.nodes is not None):
        return
    user = data_folder(ctx, "user")
    protected = user / "__manager/config.ini"
    if manager.built_in(s):
        s.manager = _read(Manager("built-in", str(protected)))
        return
    pack = next(iter(folders_of(s, manager.node_packs(s))), None)
    if pack is None:
        s.manager = Manager("none")
        return
    # A pack with this file moves its settings to the folder that ComfyUI keeps from the web page.
    moves = (pack / "glob/manager_migration.py").is_file()
    source = read_text(Path(s.install.root, "folder_paths.py"))
    protects = source is None or "def get_system_user_directory" in source
    config = protected if moves and protects else user / "default/ComfyUI-Manager/config.ini"
    if not moves and not config.exists() and (pack / "config.ini").exists():
        config = pack / "config.ini"
    s.manager = _read(Manager("node-pack", str(config), locked=moves and not protects))
