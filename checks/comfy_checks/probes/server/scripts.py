"""Nodes that exist only in a pack's JavaScript. The server does not know them, and the page does."""

from __future__ import annotations

import re
from collections.abc import Iterable

_REGISTERED = re.compile(r"""registerNodeType\(\s*(?:(["'`])([^"'`\n]+)\1|[\w$])""")
_ASSIGNED = re.compile(r"""(?:[Tt]ype|TYPE|[Nn]ame|NAME|_ID)\s*=\s*(["'`])([^"'`\n]+)\1""")
_QUOTED = re.compile(r"""\((["'])([^"'\n]+)\1\)""")


def registered_in(scripts: Iterable[str], types: Iterable[str]) -> set[str]:
    """Find which of the types a pack's scripts register: by a literal, by a constant, or as "Name (pack)"."""
    texts = list(scripts)
    found: set[str] = set()
    indirect = False
    for text in texts:
        names = [call[2] for call in _REGISTERED.finditer(text)] if "registerNodeType" in text else []
        found.update(filter(None, names))
        if None in names:
            indirect = True
            found.update(match[2] for match in _ASSIGNED.finditer(text))
    wanted = set(types)
    suffixed = [match for kind in wanted - found if (match := re.fullmatch(r"(.+)( \([^()]+\))", kind))]
    if indirect and suffixed:
        whole = "\n".join(texts)
        stems = {match[2] for match in _QUOTED.finditer(whole)}
        suffixes = {
            one for one in {match[2] for match in suffixed} if f'"{one}"' in whole or f"'{one}'" in whole
        }
        found.update(match[0] for match in suffixed if match[1] in stems and match[2] in suffixes)
    return found & wanted
