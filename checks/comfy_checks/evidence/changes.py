"""One thing that changed in an install."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Kind = Literal["python", "comfyui", "packages", "packs", "flags", "driver"]


@dataclass(frozen=True)
class Change:
    """One thing that changed, with its old and new value.

    Between two snapshots, None means that it was not there. In a dated record, that it is not known.
    """

    kind: Kind
    name: str
    before: str | None
    after: str | None
    # Seconds since 1970, if it comes from the install's own records.
    time: float | None = None
