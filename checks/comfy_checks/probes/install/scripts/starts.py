"""Recognise the command that starts ComfyUI, and those that activate an environment."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from ...system.command_line import script_index
from .state import UNKNOWN, State, file_name
from .tree import NotFollowed

_PYTHON = re.compile(r"(python[\d.w]*|py)(\.exe)?|\0")
# Programs that run the rest of their command line as it stands.
_WRAPPER = re.compile(
    r"(start|cmd|nohup|time|timeout|nice|ionice|setsid|stdbuf|taskset|numactl|sudo|caffeinate|prime-run"
    r"|gamemoderun|zluda|uv|poetry|pipenv|pixi|conda|mamba|micromamba)(\.exe|\.bat)?"
)
_ONLY_NAMES_IT = re.compile(
    r"echo\W.*|(echo|printf|title|write-\w+|pkill|pgrep|e?grep|find|findstr|wmic)(\.exe)?"
)
_NO_SERVER = {"-h", "--help", "--quick-test-for-ci"}
_ACTIVATE = re.compile(r"activate(\.bat|\.ps1)?")
_CONDA_NAME = ("-n", "--name", "-p", "--prefix")
_MENTION = re.compile(r"""(?:python|\bpy\b|\buv\b|[$%!\0]).{0,500}?(?<![\w.-])main\.py\b""", re.I)


@dataclass
class Start:
    """One way in which a script starts ComfyUI. Any of its texts may hold UNKNOWN."""

    args: list[str]
    python: str
    main: Path | None
    env: dict[str, str | None]
    state: State
    file: Path
    line: int
    # The file that a bare `python` stands for, if the script decides that.
    python_file: Path | None = None
    # Whether a program such as uv chooses the Python.
    python_picked: bool = False


def mentions_start(text: str) -> bool:
    """Whether a line other than a comment or a message looks as if it started ComfyUI."""
    lines = re.sub(r"[\\^`]\n", " ", text).split("\n")
    remark = re.compile(r"[\s@]*(#|::|(rem|echo|printf|title|pkill|pgrep)\b[^&;]*$)", re.I)
    return any(
        "main.py" in line.lower()
        and not remark.match(line)
        and (_MENTION.search(line) or re.match(r"""\s*(set\s+"?)?\$?\w+\s*=""", line, re.I))
        for line in lines
    )


def find_start(words: list[str]) -> tuple[int, int] | None:
    """The positions of the interpreter and of main.py. Raise if ComfyUI may start in some other way."""
    names = [file_name(word) for word in words]
    if _ONLY_NAMES_IT.fullmatch(words[0].lower()) or _NO_SERVER.intersection(words):
        return None
    wrapped = _WRAPPER.fullmatch(names[0])
    pythons = [i for i, name in enumerate(names if wrapped else names[:1]) if _PYTHON.fullmatch(name)]
    for python in pythons:
        index = script_index(words[python + 1 :])
        if index is not None and names[python + 1 + index] == "main.py":
            return python, python + 1 + index
    if names[0] in ("uv", "uv.exe") and "run" in words and "main.py" in names and not pythons:
        return 0, names.index("main.py")
    before_flags = " ".join(names).partition(" --")[0].split()
    hidden = UNKNOWN in before_flags and all(_PYTHON.fullmatch(name) or name == "-s" for name in before_flags)
    if hidden or _MENTION.search(" ".join(words)):
        raise NotFollowed
    return None


def picks_its_own_python(words: list[str]) -> bool:
    """Whether one of these wrappers runs a Python whatever PATH says."""
    return any(re.fullmatch(r"(uv|poetry|pipenv|pixi|sudo)(\.exe)?", file_name(word)) for word in words)


def activated_by(words: list[str], state: State) -> str | None:
    """The conda environment that a command names, or the activate script that it runs."""
    if "run" in words[1:2] and (option := next((w for w in words[:-1] if w in _CONDA_NAME), None)):
        return words[words.index(option) + 1]
    for index, word in enumerate(words[:2]):
        if _ACTIVATE.fullmatch(file_name(word)) and not _ONLY_NAMES_IT.fullmatch(words[0].lower()):
            script = state.path(word)
            # A bare `activate` outside an environment's own folder is conda's.
            own = script and script.parent.name.lower() in ("bin", "scripts")
            # A venv's Activate.ps1 takes only options, some of them with a value.
            given = [] if file_name(word).endswith(".ps1") else words[index + 1 :]
            names = (name for name in given if not name.startswith("-"))
            return next(names, str(script) if own else UNKNOWN)
    return None
