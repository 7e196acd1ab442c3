"""Facts recorded from the documented ComfyUI releases."""

from __future__ import annotations

import functools
import json
from typing import Any

from ...core.errors import InputError
from ...core.i18n import _
from ...core.packed import packed_text
from ...core.records import build
from ...core.versions import numbers
from ...evidence.facts import Facts

# Oldest first. Each has a file in recorded/, written by `nox -s record`.
DOCUMENTED = (
    "0.3.64",
    "0.23.0",
    "0.30.0",
    "0.31.0",
    "0.33.0",
)


def read_record(name: str) -> Any:
    return json.loads(packed_text(__package__, f"recorded/{name}.json"))


@functools.cache
def recorded(release: str) -> Facts:
    if release not in DOCUMENTED:
        known = ", ".join(DOCUMENTED)
        raise InputError(
            _("No facts are recorded for {release}. Choose from: {known}", release=release, known=known)
        )
    return build(Facts, read_record(release))


def recorded_or_newest(release: str) -> Facts:
    return recorded(release if release in DOCUMENTED else DOCUMENTED[-1])


@functools.cache
def flag_history() -> dict[str, Any]:
    """Give the history of the launch flags. `versions`: every version that was read. `flags`: each flag's `first` and `last` among them."""
    history: dict[str, Any] = read_record("flag-history")
    return history


def unverified(version: str) -> str | None:
    """Give a note for a release that the handbook was not run against."""
    if version in DOCUMENTED:
        return None
    if numbers(version) > numbers(DOCUMENTED[-1]):
        return _(
            "Newer than {newest}, the last release checked. Flags and figures come from this install; what a flag does is unverified.",
            newest=DOCUMENTED[-1],
        )
    return _(
        "Not one of the releases checked. Flags and figures come from this install; what a flag does is unverified."
    )
