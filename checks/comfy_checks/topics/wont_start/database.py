"""The SQLite file that ComfyUI opens at each start."""

from __future__ import annotations

from ...core.i18n import N_, _
from ...core.skip import Skip, need
from ...core.status import Status
from ...evidence import required
from ...evidence.snapshot import Snapshot
from ..registry import Result, check


def _cost(s: Snapshot) -> tuple[Status, str]:
    """A fault stops the start while the assets system is on."""
    disabled = s.flags.assets_disabled if s.flags and s.flags.accepted else None
    if disabled or "--disable-assets" in s.given:
        return "info", _("ComfyUI does not open the database while its assets system is off.")
    if disabled is False:
        return "fail", _("ComfyUI cannot start, unless you add --disable-assets.")
    if "--enable-assets" in s.given:
        return "fail", _("With --enable-assets, ComfyUI cannot start.")
    if s.facts and s.facts.has_flag("--disable-assets"):
        return "warn", _("ComfyUI may not start.")
    return "warn", _("ComfyUI may print a database error at each start, and carry on without it.")


@check(
    "database.opens",
    N_("ComfyUI's database is sound"),
    "database",
    section="database",
    needs=("install", "database"),
    stops_start=True,
    explains=("database-failed", "database-fatal", "database-unusable", "database-unwritable"),
)
def database_opens(s: Snapshot) -> Result:
    """Has SQLite check the file without writing, and compares its revision with this ComfyUI's migrations."""
    required.install(s)
    found = need(s.database, _("The database was not examined."))
    if found.state == "unknown":
        raise Skip(_("The database could not be examined: {reason}", reason=found.detail))
    if found.state == "none":
        return Result("pass", _("There is no database file yet."))
    if found.state == "sound":
        return Result("pass", _("{path} opens.", path=found.path))
    status, impact = _cost(s)
    if found.state == "locked":
        fix = [_("Close the other ComfyUI. To run both, give each its own file with --database-url.")]
        return Result(
            status, _("Another ComfyUI is using the database {path}.", path=found.path), [], impact, fix
        )
    if found.state == "read-only":
        fix = [_("Make {path} writable, or name another file with --database-url.", path=found.detail)]
        if status == "fail":
            # A start may have nothing to write.
            status, impact = "warn", _("ComfyUI may not start.")
        return Result(
            status, _("ComfyUI cannot write to its database {path}.", path=found.path), [], impact, fix
        )
    rename = _(
        "Close ComfyUI and rename the file. ComfyUI makes a new one. Your workflows and settings are not in it."
    )
    if found.state == "damaged":
        summary, fix = _("The database {path} is damaged.", path=found.path), [rename]
    elif found.state == "newer":
        summary = _("The database {path} was written by a newer ComfyUI.", path=found.path)
        fix = [_("Go back to that ComfyUI. To stay with this one:"), rename]
    else:
        summary = _("The folder for the database does not exist.")
        fix = [_("Create {path}.", path=s.path(found.path).parent)]
    seen = [found.detail] if found.detail else []
    return Result(status, summary, seen, impact, fix, repair="database")
