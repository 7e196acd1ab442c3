"""Expand a word as bash does: quotes, variables, substitutions and splitting."""

from __future__ import annotations

import glob
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from .posix_syntax import piece_end
from .shell import LONGEST_VALUE
from .state import UNKNOWN, Value
from .tree import NotFollowed

_NAME = r"[A-Za-z_]\w*|[\d@*#?$!-]"
_PARAMETER = re.compile(rf"(#?)(\d+|{_NAME})(?:\[([@*]|\d+)\])?(?:(:?)([-=+?])(.*))?", re.S | re.A)
# Text with whether it is quoted. None ends a word, between the elements of an array.
_Piece = tuple[str, bool] | None


@dataclass
class Expander:
    get: Callable[[str], Value]
    assign: Callable[[str, Value], None]
    output_of: Callable[[str], str]

    def text(self, word: str) -> str:
        """Without splitting, as in an assignment."""
        return "".join(piece[0] if piece else " " for piece in self._checked(word))

    def pattern(self, word: str) -> str:
        pieces = filter(None, self._checked(word))
        return "".join(glob.escape(text) if quoted else text for text, quoted in pieces)

    def words(self, word: str) -> list[str]:
        if re.match(r"\w+=(.*:)?~", word):
            # bash expands this tilde, and sh does not.
            return [UNKNOWN]
        found: list[str] = []
        open_word = False
        for piece in self._checked(word):
            text, quoted = piece or (" ", False)
            for part in [text] if quoted else filter(None, re.split(r"([ \t\n]+)", text)):
                if not quoted and part[0] in " \t\n":
                    open_word = False
                    continue
                # These expand to file names, or to several words.
                wild = not quoted and re.search(r"[*?]|\[.+\]|\{.*(,|\.\.)", part)
                found += [] if open_word else [""]
                found[-1] += UNKNOWN if wild else part
                open_word = True
        return found

    def _checked(self, word: str) -> list[_Piece]:
        pieces = list(self._pieces(word, quoted=False))
        if sum(len(piece[0]) + 1 for piece in pieces if piece) > LONGEST_VALUE:
            raise NotFollowed
        return pieces

    def _pieces(self, word: str, *, quoted: bool) -> Iterator[_Piece]:
        at = 0
        if not quoted and (home := re.match(r"~([\w+-]*)(?=/|$)", word)):
            yield (UNKNOWN if home[1] else str(self.get("HOME") or UNKNOWN)), True
            at = home.end()
        while at < len(word):
            short = re.compile(rf"""\$(?:{_NAME})|[^$`"'\\]+""", re.A).match(word, at)
            end = short.end() if short else piece_end(word, at, quoted=quoted)
            yield from self._piece(word[at:end], quoted=quoted)
            at = end

    def _piece(self, text: str, *, quoted: bool) -> Iterator[_Piece]:
        if len(text) == 1 or text[0] not in "$`\"'\\" or (quoted and text[0] == "'"):
            yield text, quoted
        elif text == "\\\n":
            return
        elif text[0] == "\\":
            yield (text if quoted and text[1] not in '$`"\\' else text[1]), True
        elif text[0] == "'":
            yield text[1:-1], True
        elif text[0] == '"':
            yield from self._pieces(text[1:-1], quoted=True) if text != '""' else [("", True)]
        elif text.startswith(("$'", "$((")):
            yield UNKNOWN, True
        else:
            for piece in self._substituted(text, quoted=quoted):
                splits_otherwise = (
                    piece and piece[0] and not piece[1] and self.get("IFS") not in (None, UNKNOWN)
                )
                yield (UNKNOWN, True) if splits_otherwise else piece

    def _substituted(self, text: str, *, quoted: bool) -> Iterator[_Piece]:
        if text[0] == "`" or text[1] == "(":
            yield self.output_of(text[1 if text[0] == "`" else 2 : -1]), quoted
            return
        found = _PARAMETER.fullmatch(text[2:-1] if text[1] == "{" else text[1:])
        if found is None:
            yield UNKNOWN, quoted
            return
        count, name, index, colon, operator, other = found.groups()
        value = self.get(name)
        items = [value] if isinstance(value, str) else list(value or ())
        index = name if name in "@*" else index or "0"
        items = items[int(index) :][:1] if index.isdecimal() else items
        joined = " ".join(items)
        is_set = bool(joined if colon else items)
        if value == UNKNOWN or (UNKNOWN in joined and (count or operator)):
            yield UNKNOWN, quoted
        elif count:
            yield str(len(items if index in "@*" else joined)), quoted
        elif operator and is_set == (operator == "+"):
            if operator == "?":
                raise NotFollowed
            if operator == "=":
                self.assign(name, self.text(other))
            yield "", quoted
            yield from self._pieces(other, quoted=quoted)
        elif operator == "+" or index != "@":
            yield ("" if operator == "+" else joined), quoted
        else:
            for number, item in enumerate(items):
                yield from [None, (item, quoted)] if number else [(item, quoted)]
