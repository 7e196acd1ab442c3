"""The HTML of a fenced block. There are thousands, and setting up a highlighter for each took a third of the build."""

from __future__ import annotations

import functools
import html
from typing import Any

import pygments
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

_LEXER = PythonLexer()
_FORMATTER = HtmlFormatter(nowrap=True)


@functools.cache
def _python(source: str) -> str:
    return str(pygments.highlight(source, _LEXER, _FORMATTER))


def _block(source: str, language: str, *_settings: Any, classes: list[str], **_options: Any) -> str:
    """Turn a code block into HTML. Only Python gets colours, which would cut a command's flags and paths apart."""
    code = _python(source) if language == "python" else html.escape(source, quote=False) + "\n"
    names = " ".join([f"language-{language or 'text'}", *classes, "highlight"])
    return f'<div class="{names}"><pre><code>{code}</code></pre></div>'


SUPERFENCES = {"custom_fences": [{"name": "*", "class": "", "format": _block}]}
