"""The scripts that node packs add to the page. They are read and never run."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from ...core.text import read_text
from ...evidence.page import PackScripts
from ..comfyui.frontend import size_of
from ..engine.probe import ProbeContext
from .nodes import folders_of

# A larger script is a bundled library, which registers and imports nothing of ComfyUI's.
_LARGEST_SCRIPT = 2**18
_COMMENTS = re.compile(r"^[ \t]*(?:/\*.*?(?:\*/|\Z)|//[^\n]*)", re.M | re.S)
_IMPORT = re.compile(r"""^[ \t]*import\b[\w\s{},*$]{0,2000}["']([./][^"'?#\n]*)""", re.M)
_NAME = re.compile(r"""registerExtension\(\s*\{\s*name:\s*["']([^"'\n]{1,200})["']\s*,""")
_FRONTEND_FOLDERS = ("scripts/", "lib/", "extensions/core/")


def _web_folder(pack: Path) -> Path | None:
    places = (("__init__.py", r"WEB_DIRECTORY(?: *: *str)?"), ("pyproject.toml", "web"))
    for file, name in places:
        if found := re.search(
            rf"""^[ \t]*{name} *= *["']([^"'\n\0]+)["']""", read_text(pack / file) or "", re.M
        ):
            folder = Path(os.path.normpath(pack / found[1]))
            return folder if folder.is_relative_to(pack) else None
    return None


def _scripts(web: Path) -> Iterator[tuple[str, str]]:
    """Give each script under a web folder: the folder of its address, and its text without comments."""
    for folder, children, names in os.walk(web):
        children[:] = sorted(name for name in children if not name.startswith(".") and name != "node_modules")
        address = posixpath.join("/extensions/pack", Path(folder).relative_to(web).as_posix())
        for name in sorted(names):
            if name.endswith(".js") and size_of(path := Path(folder, name)) <= _LARGEST_SCRIPT:
                yield address, _COMMENTS.sub("", read_text(path) or "")


def _examine(pack: Path, web: Path, served: Path) -> PackScripts:
    names: set[str] = set()
    imports: set[str] = set()
    for address, text in _scripts(web):
        names.update(_NAME.findall(text))
        imports.update(posixpath.normpath(posixpath.join(address, to))[1:] for to in _IMPORT.findall(text))
    missing = [to for to in imports if to.startswith(_FRONTEND_FOLDERS) and not size_of(served / to)]
    return PackScripts(pack.name, sorted(names), sorted(missing))


def probe(ctx: ProbeContext) -> None:
    s = ctx.s
    if s.frontend and s.nodes is not None:
        packs, served = (
            folders_of(s, (pack.name for pack in s.nodes if pack.has_init)),
            Path(s.frontend.folder),
        )
        s.scripts = [_examine(pack, web, served) for pack in packs if (web := _web_folder(pack))]
