"""Take secrets out of a snapshot and out of launch flags."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from typing import Any

from ..core.secrets import REMOVED, SECRET_WORD, remove_secrets
from .snapshot import Snapshot

_SECRET_NAME = re.compile(rf"(?:{SECRET_WORD}|(?:^|[_-])(?:key|auth|pass|pat)|[_-]pwd)$", re.I)


def map_strings(data: Any, change: Callable[[str], str]) -> Any:
    """A copy of JSON data or of a dataclass, as JSON data, with each string changed. Keys stay."""
    if isinstance(data, str):
        return change(data)
    if isinstance(data, dict):
        return {key: map_strings(value, change) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [map_strings(value, change) for value in data]
    if names := getattr(data, "__dataclass_fields__", None):
        return {name: map_strings(getattr(data, name), change) for name in names}
    return data


def clean_flags(words: list[str]) -> tuple[list[str], list[str]]:
    """The launch flags without the values of secret ones, and those values."""
    cleaned, values, secret = [], [], False
    for word in words:
        if word.startswith("--"):
            name, equals, value = word.partition("=")
            secret = bool(_SECRET_NAME.search(name))
            if secret and equals:
                values.append(value)
                word = f"{name}={REMOVED}"
        elif secret:
            values.append(word)
            word = REMOVED
        cleaned.append(word)
    return cleaned, values


def secret_remover(args: list[str], env: Mapping[str, str] = os.environ) -> Callable[[str], str]:
    """A function that removes known token formats, and the values of secret flags and variables."""
    known = [value for name, value in env.items() if _SECRET_NAME.search(name)]
    known += clean_flags(args)[1]
    # Replacing a plain word or a path everywhere would damage the evidence.
    values = [v for v in known if len(v) >= 8 and not re.fullmatch(r"[a-z-]{0,15}|(/|[A-Za-z]:\\).*", v)]

    def remove(text: str) -> str:
        for value in sorted(values, key=len, reverse=True):
            text = text.replace(value, REMOVED)
        return remove_secrets(text)

    return remove


def shown_flags(words: list[str]) -> list[str]:
    """Readers paste the doctor's output into forums, and a command line can hold a password."""
    return list(map(secret_remover(words, {}), clean_flags(words)[0]))


def shown_args(s: Snapshot) -> list[str]:
    return shown_flags(s.launch.args)


def snapshot_data(s: Snapshot) -> dict[str, Any]:
    """A snapshot as JSON data that holds no secret. Paths stay, since the commands need them."""
    remove = secret_remover(s.launch.args)
    data: dict[str, Any] = map_strings(s, remove)
    data["workflow"] = map_strings(s.workflow and s.workflow.to_share(), remove)
    data["launch"]["args"] = list(map(remove, clean_flags(s.launch.args)[0]))
    for flag, values in data["flags"]["given"].items() if s.flags else ():
        if _SECRET_NAME.search(flag):
            values[:] = [REMOVED] * len(values)
    return data
