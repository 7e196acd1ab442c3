"""Advice about environment variables."""

from __future__ import annotations

from ..core.i18n import _
from ..evidence.snapshot import Snapshot
from . import shell


def remove_variables(s: Snapshot, *names: str) -> list[str]:
    advice = _(
        "Remove {names} from your launcher, or from the system's environment variables. For this window only:",
        names=", ".join(names),
    )
    return [advice, *(shell.unset_variable(s, name) for name in names)]
