"""A repair or a run of pip was cut off, and left the install half changed."""

from __future__ import annotations

from ...advice import shell
from ...core.i18n import N_, _
from ...core.skip import need
from ...core.text import first_few
from ...evidence import required
from ...evidence.snapshot import Snapshot
from ..examples import fault, there
from ..registry import Result, check

_MOST_COMMANDS = 10


@check(
    "repair.finished",
    N_("No repair was cut off"),
    "requirements-outdated",
    section="unfinished-repair",
    needs=("install", "unfinished_repairs"),
    stops_start=True,
    background=True,
)
def finished(s: Snapshot) -> Result:
    """Reads the journal that the doctor's repairs keep in the install."""
    required.install(s)
    if not (repairs := need(s.unfinished_repairs, _("The journal of repairs was not read."))):
        return Result("pass", _("The journal holds no unfinished repair."))
    return Result(
        "fail",
        _("The repair {repair} was cut off, or is still running.", repair=repairs[-1]),
        impact=_("Files may be missing. Installing anything now would keep undo from putting them back."),
        fix=[_("If it is not running in another window, take it back first:"), shell.again(s, "undo")],
        subjects=repairs,
    )


@check(
    "requirements.leftovers",
    N_("pip has left no half-removed package behind"),
    "requirements-outdated",
    section="leftovers",
    needs=("python", "pip_leftovers"),
)
def leftovers(s: Snapshot) -> Result:
    """Looks in site-packages for folders whose name starts with a tilde, such as ~orch."""
    required.python(s)
    if not (folders := need(s.pip_leftovers, _("The folder site-packages was not listed."))):
        return Result("pass", _("No folder in site-packages starts with a tilde."))
    names = [s.path(folder).name for folder in folders]
    return Result(
        "info",
        _(
            "pip was interrupted, or ran while ComfyUI was open, and left these behind: {names}.",
            names=", ".join(first_few(names)),
        ),
        impact=_(
            'They take up space, and pip warns of an "invalid distribution". That change may not have been finished.'
        ),
        fix=[
            _("Once ComfyUI works, close it and delete them:"),
            *(shell.remove_folder(s, folder) for folder in folders[:_MOST_COMMANDS]),
        ],
        subjects=names,
    )


@fault("repair.finished")
def power_cut(s: Snapshot) -> None:
    s.unfinished_repairs = ["requirements"]
    del there(s.python).packages["alembic"]


@fault("requirements.leftovers", "info")
def upgraded_while_running(s: Snapshot) -> None:
    s.pip_leftovers = [there(s.python).site_packages + r"\~orch"]
