"""A finding as a card of HTML. Text from the reader's machine stays text."""

from __future__ import annotations

import html
from collections.abc import Iterable, Sequence

from .status import Status, label
from .steps import Step
from .text import one_line

# Colours are mixed with whatever is behind them, so they suit light and dark themes.
STYLE = """
.cc{--cc:#6b7280;border-left:4px solid var(--cc);background:color-mix(in srgb,var(--cc) 8%,transparent);
padding:.5em .8em;margin:.5em 0;border-radius:3px;overflow-wrap:anywhere;text-align:left}
.cc-fail{--cc:#d32f2f}.cc-warn{--cc:#b45309}.cc-info{--cc:#1d6fb8}.cc-pass{--cc:#2e7d32}
.cc .cc-label{background:var(--cc);color:#fff;border-radius:3px;padding:.1em .45em;font-size:.8em;white-space:nowrap}
.cc.cc p{margin:.35em 0}.cc small{opacity:.75}
.cc.cc pre{margin:.35em 0;padding:.4em .6em;white-space:pre-wrap;background:#8881;font-size:.9em}
.cc.cc .cc-command{user-select:all;border:1px solid #8886}
.cc-rows.cc-rows th,.cc-rows.cc-rows td{text-align:left;vertical-align:top;padding:.1em .6em .1em 0}
"""


def escaped(text: str) -> str:
    return html.escape(one_line(text))


def paragraph(text: str) -> str:
    return f"<p>{escaped(text)}</p>"


def step(one: Step) -> str:
    """Only a step's own link becomes a link. An address in its text may come from the reader's machine."""
    if one.link:
        return f'<p>{escaped(one.text).removesuffix(one.link)}<a href="{one.link}">{one.link}</a></p>'
    command = f'<pre class="cc-command">{escaped(one.command)}</pre>' if one.command else ""
    return (paragraph(one.text) if one.text else "") + command


def link(address: str) -> str:
    return f'<p><small><a href="{escaped(address)}">{escaped(address)}</a></small></p>'


def card(status: Status, check: str, summary: str, evidence: Sequence[str], body: Iterable[str]) -> str:
    """`body` is HTML from the functions above."""
    heading = f'<p><b class="cc-label">{label(status)}</b> <b>{escaped(summary)}</b> <small>{escaped(check)}</small></p>'
    seen = "<pre>" + "<br>".join(map(escaped, evidence)) + "</pre>" if evidence else ""
    # The last two classes keep Jupyter from reading a dollar sign as mathematics.
    return f'<div class="cc cc-{status} tex2jax_ignore mathjax_ignore">{heading}{seen}{"".join(body)}</div>'
