"""Refuse a workflow that was given as a log, which would otherwise be called clean."""

from __future__ import annotations

import io
from pathlib import Path
from typing import BinaryIO

from ..core.errors import InputError
from ..core.i18n import _
from ..workflows.reader import is_workflow, is_workflow_text, starts_as_json


def refuse_workflow(source: Path | BinaryIO) -> Path | BinaryIO:
    """Raise InputError for a workflow. Give any other source back, or a copy if it had to be read."""
    if isinstance(source, Path):
        if is_workflow(source):
            raise InputError(
                _("{path} is a workflow, not a log. Examine it with: comfy-checks workflow FILE", path=source)
            )
    elif isinstance(source, io.BufferedReader) and starts_as_json(source.peek(256)):
        data = source.read()
        if is_workflow_text(data):
            raise InputError(
                _("That is a workflow, not a log. Save it, and examine it with: comfy-checks workflow FILE")
            )
        return io.BytesIO(data)
    return source
