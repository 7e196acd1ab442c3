"""Parse one statement of a batch file. As in cmd, %NAME% is expanded first, for a whole block at once."""

from __future__ import annotations

import re
from collections.abc import Callable

from .state import UNKNOWN
from .tree import Block, Command, Condition, If, Loop, Node, Not, NotFollowed, Subshell

_WORD = r'(?:"[^"\n]*"|[^\s"=&|<>^,;])+'
_CONDITIONS = (
    rf"(exist|defined|errorlevel)[ \t]+({_WORD})",
    rf"({_WORD})[ \t]*(==)[ \t]*({_WORD})",
    rf"({_WORD})[ \t]+(equ|neq|lss|leq|gtr|geq)[ \t]+({_WORD})",
)
_REDIRECTION = r'(?:(?<![^\s")(&|])\d)?(>>?|<)[ \t]*(&\d|(?:"[^"\n]*"|[^\s"&|<>)])+)'
_FOR = r"""for\s(?:"[^"\n]*"|\^.|[^"^%\n])*%\S\s+in\s*\("""
# The one that binds least tightly comes first.
_OPERATORS = (r"&(?!&)", r"\|\|", "&&", r"\|(?!\|)")


def _joined(left: Node, operator: str, right: Node) -> Node:
    match operator:
        case "&":
            return Block([left, right])
        case "&&":
            return If(left, right, None)
        case "||":
            return If(left, None, right)
    return Block([Subshell(left), Subshell(right)])


def _written(redirection: re.Match[str]) -> list[str]:
    """The file that a redirection writes to, if any."""
    sign, file = redirection.groups()
    return [] if sign == "<" or file.startswith("&") else [file]


class Statement:
    """The statement that begins in line `start`. `end` is the index of the line after it."""

    def __init__(self, lines: list[str], start: int, expand: Callable[[str], str]) -> None:
        self._lines, self.end, self._expand = lines, start, expand
        self._text, self._at = "", 0
        # How many brackets, and how many `for` loops, enclose this place.
        self._depth = self._loops = 0
        self._next_line()
        self.node = self._chain()
        if self._text[self._at :].strip():
            raise NotFollowed(self.end)

    def _next_line(self) -> None:
        if self.end >= len(self._lines):
            raise NotFollowed(self.end)
        self._text, self._at = self._expand(self._lines[self.end]), 0
        self.end += 1

    def _take(self, pattern: str, skip: str = r"[ \t]*") -> re.Match[str] | None:
        found = re.compile(f"{skip}(?:{pattern})", re.I).match(self._text, self._at)
        self._at = found.end() if found else self._at
        return found

    def _without_loop_names(self, text: str) -> str:
        # `for /f` with several tokens also sets the letters after the one that it names.
        return re.sub(r"%(?:~[a-z]*)?[A-Za-z]", UNKNOWN, text) if self._loops else text

    def _chain(self, level: int = 0) -> Node:
        if level == len(_OPERATORS):
            return self._single()
        left = self._chain(level + 1)
        found = self._take(f"({_OPERATORS[level]})")
        return _joined(left, found[1], self._chain(level)) if found else left

    def _single(self) -> Node:
        self._take(r"[@\s,;]*")
        if self._take(r"(rem(\s|$)|:).*") or (not self._depth and self._take(r"\).*")):
            return Block([])
        if self._take(r"\("):
            return self._block()
        if self._take(r"if\s"):
            return self._if()
        if self._take(_FOR):
            return self._for()
        return self._command()

    def _block(self) -> Node:
        statements: list[Node] = []
        self._depth += 1
        while not self._take(r"\)"):
            if self._take("$"):
                self._next_line()
                continue
            before = self.end, self._at
            statements.append(self._chain())
            if before == (self.end, self._at):
                raise NotFollowed(self.end)
        self._depth -= 1
        while found := self._take(_REDIRECTION):
            statements.append(Command([""], self.end, _written(found)))
        return Block(statements)

    def _if(self) -> Node:
        fold, negated = self._take(r"/i\s"), self._take(r"not\s")
        found = next(filter(None, map(self._take, _CONDITIONS)), None)
        if found is None:
            raise NotFollowed(self.end)
        test = Condition([*map(self._without_loop_names, found.groups()), *(["/i"] if fold else [])])
        nested = self._take(r"(?=if\s)")
        then = self._chain()
        otherwise = self._chain() if self._take(r"else\b") else None
        if nested and isinstance(then, If) and not otherwise:
            # In `if a if b (x) else (y)`, Wine gives the else to the first if. Both readings are followed.
            otherwise = If(Condition([UNKNOWN]), then.otherwise, None)
        return If(Not(test) if negated else test, then, otherwise)

    def _for(self) -> Node:
        while not self._take(r'(?:"[^"]*"|\^.|[^"^])*?\)\s*do\b'):
            self._next_line()
        self._loops += 1
        body = self._chain()
        self._loops -= 1
        return Loop(body)

    def _command(self) -> Node:
        command, text = Command([], self.end), ""
        plain = r'"[^"]*"?|[^&|<>^)"\d]+|\d' + ("" if self._depth else r"|\)")
        while True:
            if found := self._take(_REDIRECTION, ""):
                command.writes += _written(found)
            elif self._take(r"\^$", ""):
                if self.end == len(self._lines):
                    break
                # The caret also escapes the first character of the next line.
                self._next_line()
                self._text = "^" + self._text if self._text else ""
            elif found := self._take(rf"\^(.)|({plain})", ""):
                text += found[1] or found[2]
            else:
                break
        command.words = [self._without_loop_names(text).lstrip()]
        return command
