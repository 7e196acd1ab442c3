"""A repair or an undo that will not go ahead."""

from __future__ import annotations

from collections.abc import Iterable

from ..core.i18n import _


class Refused(Exception):
    """The message is one sentence or two for the reader; `evidence` is what a program or file showed."""

    def __init__(self, message: str, evidence: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.evidence = list(evidence)


def as_refusal(error: Refused | OSError, folder: object) -> Refused:
    """`folder` is blamed for an error of the system that names no file."""
    if isinstance(error, Refused):
        return error
    path = error.filename2 or error.filename or folder
    return Refused(_("Cannot change {path}: {reason}", path=path, reason=error.strerror or error))
