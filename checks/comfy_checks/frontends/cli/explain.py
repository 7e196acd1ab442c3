"""`comfy-checks explain`."""

from __future__ import annotations

import argparse
import difflib
import itertools
import re
from collections.abc import Iterator
from urllib.parse import unquote

from ...core import pages
from ...core.articles import ARTICLE_OF, ARTICLES, Section, section_of
from ...core.errors import InputError
from ...core.i18n import _
from ...core.pages import PAGES, Block
from ...core.steps import PROGRAM
from ..output import program, terminal
from ..output.article import show_blocks
from .result import Result, print_json

# Findings that are neither a check's nor a signature's, by their id or its first part.
_OTHER_FINDINGS = {
    "bisect": Section("custom-nodes", "bisect"),
    "changes": Section("after-update", "changes"),
    "flags.effects": section_of("launch-flags"),
    "flags.release": section_of("launch-flags"),
    "log.clean": Section("commands", "log"),
    "log.unrecognised": Section("commands", "log"),
}
_REPAIRS = Section("repairs", "repairs")
# A page's name, at the end of its address on the site, on disk or in the project.
_ADDRESS = re.compile(r"(?:.*[/\\])?([\w-]+)(?:[/\\](?:index\.html)?|(?:\.\w+)?\.md)?(?:#([\w-]*))?")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name",
        nargs="?",
        metavar="ID",
        help=_("the id of a finding, problem, article or repair, or a section's address"),
    )


def _ids() -> Iterator[tuple[str, Section]]:
    """An id with two meanings has the first. Those that take long to load come last."""
    yield from ((problem, section_of(problem)) for problem in ARTICLE_OF)
    yield from ((name, Section(name, "")) for name in PAGES)
    from ...topics.registry import all_checks, all_repairs
    from ...topics.signatures import rule_set

    yield from ((id, check.sections[0]) for id, check in all_checks().items())
    yield from ((id, _REPAIRS) for id in all_repairs())
    for signature in rule_set().signatures:
        yield from ((prefix + signature.id, rule_set().section_of(signature)) for prefix in ("log.", ""))
    yield from _OTHER_FINDINGS.items()


def _addressed(name: str) -> Section | None:
    page, _slash, anchor = name.partition("/")
    if page in PAGES and re.fullmatch(r"[\w-]+", anchor):
        return Section(page, anchor)
    found = _ADDRESS.fullmatch(unquote(name))
    return Section(found[1], found[2] or "") if found and found[1] in PAGES else None


def find(name: str) -> Section:
    """The section that an id or an address stands for."""
    if section := _addressed(name):
        if pages.section(*section):
            return section
        headings = (block.mark for block in pages.page(section.article) if block.kind == "heading")
        known = [pages.short_name(section.article, anchor) for anchor in headings]
    else:
        meanings = (section for id, section in _ids() if id == name)
        if found := next(meanings, None) or _OTHER_FINDINGS.get(name.partition(".")[0]):
            return found
        known = list(dict(_ids()))
    near = difflib.get_close_matches(name, known, 3) + [id for id in known if name and name in id][:5]
    raise InputError(
        _(
            "The handbook has nothing named {name}. Try: {close}",
            name=name,
            close=", ".join(dict.fromkeys(near or (known if section else ARTICLES))),
        )
    )


def _repair(id: str) -> list[Block]:
    """Its row of the table of repairs, and the command that shows its plan."""
    from ...topics.registry import all_repairs

    if (repair := all_repairs().get(id)) is None:
        return []
    rows = itertools.pairwise(pages.section(*_REPAIRS))
    needed = (f"--{option.name}={option.placeholder}" for option in repair.options if option.required)
    return [
        Block("heading", _(repair.title), 2),
        *(Block("text", cell.text) for row, cell in rows if row.mark == "-" and row.text.endswith(f"`{id}`")),
        Block("text", _("This shows its plan, and changes nothing yet:")),
        Block("code", " ".join((PROGRAM, "fix", id, *needed))),
    ]


def _message(id: str) -> list[Block]:
    """A section shows only some of the messages that lead to it."""
    from ...logs.findings import advice_of
    from ...topics.signatures import rule_set

    if (signature := rule_set().by_id.get(id)) is None:
        return []
    examples = [Block("code", example) for example in signature.examples]
    advice = [Block("text", text) for text in advice_of(signature)]
    return [Block("heading", _(signature.summary), 2), *examples, *advice]


def _text_of(name: str, section: Section) -> list[Block]:
    if section == _REPAIRS:
        return _repair(name) or pages.section(*section)
    if name in ARTICLE_OF:
        # Some problems have a repair of the same name.
        return pages.section(*section) + _repair(name)
    return ([] if _addressed(name) else _message(name.removeprefix("log."))) + pages.section(*section)


def _list(*, as_json: bool) -> None:
    titles = {slug: _(article.title) for slug, article in ARTICLES.items()}
    if as_json:
        print_json({"articles": titles})
        return
    console = terminal.open_console()
    terminal.show_rows(console, list(titles.items()))
    terminal.line(console, _("To read one of these articles:"))
    terminal.command_line(console, program.command("explain", "NAME"))


def run(options: argparse.Namespace) -> Result:
    if options.name is None:
        _list(as_json=options.json)
        return Result(0)
    # A finding's first line has a colon after the id, and a name in the text has brackets around it.
    name = options.name.strip(" :[]").lower()
    section = find(name)
    title, blocks = pages.page(section.article)[0].text, _text_of(name, section)
    if options.json:
        address = f"{PAGES[section.article]}/#{section.anchor}".removesuffix("#")
        text = terminal.as_text(lambda console: show_blocks(console, blocks))
        print_json({"article": address, "title": title, "text": text})
        return Result(0)
    console, linked = terminal.open_console(), pages.linked(blocks)
    show_blocks(console, blocks)
    if linked and not options.in_menu:
        terminal.line(console, _("To read a section whose name stands in square brackets:"), style="dim")
        terminal.command_line(console, program.command("explain", "NAME"))
    if section.anchor and not options.in_menu:
        terminal.line(console, _('This is a part of "{title}". To read all of it:', title=title), style="dim")
        terminal.command_line(console, program.command("explain", section.article))
    return Result(0, linked=[*linked, section.article] if section.anchor else [])
