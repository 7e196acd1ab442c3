"""Joining the rows into which a narrow console broke a log's long lines.

A copy of a console does not say how wide it was, nor which rows go on in the next. The widest row
gives the width, and a full row goes on unless the next one looks like the beginning of a line.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterator

from .floods import PASSING_MARKS
from .lines import Line
from .patterns import regex
from .source import decode_line, shorten

# The width is judged by this many rows, and by this many breaks among them.
SAMPLE_ROWS, SAMPLE_BREAKS = 2000, 40
NARROWEST, WIDEST = 40, 400
# At a console's usual width one break shows that the log is wrapped. At another it takes two, or a cut word or quotation.
USUAL_WIDTHS = (80, 120)
# Characters that take two columns.
WIDE = r"[\u2e80-\ud7ff\uf900-\uff60]"
# An indented row, a name in brackets, or the beginning of a sentence.
LINE_START = r"^(?:  |\[[A-Z]|[A-Z][a-z]+(?: [a-z]+)+[ :])"
# A row with a mark begins a line if it begins with one of these.
MARK_START = r"^[A-Z!#*-]"

Parser = Callable[[bytes], Line]


def _columns(text: str) -> int:
    return len(text) + len(regex(WIDE).findall(text))


class Console:
    """A console of one width, and the breaks that it would have made."""

    def __init__(self, width: int, parse: Parser) -> None:
        self._width, self._parse = width, parse

    def _room(self, row: bytes) -> int:
        """The columns that a row leaves free. Some programs count bytes."""
        return 0 if len(row) == self._width else max(0, self._width - _columns(decode_line(row)))

    def _may_break(self, row: bytes, following: bytes) -> bool:
        """Whether the next row's first word would not have fitted into this one, and may belong to its line."""
        if not (row and following) or self._room(row) > len(following.split(b" ")[0]):
            return False
        # A time stamp, a colour or a launcher's prefix stands only at the beginning of a line.
        return decode_line(following).lstrip(" ")[:1] == self._parse(following).text[:1]

    def _meanings(self, *rows: bytes) -> set[str]:
        """The names of all that is recognised in these rows."""
        names: set[str] = set()
        for line in map(self._parse, rows):
            names.update(line.marks, line.facts, (match.signature.id for match in line.matches))
            names.update(["a frame"] if line.frame else [])
        return names.difference(PASSING_MARKS)

    def _mending(self, line: bytes, row: bytes, following: bytes) -> bytes | None:
        """The text that joins a line to the next row, if together they hold a message that neither holds alone."""
        if self._parse(following).code:
            return None
        apart = self._meanings(line, following)
        glues = (b"", b" ") if self._room(row) <= 1 else (b" ",)
        return next((glue for glue in glues if self._meanings(line + glue + following) - apart), None)

    def _continuing(self, row: bytes, following: bytes) -> bytes | None:
        """The text that joins a full row to the next, or None if the next begins a line."""
        room, text = self._room(row), decode_line(following)
        if room > 1 or row[:8] == following[:8]:
            return None
        line = self._parse(following)
        marks = {*line.marks, *line.facts}.difference(PASSING_MARKS)
        if line.exception or line.frame or (marks and re.match(MARK_START, text)):
            return None
        if re.match(LINE_START, text, re.ASCII) and not (room and row.endswith(b":")):
            return None
        # The last column held a space, or was too narrow for a wide character.
        glue = b" " if room and not regex(WIDE).match(text) else b""
        return None if marks and marks - self._meanings(row + glue + following) else glue

    def wrapped(self, rows: list[bytes]) -> bool:
        """Whether these rows show that a console of this width broke them."""
        pairs = (pair for pair in itertools.pairwise(rows) if self._may_break(*pair))
        breaks = set()
        for row, following in itertools.islice(pairs, SAMPLE_BREAKS):
            if self._mending(row, row, following) is not None:
                return True
            if self._continuing(row, following) == b"":
                breaks.add(row)
                cut = row.count(b'"') % 2 or re.fullmatch(rb"[\w.,'\")>-]+", following)
                if not following[:1].isupper() and (cut or self._width in USUAL_WIDTHS):
                    return True
        return len(breaks) > 1

    def joined(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        line: bytes | None = None
        row = b""
        for block in blocks:
            lines = []
            for following in _rows(block):
                glue = None
                if line and self._may_break(row, following):
                    glue = self._mending(line, row, following)
                    glue = self._continuing(row, following) if glue is None else glue
                if line and glue is not None:
                    line = shorten(line + glue + following)
                else:
                    lines += [] if line is None else [line]
                    line = following
                row = following
            if lines:
                yield b"\n".join(lines)
        yield line or b""


def _rows(block: bytes) -> list[bytes]:
    """Split a block into rows without their trailing spaces, since some consoles pad every row and others trim it."""
    return [shorten(row).rstrip(b" ") for row in block.split(b"\n")]


def unwrapped(blocks: Iterator[bytes], parse: Parser) -> Iterator[bytes]:
    """The same blocks of lines, with each wrapped line made whole."""
    head: list[bytes] = []
    rows: list[bytes] = []
    while len(rows) < SAMPLE_ROWS and (block := next(blocks, None)) is not None:
        head.append(block)
        rows += _rows(block)
    del rows[SAMPLE_ROWS:]
    blocks = itertools.chain(head, blocks)
    texts = [decode_line(row) for row in rows]
    # A console counts columns, and other programs count characters.
    for width in dict.fromkeys(max(map(measure, texts)) for measure in (_columns, len)):
        console = Console(width, parse)
        if NARROWEST <= width <= WIDEST and console.wrapped(rows):
            return console.joined(blocks)
    return blocks
