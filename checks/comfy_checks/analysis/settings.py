"""Read what is left of a damaged comfy.settings.json."""

from __future__ import annotations

import json
import re
from typing import Any

_NAME = r'("(?:[^"\\\n]|\\.)*")\s*:\s*'
_NEXT = re.compile(rf"[\s,]*{_NAME}")
# A number at the very end may have lost digits.
_ENDED = re.compile(r"[ \t]*[,}\r\n]")


def readable_settings(text: str) -> dict[str, Any]:
    """Give each setting whose name and value are whole. Nothing is guessed for one that is cut."""
    # ComfyUI indents the file, so after a damaged part the next setting starts a line, as deep as the first.
    indent = re.search(r'\n([ \t]+)"', text)
    next_line = re.compile(rf"\n{indent[1]}{_NAME}" if indent else r"(?!)")
    settings, at, decoder = {}, text.find("{") + 1, json.JSONDecoder()
    while found := _NEXT.match(text, at) or next_line.search(text, at):
        try:
            value, at = decoder.raw_decode(text, found.end())
            if not isinstance(value, int | float) or isinstance(value, bool) or _ENDED.match(text, at):
                settings[json.loads(found[1])] = value
        except (ValueError, RecursionError):
            at = found.end()
    return settings
