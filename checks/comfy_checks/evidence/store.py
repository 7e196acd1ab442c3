"""Save and open snapshots."""

from __future__ import annotations

import json
from pathlib import Path

from ..core.errors import InputError
from ..core.files import write_new
from ..core.i18n import _
from ..core.records import build
from ..core.text import CODE_PAGES, decode
from .redact import snapshot_data
from .snapshot import FORMAT, Snapshot

_SIZE_LIMIT = 32 * 2**20


def dumps(snapshot: Snapshot) -> str:
    return json.dumps(snapshot_data(snapshot), indent=1, ensure_ascii=False) + "\n"


def save(snapshot: Snapshot, path: Path) -> Path:
    """Write a snapshot without its secrets and prompts, beside any file of that name. Gives the path written."""
    return write_new(path, dumps(snapshot))


def load(path: Path) -> Snapshot:
    try:
        with path.open("rb") as stream:
            data = json.loads(decode(stream.read(_SIZE_LIMIT), CODE_PAGES))
    except OSError as error:
        raise InputError(_("Cannot read {path}: {reason}", path=path, reason=error.strerror)) from error
    except (ValueError, RecursionError) as error:
        raise InputError(
            _("{path} is not a snapshot, or is damaged: it is not whole JSON.", path=path)
        ) from error
    version = data.get("format") if isinstance(data, dict) else None
    if type(version) is not int or version < 1:
        raise InputError(
            _("{path} is not a snapshot. Make one with: comfy-checks doctor --save=FILE", path=path)
        )
    if version > FORMAT:
        raise InputError(
            _(
                "{path} is a newer snapshot (format {found}; this version reads {known}). Update comfy-checks.",
                path=path,
                found=version,
                known=FORMAT,
            )
        )
    try:
        return build(Snapshot, data)
    except ValueError as error:
        raise InputError(
            _("{path} is damaged: {field} is missing or wrong.", path=path, field=error)
        ) from error
