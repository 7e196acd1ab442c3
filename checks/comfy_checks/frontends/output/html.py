"""Findings as HTML, for notebooks and the site."""

from __future__ import annotations

from collections.abc import Sequence

from ...core.findings import Finding
from ...core.html import STYLE, escaped
from ...core.status import ALARMS
from .words import tally


def finding_html(finding: Finding, *, with_link: bool = True) -> str:
    return finding._card(with_link=with_link)


def report_html(findings: Sequence[Finding], rows: Sequence[tuple[str, str]]) -> str:
    cells = "".join(f"<tr><th>{escaped(name)}</th><td>{escaped(value)}</td></tr>" for name, value in rows)
    serious = "".join(finding_html(finding) for finding in findings if finding.status in ALARMS)
    table = f'<table class="cc-rows tex2jax_ignore mathjax_ignore">{cells}</table>'
    return f"<style>{STYLE}</style>{table}{serious}<p><b>{escaped(tally(findings))}</b></p>"
