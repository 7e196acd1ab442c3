"""Reading a log as blocks of lines, in bounded memory, and refusing what is no log."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from typing import BinaryIO

from ..core.errors import InputError
from ..core.i18n import N_, _
from ..core.text import CODE_PAGES, guess_encoding, wide_encoding

SIZE_LIMIT = 512 * 2**20
# Of a larger file only the end is read.
TAIL = 32 * 2**20
BLOCK = 2**18
SNIFF = 4096
# Of a longer line only the two ends are read.
LINE_HEAD, LINE_TAIL = 6000, 2000

REFUSALS = {
    "empty": N_("{name} is empty. Copy the text of ComfyUI's console window, or use its comfyui.log."),
    "picture": N_("{name} is a picture. Copy the error as text: a screenshot cannot be read."),
    "packed": N_("{name} is an archive or a document. Unpack it, or save the log as plain text."),
    "binary": N_("{name} is not a text file. Use ComfyUI's comfyui.log, or the text of its console window."),
    "folder": N_("{name} is a folder. Name a log file, such as user/comfyui.log in the ComfyUI folder."),
    "missing": N_("{name} does not exist."),
    "unreadable": N_("{name} cannot be read. Check that you may open it, or use a copy."),
}
# Matched against the first bytes, read as Latin-1.
MAGIC = {
    "picture": r"^(?:\x89PNG|\xff\xd8\xff|GIF8[79]a|BM[\s\S]{4}\x00{4}|RIFF[\s\S]{4}WEBP|II\*\x00|MM\x00\*"
    r"|[\s\S]{4}ftyp(?:hei|avif|mif))",
    "packed": r"^(?:PK\x03\x04|\x1f\x8b|7z\xbc\xaf|Rar!\x1a|%PDF-|\{\\rtf|\xd0\xcf\x11\xe0)",
}
BINARY = r"[\x01-\x06\x0e-\x1a\x1c-\x1f]"
_COLOUR = re.compile(r"(?:\x1b|←|␛)\[[0-9;]*m".encode())


def refusal(reason: str, name: str) -> InputError:
    return InputError(_(REFUSALS[reason], name=name))


def unread_bytes(size: int) -> int:
    """How much of a file's beginning is left out. A multiple of four cuts no character of UTF-16 or UTF-32."""
    return (size - TAIL) // 4 * 4 if size > SIZE_LIMIT else 0


def blocks(stream: BinaryIO, name: str, skip: int = 0) -> Iterator[bytes]:
    """Read blocks of whole lines. UTF-16 and UTF-32 become UTF-8; any other encoding is left to `decode_line`."""
    rest = b""
    empty = not skip
    for chunk in _narrow(stream, name, skip):
        data = rest + chunk.replace(b"\0", b"")
        empty = empty and not data.strip()
        # A carriage return may be half of a line ending whose other half is in the next chunk.
        held = b"\r\r" if data.endswith(b"\r\r") else b"\r" if data.endswith(b"\r") else b""
        whole, newline, rest = _newlines(data[: len(data) - len(held)]).rpartition(b"\n")
        rest = shorten(rest) + held
        if newline:
            yield whole
    if empty:
        raise refusal("empty", name)
    yield _newlines(rest)


def decode_line(line: bytes) -> str:
    """Decode one line by itself, because a compiler's GBK often stands among Python's UTF-8."""
    if line.isascii():
        return line.decode()
    # To the library, colour codes look like a sign of the wrong codec.
    codec = guess_encoding(_COLOUR.sub(b"", line), CODE_PAGES)
    return line.decode(codec, "replace")


def shorten(line: bytes) -> bytes:
    return line if len(line) <= LINE_HEAD + LINE_TAIL else line[:LINE_HEAD] + line[-LINE_TAIL:]


def _newlines(data: bytes) -> bytes:
    return data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _narrow(stream: BinaryIO, name: str, skip: int) -> Iterator[bytes]:
    """Refuse what is not text, and turn UTF-16 and UTF-32 into UTF-8. The first bytes decide, even if skipped."""
    chunks = iter(lambda: stream.read(BLOCK), b"")
    first = b""
    while len(first) < SNIFF and (more := next(chunks, b"")):
        first += more
    head = first[:SNIFF]
    for reason, magic in MAGIC.items():
        if re.match(magic, head.decode("latin-1")):
            raise refusal(reason, name)

    wide = wide_encoding(head)
    sample = head.decode(wide, "replace").encode() if wide else head
    if (len(re.findall(BINARY.encode(), sample)) + sample.rstrip(b"\0").count(0) // 4) * 50 > len(sample):
        raise refusal("binary", name)
    if skip:
        stream.seek(skip)
        # A byte order mark still has to reach the decoder.
        first = first[:4] if wide else b""
    if wide is None:
        yield first.removeprefix(codecs.BOM_UTF8)
        yield from chunks
        return
    decoder = codecs.getincrementaldecoder(wide)("replace")
    yield decoder.decode(first).encode()
    for chunk in chunks:
        yield decoder.decode(chunk).encode()
