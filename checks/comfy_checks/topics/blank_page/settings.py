"""The file in which the page keeps the reader's settings."""

from __future__ import annotations

from ...core.i18n import N_, _
from ...core.skip import Skip, need
from ...evidence import required
from ...evidence.page import SettingsFile
from ...evidence.snapshot import Snapshot
from ..registry import Result, check


def unreadable_files(s: Snapshot) -> list[SettingsFile]:
    """The settings files that ComfyUI would take for empty. Raises Skip if that is not known."""
    required.install(s)
    files = need(s.settings, _("The settings were not examined."))
    bad = [file for file in files if file.state in ("damaged", "encoding")]
    if not bad and (unknown := next((file for file in files if file.state == "unknown"), None)):
        raise Skip(_("{path} could not be understood.", path=unknown.path))
    return bad


def _described(file: SettingsFile) -> str:
    if file.state == "encoding":
        return _("It is whole, but saved in an encoding that ComfyUI does not read.")
    return _("It is damaged. Settings that can be rescued: {number}", number=file.readable)


@check(
    "settings.readable",
    N_("ComfyUI can read your settings"),
    "settings",
    section="settings",
    needs=("install", "settings"),
    explains=("settings-damaged",),
)
def settings_readable(s: Snapshot) -> Result:
    """Reads comfy.settings.json as ComfyUI does."""
    if not (bad := unreadable_files(s)):
        return Result("pass", _("No settings file is damaged."))
    return Result(
        "warn",
        _("ComfyUI cannot read your settings in {path}.", path=", ".join(file.path for file in bad)),
        map(_described, bad),
        _(
            "The page starts with the default settings, and saves those over this file as soon as it is opened."
        ),
        [_("Close ComfyUI and its page. Keep a copy of the file before you open the page again.")],
        repair="settings",
    )
