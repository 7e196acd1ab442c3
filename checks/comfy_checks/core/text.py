"""Text from the reader's machine: decoding it, and making it safe to show."""

from __future__ import annotations

import codecs
import ctypes
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from charset_normalizer import from_bytes

from .i18n import _
from .secrets import remove_secrets

_ESCAPES = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b[ -~]?"
)
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

_OWN_CODE_PAGE: tuple[str, ...] = ()
# 65001 is UTF-8.
if sys.platform == "win32" and (_number := ctypes.windll.kernel32.GetACP()) != 65001:
    _OWN_CODE_PAGE = (f"cp{_number}",)
# For text that may come from any machine: Chinese, Japanese, Western and Russian Windows, and the Russian console.
CODE_PAGES = ("gb18030", "cp932", "cp1252", "cp1251", "cp866", *_OWN_CODE_PAGE)
# Windows saves and reads its own files in one code page.
LOCAL_CODE_PAGES = _OWN_CODE_PAGE or CODE_PAGES
# Strip these where bytes were cut: with half a character, no codec or the wrong one fits.
NOT_ASCII = bytes(range(128, 256))
# What the GBK words that are also valid UTF-8 turn into. Hardly any language uses these letters.
_RARE_LETTERS = re.compile("[\u013f\u0140\u01dd-\u0217\u0220-\u02af\u0340-\u037f]")


def guess_encoding(data: bytes, code_pages: Sequence[str] = LOCAL_CODE_PAGES) -> str:
    """Name the codec of these bytes: a form of Unicode, or one of the code pages. UTF-8 if none fits."""
    likely = [
        "utf_8",
        *(["utf_16", "utf_16_le", "utf_16_be", "utf_32"] if b"\0" in data[:256] else code_pages),
    ]
    # Left to itself, the library takes emoji for a wrong codec, and cannot tell 图片 in GBK from UTF-8.
    if b"\0" not in data and (text := data.decode("utf-8", "ignore")).encode() == data:
        likely = ["gb18030" if _RARE_LETTERS.search(text) and max(text) < "\u0800" else "utf_8"]
    # If it judged languages, the English around a Chinese word would speak for cp1252.
    best = from_bytes(data, cp_isolation=likely, language_threshold=1.0, preemptive_behaviour=False).best()
    codec = "utf-8" if best is None else codecs.lookup(best.encoding).name
    return "utf-8-sig" if codec == "utf-8" and data.startswith(codecs.BOM_UTF8) else codec


def wide_encoding(head: bytes) -> str | None:
    """Name the UTF-16 or UTF-32 codec for a file that starts with these bytes, if it is one."""
    codec = guess_encoding(head)
    return codec if codec.startswith(("utf-16", "utf-32")) else None


def decode(data: bytes, code_pages: Sequence[str] = LOCAL_CODE_PAGES) -> str:
    """Decode a file or a program's output, with every line ending as a newline."""
    text = data.decode(guess_encoding(data, code_pages), "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str | None:
    """Read a small file in any ordinary encoding, or give None if it cannot be read."""
    try:
        # A named pipe or a device would never end.
        return decode(path.read_bytes()) if path.is_file() else None
    except OSError:
        return None


def spellable(path: str, code_page: int | None) -> bool:
    """Whether a Windows program that is not written for Unicode, such as ptxas.exe, can name this path."""
    try:
        path.encode(f"cp{code_page}" if code_page else "ascii")
    except (UnicodeError, LookupError):
        return path.isascii()
    return True


def printable(text: str) -> str:
    """Drop terminal escapes and control characters, keeping newlines and tabs."""
    return _CONTROLS.sub("", _ESCAPES.sub("", text))


def one_line(text: str) -> str:
    """Like `printable`, with a space for each newline and tab."""
    return printable(text).replace("\n", " ").replace("\t", " ")


def first_few(lines: Sequence[str], most: int = 10) -> list[str]:
    """The first lines, and a count of the rest. A rest of one line is shown instead."""
    rest = len(lines) - most
    return [*lines[:most], _("and {count} more", count=rest)] if rest > 1 else list(lines)


def last_lines(text: str, count: int = 6) -> list[str]:
    """The end of a program's output, short enough to show as evidence."""
    lines = [line.strip() for line in printable(text).splitlines() if line.strip(" \t^~")]
    # Secrets go first: the cut could take the label away and leave the token.
    kept = (line if len(line) <= 400 else remove_secrets(line) for line in lines[-count:])
    return [line if len(line) <= 400 else f"{line[:200]} ... {line[-195:]}" for line in kept]
