"""Files of ComfyUI's own code that are gone or empty. Many are read only when a model loads, so no start shows it."""

from __future__ import annotations

from ...advice import shell
from ...core.i18n import N_, _
from ...core.makers import download
from ...core.skip import need
from ...core.text import first_few
from ...evidence import required
from ...evidence.snapshot import Snapshot
from ..registry import Result, check

# Windows limits the length of a command.
_MOST = 100


@check(
    "update.files",
    N_("None of ComfyUI's own files is gone or empty"),
    "update-failed",
    section="update-failed",
    needs=("install", "checkout"),
    uses=("programs",),
    requires=("update.finished",),
    explains=("core-node-import", "requirements-behind"),
    background=True,
)
def files_whole(s: Snapshot) -> Result:
    """Compares ComfyUI's code with the list of files that git keeps. An antivirus, a full disk or a crash can cost one."""
    install = required.install(s)
    lost = need(s.checkout and s.checkout.lost, _("git has no list of this ComfyUI's files."))
    if not lost:
        return Result("pass", _("All of ComfyUI's own files are there."))
    restore = shell.command(s, "git", "-C", install.root, "checkout", "--", *lost[:_MOST])
    if s.programs is None or s.programs.git:
        fix = [_("This puts them back:"), restore]
    elif install.kind == "portable":
        updater = str(s.path(install.root).parent / "update" / "update_comfyui_stable.bat")
        text = _(
            "Double-click {path}. It sets your edits aside in git's stash, and installs the newest release.",
            path=updater,
        )
        fix = [text]
    else:
        fix = [_("Install git, then put them back:"), download("git"), restore]
    return Result(
        "fail",
        _("Some of ComfyUI's own files are gone or empty."),
        first_few(lost),
        _("The nodes and models that need them fail."),
        fix,
        subjects=lost,
    )
