"""What a git checkout's own files say. git itself is not needed: a portable install has none."""

from __future__ import annotations

import hashlib
import os
import re
from pathlib import Path

from ..core.text import read_text
from ..evidence.contents import Checkout
from .probe import Visit

_SHORT = 10
_COMMIT = r"[0-9a-f]{40,64}"


def _text(path: Path) -> str:
    return read_text(path) or ""


def _git_folder(folder: Path) -> Path:
    """In a submodule or a work tree, .git is a file that names the folder."""
    named = re.match(r"gitdir: *(.+)", _text(folder / ".git"))
    return folder / (named[1].strip() if named else ".git")


def repository(address: str) -> str:
    """The owner and name in an address. They stay the same through a mirror, or with a branch."""
    path = re.split(r"[#?]", address.strip().lower().replace("\\", "/"))[0]
    path = re.sub(
        r"/archive/.*|\.git(?:@.*|/*)$|(?<!/git)(?<!^git)@[^:]*$|/+$", "", re.sub(r"//[^/]*@", "//", path)
    )
    return "/".join(re.split(r"[/:]", path)[-2:])


def read_checkout(folder: Path) -> Checkout:
    git = _git_folder(folder)
    if not (head := _text(git / "HEAD").strip()):
        return Checkout()
    shared = git / _text(git / "commondir").strip()
    if head.startswith("ref: "):
        packed = re.search(rf"(?m)^({_COMMIT}) {re.escape(head[5:])}$", _text(shared / "packed-refs"))
        head = _text(shared / head[5:]).strip() or (packed[1] if packed else "")
    origin = re.search(r'\[remote "origin"\][^\[]*?\burl *= *(.+)', _text(shared / "config"))
    marks = {"MERGE_HEAD": "merge", "rebase-merge": "rebase", "rebase-apply": "rebase"}
    return Checkout(
        head[:_SHORT] if re.fullmatch(_COMMIT, head) else None,
        hashlib.sha256(repository(origin[1]).encode()).hexdigest()[:_SHORT] if origin else None,
        next((action for name, action in marks.items() if os.path.lexists(git / name)), None),
    )


def read_reflog(folder: Path) -> list[tuple[int, str | None, str]]:
    """Each time that the checkout moved, with the commits before and after. A clone has none before."""
    lines = re.findall(
        rf"(?m)^({_COMMIT}) ({_COMMIT}) [^\t\n]*> (\d{{1,10}}) ", _text(_git_folder(folder) / "logs/HEAD")
    )
    return [
        (int(time), old[:_SHORT] if old.strip("0") else None, new[:_SHORT])
        for old, new, time in lines
        if old != new
    ]


def probe(v: Visit) -> None:
    if v.target.root:
        v.s.checkout = read_checkout(v.target.root)
