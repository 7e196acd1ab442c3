"""The texts that ComfyUI stores in a PNG or WebP picture. No pixel is read."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Iterator
from typing import BinaryIO, Literal

_PNG = b"\x89PNG\r\n\x1a\n"
_WANTED = (b"workflow", b"prompt")
_EXIF_TEXT = 2


class TooLarge(Exception):
    """A stored text is longer than the limit."""


def picture_kind(head: bytes) -> Literal["png", "webp"] | None:
    if head.startswith(_PNG):
        return "png"
    return "webp" if head[:4] == b"RIFF" and head[8:12] == b"WEBP" else None


def stored_texts(stream: BinaryIO, limit: int) -> dict[str, bytes]:
    """The texts named "workflow" and "prompt". Raises EOFError if the picture ends before it gave one."""
    stream.seek(0)
    entries = _png if picture_kind(stream.read(12)) == "png" else _webp
    texts: dict[str, bytes] = {}
    try:
        for name, text in entries(stream, limit):
            if name.lower() in _WANTED:
                texts[name.lower().decode()] = text
    except (EOFError, struct.error, zlib.error, IndexError) as error:
        if not texts:
            raise EOFError from error
    return texts


def _exactly(stream: BinaryIO, length: int, limit: int) -> bytes:
    data = stream.read(min(length, limit + 1))
    if len(data) > limit:
        raise TooLarge
    if len(data) < length:
        raise EOFError
    return data


def _inflate(data: bytes, limit: int) -> bytes:
    text = zlib.decompressobj().decompress(data, limit + 1)
    if len(text) > limit:
        raise TooLarge
    return text


def _png(stream: BinaryIO, limit: int) -> Iterator[tuple[bytes, bytes]]:
    stream.seek(len(_PNG))
    while True:
        length, kind = struct.unpack(">I4s", stream.read(8))
        if kind == b"IEND":
            return
        if not kind.isalpha():
            raise EOFError
        # "comf" is the chunk that ComfyUI writes into an animated PNG.
        if kind not in (b"tEXt", b"zTXt", b"iTXt", b"comf"):
            stream.seek(length + 4, 1)
            continue
        name, _zero, text = _exactly(stream, length, limit).partition(b"\0")
        stream.seek(4, 1)
        if name.lower() not in _WANTED:
            continue
        if kind == b"zTXt":
            text = _inflate(text[1:], limit)
        elif kind == b"iTXt":
            packed, text = text[0], text[2:].split(b"\0", 2)[2]
            text = _inflate(text, limit) if packed else text
        yield name, text


def _webp(stream: BinaryIO, limit: int) -> Iterator[tuple[bytes, bytes]]:
    stream.seek(4)
    end = 8 + int.from_bytes(stream.read(4), "little")
    stream.seek(12)
    while stream.tell() < end:
        kind, length = struct.unpack("<4sI", stream.read(8))
        if kind == b"EXIF":
            yield from _exif(_exactly(stream, length, limit).removeprefix(b"Exif\0\0"))
            return
        if not kind.strip().isalnum():
            raise EOFError
        stream.seek(length + length % 2, 1)
    if stream.seek(0, 2) < end:
        raise EOFError


def _exif(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Read the texts in EXIF data. ComfyUI writes "name:text" into text tags of the first directory."""
    order = "<" if data.startswith(b"II") else ">"
    (start,) = struct.unpack_from(f"{order}I", data, 4)
    (count,) = struct.unpack_from(f"{order}H", data, start)
    for index in range(count):
        _tag, kind, length, offset = struct.unpack_from(f"{order}HHII", data, start + 2 + 12 * index)
        name, colon, _rest = data[offset : offset + 9].partition(b":")
        if kind == _EXIF_TEXT and colon and name.lower() in _WANTED:
            yield name, data[offset + len(name) + 1 : offset + length].rstrip(b"\0")
