"""Find the errors that a node pack caught and printed as it loaded."""

from __future__ import annotations

import re

from ...core.text import last_lines

_MOST = 3
# The first line after a traceback's indented ones is its error.
_TRACEBACK = re.compile(r"Traceback \(most recent call last\):\r?\n(?:[ \t].*\n)+(.+)")
_FAILED_IMPORT = re.compile(
    r"(?m)^.*?(?:No module named|cannot import name|DLL load failed|undefined symbol).*"
)
# Many packs say that they found none of these, and work without them.
_ACCELERATORS = re.compile(
    r"No module named '(?:sageattention|sageattn|spas_sage|flash_attn|xformers|triton|apex)"
)


def caught_errors(printed: str) -> list[str]:
    """List the first few different errors in a pack's output, each as its last line."""
    lines = _TRACEBACK.findall(printed) or _FAILED_IMPORT.findall(printed)
    errors = (last_lines(line, 1) for line in lines if not _ACCELERATORS.search(line))
    return list(dict.fromkeys(line for error in errors for line in error))[:_MOST]
