"""Text from the reader's machine: decoding it, and making it safe to show."""

from __future__ import annotations

import codecs
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from .i18n import _
from .secrets import remove_secrets

_ESCAPES = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b[ -~]?"
)
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

# Encodings are told apart by the tables below, which the site's log reader is given too.
# Bytes are read as Latin-1 to be matched against them.
BYTE_ORDER_MARKS = {
    "\xff\xfe\0\0": "utf-32-le",
    "\0\0\xfe\xff": "utf-32-be",
    "\xff\xfe": "utf-16-le",
    "\xfe\xff": "utf-16-be",
}
# One character that is not ASCII, as GB 18030 divides the bytes, with the Latin letter before it.
GBK_CHARACTER = r"[A-Za-z]?(?:[\x81-\xfe](?:[0-9][\x81-\xfe][0-9]|[\x40-\x7e\x80-\xfe])|[\x80-\xff])"
# Such a character that is everyday Chinese. An accented Latin letter and its neighbour also form a
# valid pair, but a rare one, inside a word.
EVERYDAY_CHINESE = r"^(?:[A-Za-z]?[\xa1-\xa9\xb0-\xd7]|[\xd8-\xf7])[\xa1-\xfe]$"
# Text that is not UTF-8 is GBK if at least this share of its non-ASCII characters is everyday Chinese.
CHINESE_SHARE = 0.7
# Text is UTF-8 that was cut or damaged if at most this share of its non-ASCII characters is invalid.
DAMAGED_SHARE = 0.25
# A few short GBK words are valid UTF-8 too, and then read as letters that hardly any language uses.
GBK_READ_AS_UTF8 = r"[\u013f\u0140\u01dd-\u0217\u0220-\u02af\u0340-\u037f]"
_gbk_characters = re.compile(GBK_CHARACTER).findall
_is_everyday_chinese = re.compile(EVERYDAY_CHINESE).match
_looks_like_gbk = re.compile(GBK_READ_AS_UTF8).search


def wide_encoding(head: bytes) -> str | None:
    """Name the UTF-16 or UTF-32 codec for a file that starts with these bytes, if it is one."""
    for mark, codec in BYTE_ORDER_MARKS.items():
        if head.startswith(mark.encode("latin-1")):
            # The codec without a byte order in its name reads the mark and drops it.
            return codec.rpartition("-")[0]
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 and min(even, odd) * 8 < max(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _chinese_share(data: bytes) -> float:
    characters = _gbk_characters(data.decode("latin-1"))
    return len(list(filter(_is_everyday_chinese, characters))) / len(characters)


def narrow_encoding(data: bytes, code_page: str = "cp1252") -> str:
    """Name the codec of a file or a line that is not UTF-16 or UTF-32: UTF-8, GBK, or else `code_page`."""
    if data.isascii():
        return "utf-8"
    text = data.decode("utf-8", "replace")
    invalid = text.count("\ufffd") - data.count("\ufffd".encode())
    if not invalid and not _looks_like_gbk(text):
        return "utf-8"
    chinese = _chinese_share(data)
    if chinese < 1 and invalid <= DAMAGED_SHARE * (len(text) - len(text.encode("ascii", "ignore"))):
        return "utf-8"
    return "gb18030" if chinese >= CHINESE_SHARE else code_page


def guess_encoding(data: bytes) -> str:
    """Name the codec of a whole file: Unicode in any form, GBK, or the Windows code page."""
    if wide := wide_encoding(data[:4096]):
        return wide
    if data.startswith(codecs.BOM_UTF8):
        return "utf-8-sig"
    return narrow_encoding(data, "mbcs" if sys.platform == "win32" else "cp1252")


def decode(data: bytes) -> str:
    """Decode a file or a program's output, with every line ending as a newline."""
    text = data.decode(guess_encoding(data), "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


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
