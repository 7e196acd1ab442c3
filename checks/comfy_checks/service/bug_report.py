"""A bug report as Markdown, with private details removed. Whatever comes from the reader's machine stands inside a fence."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ..advice.packages import unmet
from ..analysis.dependencies import conflicts
from ..core import links
from ..core.about import __version__
from ..core.findings import Finding
from ..core.i18n import _
from ..core.records import build
from ..core.sizes import gib
from ..core.status import label
from ..core.steps import PROGRAM
from ..core.text import one_line
from ..evidence.anonymise import anonymiser
from ..evidence.redact import map_strings, snapshot_data
from ..evidence.snapshot import Snapshot
from ..knowledge.exit_codes import how_it_ended
from . import pages
from .doctor import Report, judge
from .subject import subject_rows
from .summary import tally

# These hold ids and addresses of the handbook, which a user's name must not change.
_PUBLIC_KEYS = ("check", "problem", "status", "article", "skip_reason")


def fence(lines: Iterable[str]) -> str:
    """A code block whose fence is longer than any run of backticks inside it."""
    text = "\n".join(map(one_line, lines))
    ticks = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{ticks}text\n{text}\n{ticks}"


def _machine(s: Snapshot) -> list[str]:
    rows = [*subject_rows(s), (_("System"), s.host.system + " (WSL)" * s.host.wsl + " (Wine)" * s.host.wine)]
    if s.checkout and s.checkout.commit:
        rows.append((_("Commit"), s.checkout.commit))
    if s.driver and s.driver.version:
        rows.append((_("Driver"), f"{s.driver.version} (CUDA {s.driver.cuda})"))
    if s.gpu and s.gpu.total:
        rows.append(("VRAM", gib(s.gpu.total)))
    if s.memory:
        rows.append(("RAM", gib(s.memory.ram)))
    return [f"{name}: {value}" if name else f"  {value}" for name, value in rows]


def _unjudged(findings: Sequence[Finding]) -> list[str]:
    reasons: dict[str, list[str]] = {}
    for finding in findings:
        if finding.skip_reason in ("unknown", "error"):
            reasons.setdefault(finding.summary, []).append(finding.check)
    return [f"{', '.join(checks)}: {reason}" for reason, checks in reasons.items()]


def _log(s: Snapshot) -> list[str]:
    """List every recognised message of the log in full, since findings leave some out."""
    lines = [f"{name}: {value}" for name, value in s.log.banner.items()] if s.log else []
    for hit in s.log.hits if s.log else []:
        head = [hit.signature, hit.values.get("node_pack"), f"x{hit.count}" if hit.count > 1 else None]
        lines += [" ".join(filter(None, head)), *(f"| {line}" for line in hit.lines)]
    return lines


def _failures(s: Snapshot) -> list[str]:
    failed = {f"{job}: {how_it_ended(failure)}": failure.lines for job, failure in s.failures.items()}
    failed |= {f"import {name}": error for name, error in (s.package_imports or {}).items() if error}
    failed |= {f"import {name}": w.hidden_error for name, w in (s.wheels or {}).items() if w.hidden_error}
    return [text for head, lines in failed.items() for text in (head, *(f"| {line}" for line in lines))]


def _conflicts(s: Snapshot) -> list[str]:
    return [
        _(
            "{package} needs {requirement}",
            package=f"{c.owner} {s.version_of(c.owner)}",
            requirement=unmet(s, c.wanted),
        )
        for c in conflicts(s)
    ]


def _packages(s: Snapshot) -> list[str]:
    packages = sorted(s.python.packages.items()) if s.python else []
    return [
        f"{name} {one.version}" + f" ({_('from an address or a file')})" * one.direct
        for name, one in packages
    ]


def _markdown(findings: Sequence[Finding], s: Snapshot, clean: Callable[[str], str]) -> str:
    """Write the report. `clean` is applied to each line that may hold the reader's text."""
    parts = ["## " + _("ComfyUI report"), f"comfy-checks {__version__}. {tally(findings)}"]

    def section(title: str, lines: Sequence[str]) -> None:
        if lines:
            parts.extend([f"### {title}", fence(map(clean, lines))])

    section(_("Install"), _machine(s))
    for finding in findings:
        if finding.status not in ("pass", "skip"):
            lines = [finding.summary, *(f"| {line}" for line in finding.evidence)]
            section(f"{label(finding.status)} `{finding.check}`", lines)
            if place := finding.section_to_read:
                # A link to the reader's own copy would give their folders away.
                ways = (f"`{PROGRAM} explain {pages.short_name(*place)}`", links.on_site(place))
                parts.append(_("In the handbook: {where}", where=" ".join(filter(None, ways))))
    section(_("Could not be judged"), _unjudged(findings))
    section(_("Log"), _log(s))
    section(_("Failed imports and probes"), _failures(s))
    section(_("Conflicts"), _conflicts(s))
    section(_("Custom nodes"), [pack.described for pack in s.nodes or []])
    section(_("Packages"), _packages(s))
    parts.append(_("Names, secrets and prompts were removed automatically."))
    return "\n\n".join(parts) + "\n"


def bug_report(examined: Report) -> tuple[Report, dict[str, Any]]:
    """Judge the evidence again without its secrets. Give that report, and its anonymised JSON with `markdown` added."""
    # The evidence is cleaned first: once it is inside a sentence or a command, it is harder to recognise.
    s = build(Snapshot, snapshot_data(examined._snapshot))
    report, clean = judge(s), anonymiser(examined._snapshot)
    data = report.to_dict()
    data["install"], data["snapshot"] = map_strings([data["install"], data["snapshot"]], clean)
    for finding in data["findings"]:
        finding.update({k: map_strings(v, clean) for k, v in finding.items() if k not in _PUBLIC_KEYS})
    return report, {"markdown": _markdown(report.findings, s, clean), **data}
