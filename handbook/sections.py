"""An article's sections, read from its Markdown."""

from __future__ import annotations

import re
from typing import NamedTuple

from comfy_checks.core.addresses import Section
from comfy_checks.core.articles import ARTICLES
from comfy_checks.core.i18n import _, current_language

from .notebooks import article_source

HEADING = re.compile(r"^#{2,4} (?:\d+\. )?(.+) \{#([\w-]+)\}$", re.M)


class Text(NamedTuple):
    """A heading without its number, and what follows up to the next heading of any level."""

    title: str
    body: str


def sections_in(markdown: str) -> dict[str, Text]:
    _top, *parts = HEADING.split(markdown)
    return {anchor: Text(title, body) for title, anchor, body in zip(*[iter(parts)] * 3, strict=True)}


def text_of(section: Section) -> Text:
    return sections_in(article_source(section.article, current_language()))[section.anchor]


def title_of(section: Section) -> str:
    """What a link to it says. A problem's name tells more than its heading, which may be a mere step."""
    problems = ARTICLES[section.article].problems
    return _(problems[section.anchor]) if section.anchor in problems else text_of(section).title


def messages_in(markdown: str) -> set[str]:
    """The signatures whose examples it shows."""
    return {id for call in re.findall(r"messages\((.*?)\)", markdown) for id in re.findall(r'"(.*?)"', call)}
