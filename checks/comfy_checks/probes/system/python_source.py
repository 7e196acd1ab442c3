"""Parse someone else's Python code without running it."""

from __future__ import annotations

import ast
import warnings

_FILE_NAME = "<examined source>"


def parse_source(text: str) -> ast.Module:
    """Parse Python code. Code that does not parse gives an empty module."""
    # Python 3.12 warns of each invalid escape in a string. `catch_warnings` is not safe among threads.
    warnings.filterwarnings("ignore", module=_FILE_NAME)
    try:
        return ast.parse(text, _FILE_NAME)
    except (SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])
