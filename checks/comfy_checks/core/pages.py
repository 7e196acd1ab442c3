"""The handbook's pages as plain text, so that they can be read with no site and no browser."""

from __future__ import annotations

import functools
import importlib
import json
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from .articles import ARTICLES
from .errors import InputError
from .html import escaped
from .i18n import _, current_language
from .packed import packed_text

# Each page's name here, with its place on the site.
PAGES = {
    **{slug: f"articles/{slug}" for slug in ARTICLES},
    **{name: name for name in ("doctor", "repairs")},
    **{name: f"reference/{name}" for name in ("commands", "installs", "report")},
}
Kind = Literal["heading", "text", "item", "label", "setup", "code"]


class Block(NamedTuple):
    """A label or a setup names the deeper blocks after it. A setup is a kind of install with a shell."""

    kind: Kind
    text: str
    # A heading's level, or how far anything else is indented.
    depth: int = 0
    # A heading's anchor, an item's bullet, or a setup's shell and Python with a space between them.
    mark: str = ""


def packed_path(name: str, code: str) -> str:
    """Where the wheel and the one-file doctor keep a page, inside the package."""
    return f"text/{code}/{name}.json"


def _from_checkout(name: str, code: str) -> list[Block]:
    """A checkout has only the page's source, and the tool that the wheel's build runs on it."""
    if (root := str(Path(__file__).parents[3])) not in sys.path:
        sys.path.append(root)
    try:
        return list(importlib.import_module("handbook.site.plain_text").blocks(name, code))
    except ModuleNotFoundError as error:
        raise InputError(
            _("This copy cannot show the handbook without {name}. Install it again.", name=error.name)
        ) from error


@functools.cache
def _page(name: str, code: str) -> list[Block]:
    try:
        text = packed_text("comfy_checks", packed_path(name, code))
    except OSError:
        return _from_checkout(name, code)
    return [Block(*fields) for fields in json.loads(text)]


def page(name: str) -> list[Block]:
    """The first block is the title."""
    return _page(name, current_language())


def section(name: str, anchor: str) -> list[Block]:
    """A heading and all that stands under it. With no anchor, that is the whole page."""
    blocks = page(name)
    headings = [(index, block) for index, block in enumerate(blocks) if block.kind == "heading"]
    for start, heading in headings:
        if heading.mark == anchor:
            ends = (index for index, block in headings if index > start and block.depth <= heading.depth)
            return blocks[start : next(ends, None)]
    return []


def short_name(name: str, anchor: str) -> str:
    """What to give `explain` for a section. No shell needs it quoted."""
    if name in ARTICLES and anchor in ARTICLES[name].problems:
        return anchor
    return f"{name}/{anchor}" if anchor else name


def linked(blocks: Iterable[Block]) -> list[str]:
    """The short names of the sections that a text refers to. Each stands in square brackets."""
    prose = re.sub("`[^`]*`", "", "\n".join(block.text for block in blocks if block.kind != "code"))
    return list(dict.fromkeys(re.findall(r" \[([\w/-]+)\]", prose)))


def _block_html(block: Block) -> str:
    if block.kind == "code":
        inside = "<pre>" + "<br>".join(map(escaped, block.text.split("\n"))) + "</pre>"
    else:
        text = re.sub("`([^`]+)`", r"<code>\1</code>", escaped(block.text))
        bullet = f"{block.mark.strip() or '&nbsp;'} " if block.kind == "item" else ""
        inside = f"<p>{bullet}{text}</p>" if block.kind in ("text", "item") else f"<p><b>{text}</b></p>"
    return f'<div style="margin-left:{0 if block.kind == "heading" else block.depth}em">{inside}</div>'


def folded_html(name: str, anchor: str) -> str:
    """A section for a notebook, which opens with a click."""
    title = escaped(_('Read it in the handbook: "{title}"', title=page(name)[0].text))
    inside = "".join(map(_block_html, section(name, anchor)))
    return f'<details class="cc tex2jax_ignore mathjax_ignore"><summary>{title}</summary>{inside}</details>'
