"""Advice about environment variables."""

from __future__ import annotations

from ..core.i18n import _
from ..evidence.snapshot import Snapshot
from . import shell


def _is_desktop(s: Snapshot) -> bool:
    return s.install is not None and s.install.kind == "desktop"


def add_variables(s: Snapshot, values: dict[str, str]) -> list[str]:
    """The steps that give ComfyUI these variables at every start."""
    if _is_desktop(s):
        advice = _(
            "In Desktop, add this under Manage, Startup Args, Environment Variables, or else to the "
            "system's environment variables: {variables}",
            variables=", ".join(f"{name}={value}" for name, value in values.items()),
        )
        return [advice]
    advice = _("Add this to your launcher, above the line that starts ComfyUI:")
    return [advice, *(shell.launcher_line(s, name, value) for name, value in values.items())]


def remove_variables(s: Snapshot, *names: str) -> list[str]:
    if _is_desktop(s):
        advice = _(
            "In Desktop, remove {names} under Manage, Startup Args, Environment Variables, or else from the "
            "system's environment variables. Then quit Desktop and open it again.",
            names=", ".join(names),
        )
        return [advice]
    advice = _(
        "Remove {names} from your launcher, or from the system's environment variables. For this window only:",
        names=", ".join(names),
    )
    return [advice, *(shell.unset_variable(s, name) for name in names)]
