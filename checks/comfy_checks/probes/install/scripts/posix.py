"""Follow the plain commands of a bash script.

The only condition that is decided is whether a file exists. So a variable that a block may set is
unknown after it, and so are arrays, a function's arguments and the output of programs.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path

from .posix_syntax import Parser, piece_end
from .shell import LONGEST_VALUE, Shell, script_text
from .starts import mentions_start
from .state import UNKNOWN, State, file_name
from .tree import Command, If, Node, NotFollowed

_NAME = r"[A-Za-z_]\w*|[\d@*#?$!-]"
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(\[[^]]*\])?(\+?)=(.*)", re.S)
# The names that ${A:=1} or arithmetic would set.
_SET_INSIDE = re.compile(r"\w+(?=\s*(?:[-+*/%:]?=(?!=)|\+\+|--))|(?<=\+\+|--)\w+")
_SET_BY_BASH = re.compile(
    r"[#?$!-]|BASH\w*|S?RANDOM|SECONDS|HOST(NAME|TYPE)|OSTYPE|E?UID|PPID|OLDPWD|EPOCH\w+|REPLY"
)
_CONDA_SETUP = re.compile(r"\b(conda|mamba|micromamba|pyenv)\b.*\b(hook|init)\b|\b(conda|mamba)\.sh\b")
_FILE_TESTS = {"-e": os.path.exists, "-f": os.path.isfile, "-d": os.path.isdir}
_HARMLESS = (":", "true", "echo", "trap", "shopt", "umask", "ulimit")
# Kept with the variables while `set -a` is on. No variable's name holds an equals sign.
_EXPORT_ALL = "=export"
# Marks in an expanded word: where it splits, and where a quote keeps it even if it is empty.
_SPLIT, _QUOTE = "\1", "\2"


class Posix(Shell):
    def __init__(self, path: Path, env: Mapping[str, str], *, trust_files: bool = True) -> None:
        super().__init__(path, env, trust_files=trust_files)
        self._functions: dict[str, Node] = {}
        # Variables that are local or read-only, so that an assignment to them may not last.
        self._declared: set[str] = set()
        self._depth = 0

    def run_text(self, text: str, state: State) -> list[State]:
        states = [state]
        for node in Parser(text, self._functions).statements():
            states = self.run_each(node, states)
            if any(state.jump in ("break", "continue") for state in states):
                raise NotFollowed
            if all(state.jump for state in states):
                break
        return states

    def run_each(self, node: Node, states: list[State]) -> list[State]:
        """Run a statement, and join the ways that then differ only in their variables."""
        joined: dict[object, State] = {}
        for way in super().run_each(node, states):
            place = (way.jump, way.folder, way.pushed, way.args, way.activated, way.path_at_activation)
            first = joined.setdefault((place, way.blind, way.values.get(_EXPORT_ALL)), way)
            names = first.values.keys() | way.values.keys()
            differing = {
                name for name in names if first.get(name, self.inherited) != way.get(name, self.inherited)
            }
            first.values.update(dict.fromkeys(differing | (first.exported ^ way.exported), UNKNOWN))
            first.exported, first.changed = first.exported | way.exported, first.changed | way.changed
            first.ran_program, first.ok = (
                first.ran_program or way.ran_program,
                way.ok if way.ok == first.ok else None,
            )
        return list(joined.values())

    def _get(self, name: str, state: State) -> str:
        if name.isdecimal():
            given = "".join([str(self.script), *state.args][int(name) :][:1])
            return UNKNOWN if int(name) and UNKNOWN in state.args else given
        if name in ("@", "*"):
            return UNKNOWN if state.args else ""
        own = {"BASH_SOURCE": str(self.file), "PWD": str(state.folder or UNKNOWN)}
        value = UNKNOWN if _SET_BY_BASH.fullmatch(name) else state.get(name, self.inherited)
        return own.get(name, str(value or ""))

    def _expand(self, word: str, state: State, *, split: bool, quoted: bool = False) -> str:
        """Take the quotes off a word, and fill in its variables."""
        text, at = "", 0
        while at < len(word):
            short = re.compile(rf"""\$(?:{_NAME})|[^$`"'\\]+""", re.A).match(word, at)
            end = short.end() if short else piece_end(word, at, quoted=quoted)
            piece, at = word[at:end], end
            if piece[0] == "\\":
                text += "" if piece == "\\\n" else piece if quoted and piece[1:] not in '$`"\\' else piece[1:]
            elif piece in ('"$@"', '"${@}"') and split:
                text += _SPLIT.join(_QUOTE + arg for arg in state.args)
            elif piece[0] == '"' and len(piece) > 1:
                text += _QUOTE + self._expand(piece[1:-1], state, split=False, quoted=True)
            elif piece[0] == "'" and not quoted:
                text += _QUOTE + piece[1:-1]
            else:
                value = self._substitute(piece, state) if piece[0] in "$`" and piece[1:] else piece
                other_split = value != piece and state.values.get("IFS") not in (None, UNKNOWN)
                # These stand for file names, or for several words.
                wild = split and value and (other_split or re.search(r"[*?]|\[.+\]|\{.*(,|\.\.)", value))
                text += UNKNOWN if wild else re.sub(r"[ \t\n]+", _SPLIT, value) if split else value
            if len(text) > LONGEST_VALUE:
                raise NotFollowed
        return text

    def _words(self, written: list[str], state: State) -> list[str]:
        texts = (self._expand(_with_home(word, "^"), state, split=True) for word in written)
        return [word.replace(_QUOTE, "") for text in texts for word in text.split(_SPLIT) if word]

    def _substitute(self, piece: str, state: State) -> str:
        """Give the value of a variable or of a command substitution."""
        piece = piece.replace("BASH_SOURCE[0]", "BASH_SOURCE")
        inside = piece[2:-1] if piece.startswith("${") else piece[1:] if piece[0] == "$" else ""
        if found := re.fullmatch(rf"""(\d+|{_NAME})(?::-([^"'\\~`]*))?""", inside):
            return self._get(found[1], state) or self._expand(found[2] or "", state, split=False, quoted=True)
        if found := re.fullmatch(r"\$\((?!\()(.*)\)|`(.*)`", piece, re.S):
            return self._printed_path(found[1] or found[2] or "", state)
        state.values.update(dict.fromkeys(_SET_INSIDE.findall(piece), UNKNOWN))
        return UNKNOWN

    def _printed_path(self, text: str, state: State) -> str:
        """Give the output of the commands with which scripts find their own folder."""
        words = []
        try:
            match list(Parser(text, {}).statements()):
                case [If(Command(moves), Command(["pwd"]), None)] | [Command(moves), Command(["pwd"])]:
                    words = [*self._words(moves, state), "pwd"]
                case [Command(written)]:
                    words = self._words(written, state)
        except NotFollowed:
            return UNKNOWN
        match [word for word in words if word != "--" and UNKNOWN not in "".join(words)]:
            case ["pwd"]:
                return self._get("PWD", state)
            case ["cd", folder, "pwd"] if self.exists(folder, state) is not False:
                return str(state.path(folder) or UNKNOWN)
            case ["dirname", file]:
                return str(Path(file).parent)
            case ["realpath", file] | ["readlink", "-f", file] if path := state.path(file):
                return os.path.realpath(path)
        return UNKNOWN

    def _assign(self, word: str, state: State) -> str:
        """Carry out a word such as NAME=value, and give the name. A bare name is left as it is."""
        if not (found := _ASSIGNMENT.fullmatch(word)):
            return word
        name, index, adds, text = found.groups()
        value = self._expand(_with_home(text, "^|(?<=:)"), state, split=False).replace(_QUOTE, "")
        unsure = index or re.match(r"\(|\{.*,", text) or name in self._declared
        state.values[name] = UNKNOWN if unsure else (self._get(name, state) if adds else "") + value
        state.exported |= {name} if state.values.get(_EXPORT_ALL) else set()
        return name

    def command(self, node: Command, state: State) -> list[State]:
        count = next(
            (i for i, word in enumerate(node.words) if not _ASSIGNMENT.fullmatch(word)), len(node.words)
        )
        settings, rest = node.words[:count], node.words[count:]
        state.note_changed(self._words(node.writes, state))
        if rest and rest[0] in ("export", "readonly", "local", "declare", "typeset"):
            return self._declare(rest[0], rest[1:], state)
        if rest[:1] == ["let"]:
            rest = ["read", *_SET_INSIDE.findall(" ".join(rest))]
        words, before = self._words(rest, state), state.copy()
        names = {self._assign(word, state) for word in settings}
        if not words:
            return state.ending(None if re.search(r"\$\(|`", "".join(settings)) else True)
        if words[0] in ("eval", "source", ".") and _CONDA_SETUP.search(" ".join(rest)):
            return before.ending(None)
        if words[0] == "eval" and not re.match(r'"?\$\(', "".join(rest[1:])):
            raise NotFollowed
        state.exported |= names
        endings = self._call(words, state)
        for after in endings:
            # What stands before a command is set for that command alone, unless a function exports it.
            after.exported -= names - before.exported
            for name in names:
                after.values.pop(name, None)
            after.values.update({name: before.values[name] for name in names & before.values.keys()})
            after.values.update(dict.fromkeys(names if words[0] in self._functions else (), UNKNOWN))
        return endings

    def _declare(self, verb: str, words: list[str], state: State) -> list[State]:
        options = "".join(word[1:] for word in words if word.startswith("-"))
        if options.strip("xrag"):
            raise NotFollowed
        for word in (word for word in words if not word.startswith("-")):
            # Quotes around the whole assignment mean the same as quotes around its value.
            name = self._assign(re.sub(r'^"(\w+=)', r'\1"', word), state)
            if not name.isidentifier():
                state.forget()
            elif verb not in ("export", "readonly"):
                state.values[name] = UNKNOWN
            self._declared |= set() if verb == "export" else {name}
            state.exported |= {name} if verb == "export" or "x" in options else set()
        return state.ending(True)

    def _call(self, words: list[str], state: State) -> list[State]:
        verb, *args = words
        if verb in self._functions or (verb in ("source", ".") and args):
            return self._subroutine(verb, args, state)
        if verb in ("exec", "command", "builtin", "env") and args and not args[0].startswith("-"):
            child = state.copy()
            while verb == "env" and args[1:] and (found := re.fullmatch(r"(\w+)=(.*)", args[0], re.S)):
                child.values[found[1]], args = found[2], args[1:]
                child.exported |= {found[1]}
            endings = self._call(args, child)
            for after in endings if verb == "exec" else ():
                after.jump = "exit"
            return self.apart(endings, state) if verb == "env" else endings
        if verb in ("cd", "pushd", "popd"):
            folder = args[-1] if args else self._get("HOME", state)
            return self.change_folder(verb, UNKNOWN if folder == "-" else folder, state)
        if verb in ("[", "test"):
            match args[:-1] if verb == "[" else args:
                case [*negated, how, path] if how in _FILE_TESTS and negated in ([], ["!"]):
                    there = self.exists(path, state, _FILE_TESTS[how])
                    return state.ending(None if there is None else there != bool(negated))
            return state.ending(None)
        if verb in ("exit", "return", "break", "continue"):
            if args and verb in ("break", "continue"):
                raise NotFollowed
            # Outside a function or a sourced file, `return` only fails.
            state.jump = verb if verb != "return" or self._depth else None
        elif verb in ("eval", "getopts") or (verb == "unset" and UNKNOWN in "".join(args)):
            state.forget()
        elif verb in ("unset", "read", "mapfile", "readarray") or words[:2] == ["printf", "-v"]:
            for name in filter(str.isidentifier, args):
                state.values[name] = None if verb == "unset" and name not in self._declared else UNKNOWN
        elif verb == "shift":
            state.args = state.args and (UNKNOWN,)
        elif verb == "set":
            for sign in re.findall(r"(?:^| )([-+])\w*(?:a|o allexport)", " ".join(args)):
                state.values[_EXPORT_ALL] = "on" if sign == "-" else None
            if not re.fullmatch(r"( [-+]\w*o \w+| [-+]\w+)*", "".join(f" {arg}" for arg in args)):
                state.args = (UNKNOWN,)
        elif verb not in _HARMLESS:
            return self._program_or_script(words, state)
        return state.ending(True if verb in _HARMLESS else None)

    def _subroutine(self, verb: str, args: list[str], state: State) -> list[State]:
        """Follow a function, or a file that is read with `source`."""
        body = self._functions.get(verb)
        if not body and self.activate(args, state):
            return state.ending(None)
        outer, own_args = state.args, body or args[1:]
        state.args = (UNKNOWN,) if own_args else outer
        self._depth += 1
        endings = self.run(body, state) if body else self.include(args[0], state)
        self._depth -= 1
        for after in endings:
            after.args = outer if own_args else after.args
            after.jump = None if after.jump == "return" else after.jump
        return endings

    def _program_or_script(self, words: list[str], state: State) -> list[State]:
        """Follow another script if it starts ComfyUI. Otherwise it is a program like any other."""
        script, *args = words[1:] if words[1:] and file_name(words[0]) in ("bash", "sh") else words
        path = state.path(script) if script.endswith(".sh") else None
        if not (path and mentions_start(script_text(path) or "")):
            return self.program(words, state)
        child = state.copy()
        child.values = {n: v for n, v in state.values.items() if n in state.exported or n in self.inherited}
        child.args = tuple(args)
        outer, self.script, self._functions = (self.script, self._functions), path, {}
        endings = self.include(script, child)
        self.script, self._functions = outer
        return self.apart(endings, state)


def _with_home(word: str, where: str) -> str:
    """Write a tilde that stands at `where` as $HOME. Any other that bash may expand is unknown."""
    tilde = rf"""("[^"]*"|'[^']*'|\\.)|((?:{where})~(?=[/:]|$))|(?:^|(?<=[=:]))~"""
    return re.sub(tilde, lambda m: m[1] or ('"${HOME:-\0}"' if m[2] else UNKNOWN), word)
