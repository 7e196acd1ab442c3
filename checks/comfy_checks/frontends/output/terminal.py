"""Findings in a terminal."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from ...core import links
from ...core.articles import ARTICLES
from ...core.findings import Finding
from ...core.i18n import _
from ...core.status import ALARMS, label
from ...core.text import one_line
from ...service import pages, program
from ...service.summary import tally, verdict

_COLOURS = {"fail": "bold red", "warn": "bold yellow", "info": "cyan", "pass": "green", "skip": "dim"}
_INDENT = 6
_WIDEST = 100
# One Chinese character or a run of anything else, with the punctuation that must stay beside it.
_UNBROKEN = re.compile(r"[（“]*(?:[^\u2e80-\uffef“”]+|.)[，。、：；？！）”]*")


def open_console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, highlight=False, markup=False, emoji=False)


def _wrap(text: str, width: int) -> list[str]:
    """Break at spaces and between Chinese characters. A path, a flag or a name stays whole."""
    lines = [""]
    for word in text.split(" "):
        pieces = [word] if "\\" in word or "/" in word else _UNBROKEN.findall(word) or [word]
        for index, piece in enumerate(pieces):
            gap = " " if lines[-1] and not index else ""
            if lines[-1] and cell_len(lines[-1] + gap + piece) > width:
                lines.append(piece)
            else:
                lines[-1] += gap + piece
    return lines


def line(
    console: Console,
    text: str,
    *,
    lead: str = "",
    indent: int = 0,
    style: str = "",
    lead_style: str = "",
    whole: bool = False,
) -> None:
    """Print text after a lead, with a hanging indent. `whole` keeps it on one line, for copying."""
    text = one_line(text)
    pieces = [text] if whole else _wrap(text, max(30, min(console.width, _WIDEST) - indent))
    printed = Text.assemble((lead, lead_style), " " * (indent - cell_len(lead)), (pieces[0], style))
    for piece in pieces[1:]:
        printed.append("\n" + " " * indent).append(piece, style)
    console.print(printed, soft_wrap=True)


def command_line(console: Console, text: str, indent: int = 4) -> None:
    line(console, program.runnable(text), indent=indent, style="bold cyan", whole=True)


def show_rows(console: Console, rows: Sequence[tuple[str, str]]) -> None:
    indent = max((cell_len(name) for name, _value in rows), default=0) + 2
    for name, value in rows:
        line(console, value, lead=name, indent=indent, lead_style="bold")
    if rows:
        console.print()


def show_details(console: Console, finding: Finding, indent: int = _INDENT) -> None:
    for seen in finding.evidence:
        line(console, f"| {seen}", indent=indent, style="dim", whole=True)
    if finding.impact:
        line(console, finding.impact, indent=indent)
    for step in finding.steps:
        if step.text:
            line(console, step.text, lead=" " * indent + ">", indent=indent + 2)
        if step.command:
            command_line(console, step.command, indent + 4)
    if section := finding.section_to_read:
        title = _('Handbook: "{title}"', title=_(ARTICLES[section.article].title))
        line(console, " ".join(filter(None, (title, links.link(section)))), indent=indent, style="dim")
        explain = program.command("explain", pages.short_name(*section))
        line(console, explain, indent=indent + 4, style="dim", whole=True)


def show_finding(console: Console, finding: Finding) -> None:
    serious = finding.status in ALARMS
    heading = f"{finding.check}: {finding.summary}"
    line(
        console,
        heading,
        lead=label(finding.status),
        indent=_INDENT,
        style="bold" * serious,
        lead_style=_COLOURS[finding.status],
    )
    show_details(console, finding)
    if serious:
        console.print()


def _worth_showing(finding: Finding) -> bool:
    note = finding.status == "info" and not finding.background
    return finding.status in ALARMS or note or finding.skip_reason == "error"


def show_findings(
    console: Console, findings: Sequence[Finding], *, everything: bool, counted: Sequence[Finding] = ()
) -> None:
    """Unless `everything` is asked for, show only faults, the notes that matter, and what could not be judged.

    Beside a fault the last are only counted, so that they do not push it off the screen.
    """
    faulty = any(finding.status in ALARMS for finding in counted or findings)
    shown = [finding for finding in findings if everything or _worth_showing(finding)]
    for finding in shown:
        show_finding(console, finding)
    skipped: dict[str, list[str]] = {}
    for finding in () if faulty or everything else findings:
        if finding.skip_reason == "unknown" and not finding.background:
            skipped.setdefault(finding.summary, []).append(finding.check)
    for reason, checks in skipped.items():
        names = (
            checks[0]
            if len(checks) == 1
            else _("{check} and {count} more", check=checks[0], count=len(checks) - 1)
        )
        line(console, f"{names}: {reason}", lead=label("skip"), indent=_INDENT, style="dim", lead_style="dim")
    if skipped or (shown and shown[-1].status not in ALARMS):
        console.print()
    line(console, f"{tally(counted or findings)} {verdict(counted or findings)}", style="bold")


def as_text(draw: Callable[[Console], None], width: int = _WIDEST) -> str:
    """What a drawing function would print, without colour."""
    stream = io.StringIO()
    draw(
        Console(
            file=stream,
            width=width,
            color_system=None,
            highlight=False,
            markup=False,
            emoji=False,
            force_jupyter=False,
        )
    )
    return stream.getvalue()
