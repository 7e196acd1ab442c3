"""Say why a file that looks like a workflow is none. ComfyUI's page does not open these either."""

from __future__ import annotations

import json
import re
import zipfile
from pathlib import Path

from ..core.i18n import _
from ..core.text import first_few, one_line

ARCHIVES = (b"PK\x03\x04", b"Rar!", b"7z\xbc\xaf", b"\x1f\x8b")
_SAVED_BY_COMFYUI = (".json", ".png", ".webp", ".mp4", ".webm")


def not_a_workflow(path: object) -> str:
    return _(
        "{path} is not a workflow. Give its JSON, or a picture, video or sound that ComfyUI saved.", path=path
    )


def cut_short(path: Path) -> str:
    return _("{path} is cut short or damaged. Download it again.", path=path)


def about_archive(path: Path) -> str:
    try:
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if name.lower().endswith(_SAVED_BY_COMFYUI)]
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        names = []
    said = _("{path} is an archive. Unpack it, and give the workflow that is inside.", path=path)
    return f"{said} ({', '.join(map(one_line, first_few(names, 3)))})" if names else said


def _about_json(path: Path, text: str) -> str:
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        before, after = text[: error.pos].rstrip(), text[error.pos :]
        # Newer Pythons point at the comma, and older ones at the bracket after it.
        if re.match(r",?\s*[]}]", after) and "," in (before[-1:], after[:1]):
            line = error.lineno if after.startswith(",") else before.count("\n") + 1
            return _(
                "{path} has a comma before a closing bracket, in line {line}. Remove that comma.",
                path=path,
                line=line,
            )
        if error.msg == "Extra data":
            return _(
                "{path} has further text after its JSON, from line {line}. Remove that.",
                path=path,
                line=error.lineno,
            )
        if text.rstrip().endswith("}") and not error.msg.startswith("Unterminated") and after.strip():
            return _(
                "{path} is not valid JSON, at line {line}, column {column}. Correct it there, or download it again.",
                path=path,
                line=error.lineno,
                column=error.colno,
            )
    except (ValueError, RecursionError):
        pass
    return cut_short(path)


def about_text(path: Path, text: str) -> str:
    """Name the cause for a text that is not JSON."""
    start = text[:4096].lstrip().lower()
    if start.startswith("{"):
        return _about_json(path, text)
    if start.startswith(("<!doctype html", "<html", "<head")):
        return _(
            "{path} is a web page, not the workflow that it shows. Use the page's download button: on GitHub, Download raw file.",
            path=path,
        )
    if start.startswith("version https://git-lfs"):
        return (
            _("{path} is a Git LFS pointer.", path=path)
            + " "
            + _("Get the file with the download button on its page.")
        )
    if (brace := re.search(r'\{\s*"', text)) and re.search(
        r'"(?:class_type|last_node_id|widgets_values)"', text
    ):
        return _(
            "{path} has other text around the workflow, such as a Markdown fence. "
            "Keep only the JSON, from the first brace in line {line} to its last, and save that as a .json file.",
            path=path,
            line=text.count("\n", 0, brace.start()) + 1,
        )
    return not_a_workflow(path) if text.strip() else _("{path} is empty.", path=path)
