"""Split a bash script into commands, and find the blocks that decide whether those run."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .tree import Block, Command, If, Loop, Node, Not, NotFollowed, Subshell

_ARRAY = re.compile(r"\w+\+?=\(")
_BLANK = r"(?:[ \t]|\\\n)*(?![ \t]|\\\n)(?:#.*(?!.)|(?!#))"
_NEW_LINES = rf"(?:\n{_BLANK})*(?!\n)"
_HERE_DOCUMENT = r"""(?m:<<-?[ \t]*['"]?(\w+)['"]?(?: >&2)?\n(?:.*\n)*?\t*\1$)"""
_END = r"(?![^\s;&|()<>])"
_CLOSERS = rf"(?:then|elif|else|fi|do|done|esac|\}}){_END}|\)|;;|\Z"
_PAIRS = {'"': '"', "`": "`", "$(": ")", "${": "}", "(": ")"}


def piece_end(text: str, at: int, *, quoted: bool = False) -> int:
    """Find where the quotation, substitution, escape or single character at this place ends."""
    if text[at] == "\\":
        return at + 2
    if not quoted and (found := re.compile(r"\$'(?:\\.|[^'\\])*'|'[^']*'", re.S).match(text, at)):
        return found.end()
    opener = next((o for o in _PAIRS if text.startswith(o, at) and not (quoted and o == "(")), None)
    if opener is None:
        if text[at] == "'" and not quoted:
            raise NotFollowed
        return at + 1
    at += len(opener)
    while at < len(text) and text[at] != _PAIRS[opener]:
        if opener == "(" and text[at] == "#" and text[at - 1].isspace():
            at = max(text.find("\n", at), at + 1)
        else:
            at = piece_end(
                text, at, quoted=opener in '"`' or (opener == "${" and (quoted or text[at] == "("))
            )
    if at >= len(text):
        raise NotFollowed
    return at + 1


class Parser:
    def __init__(self, text: str, functions: dict[str, Node]) -> None:
        self._text, self._at, self._functions = text, 0, functions

    def statements(self) -> Iterator[Node]:
        """Give one statement at a time, so that what follows ComfyUI's start need not be understood."""
        try:
            yield from self._statements()
            self._expect(r"\Z")
        except NotFollowed:
            raise NotFollowed(self._line()) from None

    def _line(self) -> int:
        return 1 + self._text.count("\n", 0, self._at)

    def _take(self, pattern: str) -> re.Match[str] | None:
        found = re.compile(rf"{_BLANK}(?:{pattern})").match(self._text, self._at)
        self._at = found.end() if found else self._at
        return found

    def _expect(self, pattern: str) -> re.Match[str]:
        if found := self._take(pattern):
            return found
        raise NotFollowed

    def _word(self) -> str:
        self._take("")
        start, text = self._at, self._text
        while self._at < len(text) and (
            text[self._at] not in " \t\n;&|()<>" or _ARRAY.fullmatch(text, start, self._at + 1)
        ):
            self._at = piece_end(text, self._at)
        return text[start : self._at]

    def _statements(self) -> Iterator[Node]:
        while not self._take(f"{_NEW_LINES}(?={_CLOSERS})"):
            node = self._pipeline()
            while found := self._take(r"(&&|\|\|)"):
                node = (
                    If(node, self._pipeline(), None) if found[1] == "&&" else If(node, None, self._pipeline())
                )
            yield Subshell(node) if self._take("&") else node
            self._take(";(?![;&])")

    def _until(self, closer: str) -> Block:
        block = Block(list(self._statements()))
        self._expect(closer)
        return block

    def _pipeline(self) -> Node:
        self._take(_NEW_LINES)
        if self._take(f"!{_END}"):
            return Not(self._pipeline())
        node = self._statement()
        piped = self._take(r"\|&|\|(?!\|)")
        return Block([Subshell(node), Subshell(self._pipeline())]) if piped else node

    def _statement(self) -> Node:
        node = self._block()
        command = Command([], self._line())
        while True:
            if self._take(_HERE_DOCUMENT):
                continue
            if found := self._take(r"(?:\d*|&)(<<<|>[>&|]?|<&?(?!<))"):
                command.writes += [self._word()] * found[1].startswith(">")
            elif node is None and (word := self._word()):
                command.words.append(word)
            elif node is None and not (command.words or command.writes):
                raise NotFollowed
            else:
                return command if node is None else Block([command, node]) if command.writes else node

    def _block(self) -> Node | None:
        """Read the compound statement that starts here, if one does."""
        if found := self._take(r"function[ \t]+([\w.:-]+)(?:[ \t]*\(\))?|([\w.:-]+)[ \t]*\([ \t]*\)"):
            body = self._pipeline()
            if self._functions.setdefault(found[1] or found[2], body) is not body:
                raise NotFollowed
            return Block([])
        if found := self._take(r"\(\((.*?)\)\)"):
            return Command(["let", found[1]], self._line())
        if found := self._take(r"\[\[\s(?:((?:! )?-[efd] [^\s&|]+)|.*?)\s\]\]"):
            return Command(["test", *(found[1] or "").split()], self._line())
        if found := self._take(rf"(\(|\{{{_END})"):
            return Subshell(self._until(r"\)")) if found[1] == "(" else self._until(r"\}")
        if found := self._take(rf"(?:for|select)[ \t]+(\w+)|(?:while|until){_END}"):
            head: Node = self._until("do")
            head = Command(["read", found[1]], self._line()) if found[1] else head
            return Block([head, Loop(Block([self._until("done"), head]))])
        if self._take(r"case\s.*?\sin\s"):
            return self._case()
        return self._if() if self._take(f"if{_END}") else None

    def _if(self) -> Node:
        test, then = self._until("then"), Block(list(self._statements()))
        closer = self._expect("(elif|else|(?=fi))")[1]
        return If(test, then, self._if() if closer == "elif" else self._until("fi"))

    def _case(self) -> Node:
        if self._expect(rf"{_NEW_LINES}(?:(esac){_END}|[^)\n]+\))")[1]:
            return Block([])
        return If(None, self._until(";;(?!&)|(?=esac)"), self._case())
