"""Whether ComfyUI can read the file in which the page keeps each user's settings."""

from __future__ import annotations

import json
from pathlib import Path

from ...analysis.settings import readable_settings
from ...core.text import decode
from ...evidence.page import SettingsFile
from ..engine.named_paths import data_folder
from ..engine.probe import ProbeContext


def _is_whole(data: bytes, codec: str) -> bool:
    try:
        return isinstance(json.loads(data.decode(codec)), dict)
    except (ValueError, LookupError, RecursionError):
        return False


def _examine(path: Path, codec: str) -> SettingsFile:
    """Judge a settings file. ComfyUI opens it with the system's `codec`, or as UTF-8 if Python is told to."""
    try:
        data = path.read_bytes()
    except OSError:
        return SettingsFile(str(path), "unknown")
    if _is_whole(data, codec):
        return SettingsFile(str(path), "sound")
    if _is_whole(data, "utf-8"):
        return SettingsFile(str(path), "unknown")
    text = decode(data)
    whole = _is_whole(text.encode(errors="replace"), "utf-8")
    return SettingsFile(str(path), "encoding" if whole else "damaged", len(readable_settings(text)))


def probe(ctx: ProbeContext) -> None:
    s = ctx.s
    if not s.install:
        return
    users = "[!_]*" if "--multi-user" in s.recognised else "default"
    files = sorted(data_folder(ctx, "user").glob(f"{users}/comfy.settings.json"))
    codec = f"cp{s.host.code_page}" if s.windows and s.host.code_page else "utf-8"
    s.settings = [_examine(path, codec) for path in files if path.is_file()]
