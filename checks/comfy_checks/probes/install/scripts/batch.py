"""Follow a batch file as cmd would."""

from __future__ import annotations

import functools
import operator
import os
import re

from ...system.command_line import split_windows, windows_argv
from .batch_syntax import Statement
from .shell import LONGEST_VALUE, Shell
from .state import UNKNOWN, State, distinct, file_name
from .tree import Command, NotFollowed

_PERCENT = r"%%|%\*|%(~[a-z]*)?(\d)|%([^%\n]+)%|%"
_CHANGING = ("DATE", "TIME", "RANDOM", "ERRORLEVEL", "CMDCMDLINE")
_COMPARISONS = {"equ": "eq", "neq": "ne", "lss": "lt", "leq": "le", "gtr": "gt", "geq": "ge"}
_HARMLESS = r"(echo|title|pause|cls|color|chcp|mode|timeout|prompt)\b"
# Kept with the variables, since endlocal restores it with them. No variable's name holds an equals sign.
_DELAYED = "=delayed"


class Batch(Shell):
    path_separator = ";"
    looks_here_first = True
    _lines: list[str]

    def run_text(self, text: str, state: State) -> list[State]:
        outer, self._lines = getattr(self, "_lines", []), text.split("\n")
        try:
            return self._run_from(0, state)
        finally:
            self._lines = outer

    def _run_from(self, start: int, entry: State) -> list[State]:
        depth, waiting, seen, ended = len(entry.scopes), [(start, entry)], set(), []
        while waiting:
            index, state = waiting.pop()
            if state.jump and state.jump.startswith(":"):
                index, state.jump = self._label(state.jump, index), None
            if state.jump or index >= len(self._lines):
                while len(state.scopes) > depth:
                    self._end_local(state)
                state.jump = "exit" if state.jump == "exit" else None
                ended += state.ending(None)
            elif (place := (index, state.key())) not in seen:
                seen.add(place)
                self.line = index + 1
                statement = Statement(self._lines, index, functools.partial(self._expand, state))
                waiting += [(statement.end, after) for after in self.run(statement.node, state)]
        return distinct(ended)

    def _label(self, label: str, after: int) -> int:
        """Find the line after a label. cmd searches on from where it is, and then from the top."""
        wanted = re.compile(rf"[\s@]*{re.escape(label)}(?![^\s:+&|<>])", re.I)
        indices = list(range(len(self._lines)))
        for index in indices[after:] + indices[:after]:
            if wanted.match(self._lines[index]):
                return index + 1
        raise NotFollowed

    def _variable(self, name: str, state: State) -> str:
        name, edits, _edit = name.upper().partition(":")
        if name == "CD" and name not in state.values:
            return str(state.folder or UNKNOWN)
        value = state.get(name, self.inherited)
        return UNKNOWN if edits or (value is None and name in _CHANGING) else str(value or "")

    def _expand(self, state: State, line: str) -> str:
        def value(found: re.Match[str]) -> str:
            if found[3]:
                return self._variable(found[3], state)
            if not found[2]:
                return {"%%": "%", "%*": " ".join(state.args), "%": ""}[found[0]]
            form = (found[1] or "").lower()
            if found[2] == "0":
                own = {"~dp": f"{self.file.parent}{os.sep}", "~d": self.file.drive, "~f": str(self.file)}
                return {**own, "~n": self.file.stem, "~nx": self.file.name}.get(form, UNKNOWN)
            given = "".join(state.args[int(found[2]) - 1 :][:1])
            return given and {"": given, "~": given.strip('"')}.get(form, UNKNOWN)

        expanded = re.sub(_PERCENT, value, line, flags=re.I)
        self.step(expanded)
        return expanded

    def _expand_delayed(self, text: str, state: State) -> str:
        if "!" not in text or not state.values.get(_DELAYED):
            return text
        if "^" in text:
            return re.sub(r"\^.|![^!]*!?", UNKNOWN, text)
        text = re.sub(r"!([^!]+)!|!", lambda m: self._variable(m[1], state) if m[1] else "", text)
        return text if len(text) <= LONGEST_VALUE else UNKNOWN

    def holds(self, words: list[str], state: State) -> bool | None:
        words = [self._expand_delayed(word, state) for word in words]
        fold = words[-1] == "/i"
        words = words[:-1] if fold else words
        if UNKNOWN in "".join(words):
            return None
        if len(words) == 2:
            if words[0].lower() == "defined":
                value = self._variable(words[1], state)
                return None if value and not value.strip(UNKNOWN) else bool(value)
            return self.exists(words[1].replace('"', ""), state) if words[0].lower() == "exist" else None
        left, how, right = (word.lower() if fold else word for word in words)
        how = _COMPARISONS.get(how.lower(), "==")
        if how != "==" and all(re.fullmatch(r"0|-?[1-9]\d{0,8}", side) for side in (left, right)):
            return bool(getattr(operator, how)(int(left), int(right)))
        if how == "==" or (how in ("eq", "ne") and not re.match(r"[-+\d]", left)):
            return (left == right) == (how != "ne")
        return None

    def command(self, node: Command, state: State) -> list[State]:
        state.note_changed(node.writes)
        return self._line(self._expand_delayed(node.words[0], state), state)

    def _line(self, text: str, state: State, *, called: bool = False) -> list[State]:
        found = re.match(r"([a-z]+)(?:[\s,;]+|(?=[:/])|(?<=cd)(?=[.\\])|$)(.*)", text, re.I | re.S)
        verb, rest = (found[1].lower(), found[2]) if found else ("", "")
        if not text.strip() or re.fullmatch("[a-z]:", text.strip(), re.I):
            return state.ending(True)
        if re.match(_HARMLESS + r"(?![-_]|\.(bat|cmd)\b)", text, re.I):
            return state.ending(True if verb == "echo" else None)
        if verb == "set":
            return self._set(rest, state)
        if verb in ("cd", "chdir", "pushd", "popd"):
            folder = re.sub(r"(?i)^/d\s*", "", rest).replace('"', "").strip()
            return self.change_folder(verb, folder or ".", state)
        if verb == "call":
            if "%" in rest or "^" in rest:
                raise NotFollowed
            return self._line(rest, state, called=True)
        if self._steer(verb, rest, state):
            return state.ending(None if state.jump else True)
        return self._start(text, state, called=called)

    def _steer(self, verb: str, rest: str, state: State) -> bool:
        """Carry out a jump or another change to cmd's own state. False if the command is none of these."""
        if verb == "goto":
            label = "".join(rest.lstrip(":").split()[:1])
            if UNKNOWN in label or not label:
                raise NotFollowed
            state.jump = "return" if label.lower() == "eof" else f":{label}"
        elif verb == "exit":
            state.jump = "return" if "/b" in rest.lower() else "exit"
        elif verb == "setlocal":
            state.scopes += (tuple(state.values.items()),)
            state.pushed += (state.folder,)
            if found := re.search("(en|dis)abledelayedexpansion", rest.lower()):
                state.values[_DELAYED] = "on" if found[1] == "en" else None
        elif verb == "endlocal":
            self._end_local(state)
        elif verb == "shift":
            if rest.strip():
                raise NotFollowed
            state.args = state.args[1:]
        elif verb == "path" and rest:
            self._set(f"PATH={rest.removeprefix('=')}", state)
        else:
            return False
        return True

    def _end_local(self, state: State) -> None:
        """Restore the variables and the working folder that `setlocal` saved."""
        if state.scopes:
            state.values, state.scopes = dict(state.scopes[-1]), state.scopes[:-1]
            self.change_folder("popd", "", state)

    def _set(self, text: str, state: State) -> list[State]:
        values: dict[str, str | None] = {}
        if found := re.fullmatch(r'/a\s*"?(\w+)\s*=\s*(0|[1-9]\d{0,8})"?\s*', text, re.I):
            values[found[1]] = found[2]
        elif text[:2].lower() == "/a":
            values = dict.fromkeys(re.findall(r"([\w\0]+)\s*[-+*/%&|^<>]*=", text[2:]), UNKNOWN)
        elif found := re.match(r'/p\s*"?([^=]*)=', text, re.I):
            values[found[1]] = UNKNOWN
        elif found := re.match(r'"([^=]+)=(.*)"', text) or re.match(r'"?([^=]+)=(.*)', text):
            values[found[1]] = found[2] or None
        # If the name itself is not known, any variable may have been set.
        if UNKNOWN in "".join(values or text):
            state.forget()
        for name, value in values.items():
            if name and UNKNOWN not in name:
                state.values[name.upper()] = value
                state.exported |= {name.upper()}
        return state.ending(None if text.startswith("/") else True)

    def _start(self, text: str, state: State, *, called: bool) -> list[State]:
        """Follow a command that names a label, another batch file or a program."""
        first, *args = re.findall(r'(?:"[^"]*"?|[^\s"])+', text)
        name = first.replace('"', "")
        if self.activate(split_windows(text)[:4], state) and "run" not in args[:1]:
            return state.ending(None)
        if re.fullmatch(r"vcvars(64|all)\.bat", file_name(name)):
            return self._visual_studio(name, state)
        beside = [name + suffix for suffix in (".bat", ".cmd") if self.exists(name + suffix, state)]
        if not (name.startswith(":") or beside or name.lower().endswith((".bat", ".cmd"))):
            if called and name == UNKNOWN and not args:
                state.forget()
                return state.ending(None)
            words = [name, *windows_argv(text.lstrip()[len(first) :])]
            if name.lower() == "start" and (moved := re.search(r'(?i)\s/d\s*("[^"]*"|\S+)', text)):
                child = state.copy()
                child.folder = state.path(moved[1].strip('"'))
                return self.apart(self.program(words, child), state)
            return self.program(words, state)
        if re.search("[=,;]", re.sub('"[^"]*"', "", " ".join(args))):
            # %1 ends at these signs and %* keeps them, which one list of arguments cannot express.
            args = [UNKNOWN] * 9
        outer, state.args = state.args, tuple(args)
        if name.startswith(":"):
            endings = self._run_from(self._label(name, self.line), state)
        else:
            endings = self.include(next(iter(beside), name), state)
        for after in endings:
            # Without `call`, cmd never comes back from another batch file.
            after.args, after.jump = outer, after.jump or (None if called or after.ok is False else "return")
        return endings

    def _visual_studio(self, script: str, state: State) -> list[State]:
        """Put cl on PATH, as Visual Studio's script would. The script itself is too involved to follow."""
        path = state.path(script)
        tools = path.parent.glob("../../Tools/MSVC/*/bin/Hostx64/x64") if path else ()
        if newest := max(tools, default=None):
            self._set(f"PATH={os.path.normpath(newest)};{self._variable('PATH', state)}", state)
        return state.ending(None)
