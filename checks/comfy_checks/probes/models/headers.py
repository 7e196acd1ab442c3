"""Judge a model file by its header and its size. Nothing is unpickled, and no weights are read."""

from __future__ import annotations

import contextlib
import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

from ...evidence.contents import ModelFault

# What is wrong, and the size that the header promises.
Verdict = tuple[ModelFault, int | None] | None
Header = dict[str, Any]

PARTIAL = (".part", ".partial", ".crdownload", ".download", ".aria2", ".incomplete", ".downloading", ".xltd")
# Windows marks a file that is only in the cloud. Opening it would download all of it.
IN_THE_CLOUD = 0x1000 | 0x40000 | 0x400000
_HEAD = 64
_PAGES = (b"<!doctype", b"<html", b"<head", b"<?xml", b'{"error', b'{"message', b"entry not found")
# The limit of the safetensors library.
_LARGEST_HEADER = 100_000_000
_ZIP_END, _ZIP_END_SIZE, _ZIP_LONGEST_COMMENT = b"PK\x05\x06", 22, 0xFFFF
_GGUF_STRING, _GGUF_ARRAY = 8, 9
_GGUF_VALUE_BYTES = {0: 1, 1: 1, 2: 2, 3: 2, 4: 4, 5: 4, 6: 4, 7: 1, 10: 8, 11: 8, 12: 8}
# By tensor type: the weights in a block, and its bytes.
_GGUF_BLOCKS = {
    **{0: (1, 4), 1: (1, 2), 30: (1, 2)},
    **{2: (32, 18), 3: (32, 20), 6: (32, 22), 7: (32, 24), 8: (32, 34)},
    **{10: (256, 84), 11: (256, 110), 12: (256, 144), 13: (256, 176), 14: (256, 210)},
}


def whole_header(path: Path) -> Header:
    """Read the header of a safetensors file. Empty if the file is damaged or only in the cloud."""
    headers: list[Header] = []
    with contextlib.suppress(OSError):
        status, suffix = path.stat(), path.suffix.lower()
        if suffix in (".safetensors", ".sft") and not getattr(status, "st_file_attributes", 0) & IN_THE_CLOUD:
            with path.open("rb") as stream:
                examine(stream, suffix, status.st_size, headers.append)
    return headers[0] if headers else {}


def examine(stream: BinaryIO, suffix: str, size: int, if_whole: Callable[[Header], object] = bool) -> Verdict:
    """Say what is wrong with a model file, if anything. `if_whole` gets a sound safetensors file's header."""
    head = stream.read(_HEAD)
    if not head:
        return "empty", None
    if head.startswith(b"version https://git-lfs"):
        return "pointer", None
    if head.removeprefix(b"\xef\xbb\xbf").lstrip().lower().startswith(_PAGES):
        return "page", None
    if suffix in (".safetensors", ".sft"):
        return _safetensors(stream, head, size, if_whole)
    if suffix == ".gguf":
        return _gguf(stream, size) if head.startswith(b"GGUF") else ("damaged", None)
    return _zip(stream, size) if head.startswith(b"PK\x03\x04") else None


def _safetensors(stream: BinaryIO, head: bytes, size: int, if_whole: Callable[[Header], object]) -> Verdict:
    length = int.from_bytes(head[:8], "little")
    if size > 8 and not 2 <= length <= _LARGEST_HEADER:
        return "damaged", None
    if size <= 8 or 8 + length > size:
        return "truncated", None
    stream.seek(8)
    try:
        header = json.loads(stream.read(length).decode("utf-8"))
        ends = (int(tensor["data_offsets"][1]) for name, tensor in header.items() if name != "__metadata__")
        expected = 8 + length + max(ends, default=0)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
        return "damaged", None
    if expected >= 2**63:
        return "damaged", None
    if size != expected:
        return "truncated" if size < expected else "longer", expected
    if_whole(header)
    return None


def _zip(stream: BinaryIO, size: int) -> Verdict:
    """Look for a zip's table of contents, which is at its end and so missing from a broken download."""
    for reach in (_ZIP_END_SIZE, _ZIP_END_SIZE + _ZIP_LONGEST_COMMENT):
        stream.seek(max(0, size - reach))
        tail = stream.read(reach)
        if 0 <= tail.rfind(_ZIP_END) <= len(tail) - _ZIP_END_SIZE:
            return None
    return "truncated", None


class _GgufHeader:
    def __init__(self, stream: BinaryIO, size: int) -> None:
        self.stream, self.size = stream, size

    def number(self, width: int) -> int:
        data = self.stream.read(width)
        if len(data) < width:
            raise EOFError
        return int.from_bytes(data, "little")

    def skip(self, count: int) -> None:
        if count > self.size:
            raise EOFError
        self.stream.seek(count, 1)

    def name(self) -> bytes:
        length = self.number(8)
        if not 0 < length <= 0xFFFF:
            raise ValueError(length)
        return self.stream.read(length)

    def skip_values(self, kind: int, count: int = 1) -> None:
        if kind in _GGUF_VALUE_BYTES:
            return self.skip(_GGUF_VALUE_BYTES[kind] * count)
        if kind not in (_GGUF_STRING, _GGUF_ARRAY) or count > _LARGEST_HEADER // 8:
            raise ValueError(kind)
        for _ in range(count):
            if kind == _GGUF_STRING:
                self.skip(self.number(8))
            else:
                self.skip_values(self.number(4), self.number(8))
        return None

    def promised_size(self) -> int:
        tensors, values, alignment, end = self.number(8), self.number(8), 32, 0
        for _ in range(values):
            name, kind = self.name(), self.number(4)
            if name == b"general.alignment" and _GGUF_VALUE_BYTES.get(kind) == 4:
                alignment = self.number(4) or alignment
            else:
                self.skip_values(kind)
        for _ in range(tensors):
            self.name()
            if (dimensions := self.number(4)) > 8:
                raise ValueError(dimensions)
            weights = math.prod(self.number(8) for _ in range(dimensions))
            # Of a type that is not listed, only the start is known.
            block, block_bytes = _GGUF_BLOCKS.get(self.number(4), (1, 0))
            end = max(end, self.number(8) + weights // block * block_bytes)
        if end >= 2**63:
            raise ValueError(end)
        position = self.stream.tell()
        return position + -position % alignment + end if tensors else position


def _gguf(stream: BinaryIO, size: int) -> Verdict:
    header = _GgufHeader(stream, size)
    stream.seek(4)
    try:
        if header.number(4) not in (2, 3):
            return None
        expected = header.promised_size()
    except EOFError:
        return "truncated", None
    except (ValueError, RecursionError):
        return "damaged", None
    return ("truncated", expected) if size < expected else None
