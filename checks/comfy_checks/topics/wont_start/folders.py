"""The folders that ComfyUI writes to. A trial start has its own, so it cannot show a fault in these."""

from __future__ import annotations

from ...core.i18n import N_, _
from ...core.skip import need
from ...evidence import required
from ...evidence.snapshot import Snapshot
from ..registry import Result, check


@check(
    "folders.writable",
    N_("ComfyUI can write to its user, temp and output folders"),
    "start-incomplete",
    section="start-incomplete",
    needs=("install", "unwritable"),
    requires=("flags.accepted",),
)
def writable(s: Snapshot) -> Result:
    """Looks for a drive that is gone, a link that leads nowhere, a file in a folder's place, or a lack of rights."""
    required.install(s)
    unwritable = need(s.unwritable, _("ComfyUI's own folders were not examined."))
    if not unwritable:
        required.not_unread(s)
        return Result("pass", _("ComfyUI can write to its user, temp and output folders."))
    flags = [f"--{name}-directory" for name in unwritable]
    return Result(
        "fail",
        _("ComfyUI cannot write to these folders: {names}.", names=", ".join(unwritable)),
        [
            _("{name}: {path} is no folder that you can write to", name=name, path=path)
            for name, path in unwritable.items()
        ],
        _("No picture or video can be saved.")
        if list(unwritable) == ["output"]
        else _("ComfyUI cannot start, or cannot save your settings and previews."),
        [
            _(
                "If that place is on another drive, connect the drive. If a file or a dead link is in the way, rename it."
            ),
            _("Or name a folder that you can write to with {flags}.", flags=", ".join(flags)),
        ],
    )
