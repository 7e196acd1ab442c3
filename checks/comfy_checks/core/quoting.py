"""Quoting for cmd, PowerShell and POSIX shells."""

from __future__ import annotations

import re
import shlex
from typing import Literal

from .steps import Command
from .text import one_line

Shell = Literal["cmd", "powershell", "posix"]


def powershell_string(text: str) -> str:
    # PowerShell takes typographic quotes for plain ones.
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", text) + "'"


def quote(word: str, shell: Shell) -> str:
    """Quote one argument, so that the shell passes it on unchanged."""
    word = one_line(word)
    if shell == "posix":
        return shlex.quote(word)
    # PowerShell cuts an unquoted "-x=a.b" at the dot.
    if re.fullmatch(r"-{1,2}[\w-]+|\w[\w.:\\/+-]*|--[\w-]+=[\w-]+", word, re.ASCII):
        return word
    if shell == "powershell":
        return powershell_string(word)
    # cmd expands %NAME% inside quotes, but no variable has a quote in its name.
    parts = (re.sub(r'(\\*)("|$)', lambda m: m[1] * 2 + m[2] * 2, part) for part in word.split("%"))
    return "%".join(f'"{part}"' for part in parts)


def join(words: list[str], shell: Shell) -> Command:
    line = " ".join(quote(word, shell) for word in words)
    return Command(f"& {line}" if shell == "powershell" and line.startswith("'") else line)
