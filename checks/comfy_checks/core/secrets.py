"""Recognising tokens, keys and passwords in text and on command lines."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Sequence

REMOVED = "<removed>"
SECRET_WORD = r"(?:token|secret|passw(?:or)?d|passphrase|credentials?|cookie|authorization|(?:api|access|secret|private|license)[_-]?key)"
_VALUE = r"""(?:"[^"\n]*"|'[^'\n]*'|[^\s"']+)"""
# What comes before the path of a web address: a scheme, or the words with which urllib3 names it.
_URL = r"""(?:://|\burl: /)"""
# In each pattern, group 1 is kept and the rest of the match is removed.
_PATTERNS = (
    # A password may hold a slash or an at sign. A port and a path with an at sign are no password.
    r"""(://)(?:[^\s/:@]{1,200}:(?!\d{1,5}/)[^\s"']{1,500}|[^\s/]+)(?=@)""",
    r"""()(?<![\w:/\\.%+<-])[\w.%+-]{2,200}:(?!//|\\)[^\s"'@<]{1,200}(?=@(?:localhost|[\w-]+(?:\.[\w-]+)+|[\w-]+:\d))""",
    rf"""({_URL}[^\s?"']{{0,2000}}\?)[^\s"']+""",
    # A header holds any number of cookies, under any names.
    r"""(?i)((?<![A-Za-z])cookies?\\?["']? ?[:=] *)(?:"[^"\n]*"|'[^'\n]*'|[^\s"'][^\n]*)""",
    rf"(?i)((?<![A-Za-z0-9.])(?:key|auth|pass|pwd|sig|signature|session(?:_?id)?)=(?!=)){_VALUE}",
    r"(?i)(\b(?:bearer|authorization\W{1,4}(?:basic|token)) )[\w.~+/=-]{8,}",
    rf"""(?i)((?<![\w-])--[\w-]{{0,40}}?(?:{SECRET_WORD}|(?<=-)(?:key|auth|pass))"""
    rf"""(?:=| +|["'], *))(?!--){_VALUE}""",
    rf"""((?:(?i:{SECRET_WORD})|_KEY|_PASS|_PWD|_AUTH)\\?["']? ?[:=](?!=) *)"""
    rf"(?!(?i:bearer|basic) <){_VALUE}",
    # In a sentence, as in "Incorrect API key provided: ...".
    rf"""(?i)(\b(?:(?:api|access|secret|license|invalid) key|{SECRET_WORD})\b(?: [a-z]{{1,12}}){{0,2}}[ :=("'\[]{{1,4}})"""
    r"(?=[a-z_.*-]{0,200}\d)[\w.*+/=-]{12,}",
    r"((?:密钥|令牌|密码)[^\s:：]{0,6}[:：] ?)[\w.*+/=-]{8,}",
    r"()(?<![A-Za-z0-9])(?:hf_|gh[pousr]_|r8_|gsk_|AKIA|ASIA)[A-Za-z0-9]{16,}\b(?![.-]\w)",
    r"()(?<![\w-])(?:sk-|github_pat_|glpat-|xox[abprs]-|AIza)[\w-]{20,}",
    r"()\bcomfyui-[0-9a-f]{32,}",
    r"()(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
)
_URL_PATH = rf"""({_URL}[^\s/"']*)([^\s"']*)"""
# A part of a path with a long run of letters and digits, or a UUID. A file's name is no token.
_TOKEN_SEGMENT = (
    r"(?<![^/])(?:[\w:-]{0,200}?(?=[A-Za-z]{0,200}\d)(?=\d{0,200}[A-Za-z])[A-Za-z0-9]{20}[\w:=-]*"
    r"|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|bot\d+:[\w-]+)(?![\w:=-]|\.\w)"
)
_SECRET_FLAG = re.compile(rf"{SECRET_WORD}|[_-](?:keys?|auth|login|pass|pat|pwd?)$", re.I)


@functools.cache
def _compiled() -> list[re.Pattern[str]]:
    return [re.compile(pattern) for pattern in _PATTERNS]


@functools.lru_cache(maxsize=4096)
def remove_secrets(text: str) -> str:
    for pattern in _compiled():
        text = pattern.sub(rf"\1{REMOVED}", text)
    return re.sub(_URL_PATH, lambda url: url[1] + re.sub(_TOKEN_SEGMENT, REMOVED, url[2]), text)


def is_secret_flag(name: str) -> bool:
    return bool(_SECRET_FLAG.search(name))


def clean_flags(
    words: Sequence[str], secret: Callable[[str], bool] = is_secret_flag
) -> tuple[list[str], list[str]]:
    """The launch flags without the values of secret ones, and those values."""
    cleaned, values, hidden = [], [], False
    for word in words:
        if word.startswith("--"):
            name, equals, value = word.partition("=")
            if (hidden := secret(name)) and equals:
                values.append(value)
                word = f"{name}={REMOVED}"
        elif hidden:
            values.append(word)
            word = REMOVED
        cleaned.append(word)
    return cleaned, values


def without_values(message: str, values: Sequence[str]) -> str:
    """Remove these values, however short, from a message about a command line."""
    for value in sorted(filter(None, values), key=len, reverse=True):
        spelt = "|".join(map(re.escape, (value, repr(value)[1:-1])))
        message = re.sub(rf"(?<![\w<-])(?:{spelt})(?![\w>-])", REMOVED, message)
    return remove_secrets(message)


def without_typed_secrets(message: str, typed: Sequence[str]) -> str:
    """Remove from a message the secrets of our own command line, whether or not the reader put them in --args."""
    words = [word.removeprefix("--args=") for word in typed]
    # A word that holds several flags is a command line of its own.
    inner = [re.findall(r"""[^\s"']+""", word) for word in words if word.startswith("-") and " " in word]
    outer = ["--" if word.startswith("-") and " " in word else word for word in words]
    return without_values(message, [value for line in (*inner, outer) for value in clean_flags(line)[1]])
