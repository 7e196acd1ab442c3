"""The installs that an app starts, as the app's own settings describe them."""

from __future__ import annotations

from pathlib import Path

from . import comfy_cli, desktop, pinokio, stability_matrix
from .settings import ManagedInstall, home, local_data, settings_folders

__all__ = ["ManagedInstall", "home", "local_data", "managed_at", "managed_installs"]


def managed_installs() -> list[ManagedInstall]:
    """List the installs that the apps name in this user's settings."""
    settings = settings_folders()
    return [
        *(install for folder in settings for install in desktop.listed(folder)),
        *(install for folder in (*settings, local_data()) for install in comfy_cli.listed(folder)),
        *(install for folder in settings for install in stability_matrix.listed(folder)),
        *pinokio.listed(),
    ]


def managed_at(folder: Path) -> list[ManagedInstall]:
    """List the installs of an app whose own folder this is. Such a folder may be unknown to the user's settings."""
    return [*stability_matrix.at(folder), *pinokio.at(folder)]
