"""Split a command line into arguments, and find the script among Python's arguments."""

from __future__ import annotations

import re

_PYTHON_OPTIONS_WITH_VALUE = ("-W", "-X", "--check-hash-based-pycs")


def split_windows(line: str) -> list[str]:
    """Split a line as a person means it: double quotes group, and a backslash is an ordinary character."""
    return [word.replace('"', "") for word in re.findall(r'(?:"[^"]*"?|[^\s"])+', line)]


def windows_argv(line: str) -> list[str]:
    """Split as python.exe does. A backslash escapes a quote, so "D:\\out\\" swallows the flags after it."""
    words: list[str] = []
    quoted, between = False, True
    for piece in re.findall(r'\\*"+|\\+|[ \t]|[^ \t"\\]+', line):
        if piece in " \t" and not quoted:
            between = True
            continue
        if between:
            words.append("")
            between = False
        if not (quotes := piece.count('"')):
            words[-1] += piece
            continue
        slashes, escaped = divmod(len(piece) - quotes, 2)
        words[-1] += "\\" * slashes + '"' * escaped
        quotes -= escaped
        while quotes:
            if quoted and quotes > 1:
                words[-1] += '"'
                quotes -= 2
            else:
                quoted, quotes = not quoted, quotes - 1
    return words


def script_index(arguments: list[str]) -> int | None:
    """Which of Python's arguments is the script that it runs. None with -c or -m."""
    for index, word in enumerate(arguments):
        if index and arguments[index - 1] in _PYTHON_OPTIONS_WITH_VALUE:
            continue
        if re.match(r"-[bBdEiIOPqsSuvx]*[cm]", word):
            return None
        if not word.startswith("-"):
            return index
    return None
