"""Each section ends with the messages that link to it, so that a reader who follows a link finds theirs."""

from __future__ import annotations

import re
from html import escape

from comfy_checks.core.addresses import Section
from comfy_checks.core.i18n import _
from comfy_checks.core.steps import steps_of
from comfy_checks.logs.findings import advice_of
from comfy_checks.logs.signature import Signature
from comfy_checks.service import html
from comfy_checks.topics.signatures import rule_set

from ..sections import HEADING, messages_in, text_of
from .flag_lint import unknown_flags


def advice(id: str) -> str:
    """A log rule's advice as HTML, in the words of the terminal and the log box. A newer release's flag is marked."""
    lines = advice_of(rule_set().by_id[id])
    shown, note = "".join(map(html.step, steps_of(lines))), _("newer than the releases checked; unverified")
    for flag in unknown_flags(" ".join(lines)):
        shown = shown.replace(flag, f'<span class="unverified">{flag} ({note})</span>')
    return shown


def _entry(signature: Signature) -> str:
    examples = "<br>".join(escape(line) for text in signature.examples for line in text.splitlines())
    parts = [
        f"<p><b>{escape(_(signature.summary))}</b></p>",
        f"<pre><code>{examples}</code></pre>" if examples else "",
        advice(signature.id),
    ]
    return f'<div data-message="{signature.id}">{"".join(parts)}</div>'


def _message_list(section: Section) -> str:
    """List the messages that lead to a section and that it does not show itself, as one line of HTML."""
    rules, shown = rule_set(), messages_in(text_of(section).body)
    others = [s for s in rules.signatures if rules.section_of(s) == section and s.id not in shown]
    if not others:
        return ""
    title = _("More messages that lead here ({count})", count=len(others))
    entries = "<hr>".join(map(_entry, others))
    return f'\n\n<details class="question"><summary>{title}</summary>{entries}</details>\n\n'


def with_message_lists(slug: str, markdown: str) -> str:
    top, *parts = re.split(r"^(?=#{2,4} .*\{#[\w-]+\}$)", markdown, flags=re.M)
    return top + "".join(part + _message_list(Section(slug, HEADING.findall(part)[0][1])) for part in parts)
