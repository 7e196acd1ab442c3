"""Follow the plain statements of a PowerShell script. What a block in braces sets is unknown."""

from __future__ import annotations

import re

from .shell import LONGEST_VALUE, Shell
from .state import UNKNOWN, State
from .tree import NotFollowed

_QUOTED = r""""[^"]*"?|'(?:[^']|'')*'?|`."""
_VARIABLE = r"\$\{([^}]+)\}|\$((?:env:)?\w+)"
_REDIRECTION = r'(?:(?<!\S)[\d*])?>>?\s*(?:&\d|"[^"]*"|[^\s&|;)]+)'
_SETS_ANYTHING = r"\.\s|(iex|invoke-expression|(set|new|remove|clear)-(variable|item))\b"
_MOVES = {
    **dict.fromkeys(("set-location", "cd", "chdir", "sl"), "cd"),
    **dict.fromkeys(("push-location", "pushd"), "pushd"),
    **dict.fromkeys(("pop-location", "popd"), "popd"),
}
# Their parameters, which may be abbreviated: those that name the folder, and those that take no value.
_FOLDER_PARAMETERS = ("-path", "-literalpath", "-lp", "-pspath")
_SWITCHES = ("-passthru", "-verbose", "-vb", "-debug", "-db", "-usetransaction", "-usetx")


def _folder_in(arguments: list[str], otherwise: str) -> str:
    """The folder among the arguments of Set-Location or Push-Location."""
    words = iter(arguments)
    for word in words:
        if not re.match("-[A-Za-z]", word):
            # The history, and the home folder.
            return UNKNOWN if word in ("-", "+") or word.startswith("~") else word
        name, _colon, value = word.partition(":")
        if any(full.startswith(name.lower()) for full in _FOLDER_PARAMETERS):
            return _folder_in([value or next(words, UNKNOWN)], UNKNOWN)
        if not (value or any(full.startswith(name.lower()) for full in _SWITCHES)):
            next(words, None)
    return otherwise


def _remove_unquoted(pattern: str, text: str) -> str:
    return re.sub(rf"({_QUOTED})|{pattern}", lambda m: m[1] or "", text)


class PowerShell(Shell):
    def run_text(self, text: str, state: State) -> list[State]:
        # What is joined into one line leaves its line ends behind it, so that lines keep their numbers.
        text = re.sub(r"(?s)<#.*?#>", lambda m: "\n" * m[0].count("\n"), text)
        text = "\n".join(_remove_unquoted(r"(?:^|\s)#.*", line) for line in text.split("\n"))
        if re.search(r"""(?m)@["']$""", text):
            raise NotFollowed
        text = re.sub(
            r"(?m)^(?:@\([^()]*\)|[`,][ \t]*\n|.)+",
            lambda m: re.sub(r"`?\n", " ", m[0]) + "\n" * m[0].count("\n"),
            text,
        )
        depth, has_functions = 0, re.search(r"(?im)^\s*function\b", text)
        for self.line, line in enumerate(text.split("\n"), 1):
            line = _remove_unquoted(_REDIRECTION, line)
            for part in re.findall(rf"[{{}}]|(?:{_QUOTED}|\$\{{[^}}]*\}}|[^&|;{{}}])+", line):
                self.step()
                depth += (part == "{") - (part == "}")
                command = "" if part in ("{", "}") else part.strip()
                if not depth and re.match(r"(exit|return)\b", command, re.I):
                    return []
                # A function may be called after its variables have changed.
                scope = state
                if depth and has_functions:
                    scope = state.copy()
                    scope.forget()
                if not command or self._assign(command, state, certain=not depth):
                    continue
                if self._starts_comfyui(command, scope, certain=not depth) and not depth:
                    return []
        return [state]

    def _starts_comfyui(self, command: str, state: State, *, certain: bool) -> bool:
        """Follow a command that is no assignment. It is not `certain` to run if it stands in braces."""
        words = self._words(command, state)
        if not words or (self.activate(words, state) and "run" not in words[1:2]):
            return False
        if words[0].lower() in ("cd..", "cd\\"):
            words = ["cd", words[0][2:]]
        if verb := _MOVES.get(words[0].lower()):
            if certain:
                self.change_folder(verb, _folder_in(words[1:], "." if verb == "pushd" else UNKNOWN), state)
            else:
                state.folder, state.pushed = None, (None,) * (len(state.pushed) + 1)
            return False
        if re.match(r"(if|elseif|while|foreach|for|switch|param)\b|[(\[]", command, re.I):
            return False
        if re.match(_SETS_ANYTHING, command, re.I):
            state.forget()
        return not self.program(words, state.copy())

    def _assign(self, command: str, state: State, *, certain: bool) -> bool:
        found = re.fullmatch(rf"(?:\[[\w\[\]]+\]\s*)?(?:{_VARIABLE})\s*(\+?)=\s*(.*)", command, re.I)
        if not found:
            changed = r"\$(?:script:|global:)?((?:env:)?\w+)(?:\[[^]]*\])?\s*(?:[-+*/]?=|\+\+|\.(?:add|remove)|in\b)"
            names = re.findall(changed, re.sub(_QUOTED, "", command), re.I)
            for name in names:
                self._store(name, [UNKNOWN], state)
            return bool(names)
        name, source = found[1] or found[2], re.sub(r"^@\((.*)\)$", r"\1", found[4])
        rest = re.sub(rf"{_QUOTED}|{_VARIABLE}", "", source, flags=re.I)
        words = self._words(source, state, r"\s,")
        before = self._lookup(name, state) if found[3] else []
        is_list = source != found[4] or "," in rest or isinstance(state.values.get(f"${name.upper()}"), tuple)
        if (
            not certain
            or not re.fullmatch(r"[\s,]*|[\s+]*|[\d.\s,]*", rest)
            or len("".join(words)) > LONGEST_VALUE
        ):
            before, words = [], [UNKNOWN]
        elif "+" in rest or (before and not is_list):
            # Text is joined. Numbers would be added and arrays extended.
            parts = [*before, *(word for word in words if word != "+")]
            plain = len(parts) == len(before[:1]) + rest.count("+") + 1 and not parts[0].isdecimal()
            before, words = [], ["".join(parts) if plain and not is_list else UNKNOWN]
        self._store(name, [*before, *words], state, is_list=is_list)
        return True

    def _store(self, name: str, words: list[str], state: State, *, is_list: bool = False) -> None:
        name = name.upper()
        if name.startswith("ENV:"):
            state.values[name[4:]] = " ".join(words) or None
            state.exported |= {name[4:]}
        else:
            state.values[f"${name}"] = tuple(words) if is_list or len(words) > 1 else "".join(words)

    def _lookup(self, name: str, state: State) -> list[str]:
        name = name.upper()
        given = {"PSSCRIPTROOT": str(self.file.parent), "PWD": str(state.folder or UNKNOWN), "NULL": ""}
        if name.startswith("ENV:"):
            value = state.get(name[4:], self.inherited)
        else:
            value = state.values.get(
                f"${name}", given.get(name, "" if name == "ARGS" and not state.blind else UNKNOWN)
            )
        return list(value) if isinstance(value, tuple) else [value] if value else []

    def _words(self, command: str, state: State, between: str = r"\s") -> list[str]:
        def value(found: re.Match[str]) -> str:
            return " ".join(self._lookup(found[1] or found[2], state))

        def expand(piece: re.Match[str]) -> str:
            if piece[0][0] == "'":
                return piece[0][1:-1].replace("''", "'")
            text = piece[0].strip('"')
            computed = piece[0][0] != '"' and re.search(r"[(,]|\$\w+[.\[]|^--%$", text)
            if computed or re.search(r"\$\(|`|\$(?!env:)\w+:", text, re.I):
                return UNKNOWN
            return re.sub(_VARIABLE, value, text, flags=re.I)

        words = []
        for word in re.findall(rf"(?:{_QUOTED}|[^{between}])+", command):
            if re.fullmatch(r"[$@](env:)?\w+", word, re.I):
                words += self._lookup(word[1:], state)
            else:
                words.append(re.sub(rf"""{_QUOTED}|[^"'`]+""", expand, word))
        return words
