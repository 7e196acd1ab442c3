"""Correct misspelt keys in a file of extra model paths, and leave every other byte as it is."""

from __future__ import annotations

from collections.abc import Mapping

import yaml


def with_keys_renamed(data: bytes, right: Mapping[str, str]) -> bytes:
    """A section that already has the right key is left alone, since the second one would hide the first."""
    text = data.decode("utf-8")
    document, wrong = yaml.compose(text, yaml.SafeLoader), []
    for _title, section in document.value if document else ():
        keys = [key for key, _value in section.value] if isinstance(section, yaml.MappingNode) else []
        taken = {key.value for key in keys}
        for key in keys:
            if right.get(key.value, key.value) not in taken:
                taken.add(right[key.value])
                wrong.append(key)
    for key in reversed(wrong):
        text = text[: key.start_mark.index] + right[key.value] + text[key.end_mark.index :]
    return text.encode()
