"""A check inside an article: how to run it, what it prints, and its source."""

from __future__ import annotations

import functools
import inspect

from comfy_checks.core.i18n import _
from comfy_checks.diagnosis.log_reading import by_id
from comfy_checks.evidence.snapshot import Snapshot
from comfy_checks.service.html import finding_html
from comfy_checks.topics.registry import Check, all_checks

from .. import recordings
from ..examples import shown
from .markup import fence, folded, tabs


def purpose(check: Check) -> str:
    return _(" ".join((check.function.__doc__ or "").split()))


def provenance(snapshot: Snapshot) -> str:
    if snapshot.origin == "constructed":
        return _("The check's real output for a constructed snapshot, not a recording.")
    if snapshot.host.wine:
        return _("Recorded in a test setup under Wine, with no GPU.")
    return _("Recorded on a GPU.") if snapshot.gpu else _("Recorded in a test setup on Linux, with no GPU.")


def _outputs(check: str) -> str:
    """Show what a check prints, as one line of HTML. Markdown would take several apart inside an indented block."""
    parts = []
    for passing in (False, True):
        snapshot, finding = shown(check, passing=passing)
        parts.append(
            f'{finding_html(finding, with_link=False)}<p class="provenance">{provenance(snapshot)}</p>'
        )
    title = _("What it prints, with the fault and without")
    return f'<details class="example"><summary>{title}</summary>{"".join(parts)}</details>'


def _extra(check: str) -> tuple[str, str]:
    """What a check needs in order to run, as an option and as an argument."""
    if "workflow" in all_checks()[check].needs:
        return " --workflow=workflow.json", ', workflow="workflow.json"'
    name = all_checks()[check].option
    return (f" --{name}", f", {name}=True") if name else ("", "")


def command(check: str) -> str:
    return f"comfy-checks doctor --only={check}{_extra(check)[0]}"


def snippets(check: str) -> list[tuple[str, str]]:
    option, argument = _extra(check)
    python = f'from comfy_checks import diagnose\n\nprint(diagnose(only="{check}"{argument}))'
    return [
        (_("Command"), fence("sh", command(check))),
        ("pytest", fence("sh", f"pytest checks -k {check}{option}")),
        ("Python", fence("python", python)),
    ]


@functools.cache
def _source(id: str) -> str:
    return inspect.getsource(all_checks()[id].function)


def check_block(id: str, samples: bool = True) -> str:
    """Show a check on a page. Leave out `samples` where their commands would be wrong for its readers."""
    check = all_checks()[id]
    parts = [
        f'<div class="check" data-check="{id}" markdown>',
        "**{}**".format(_("Check: {title}", title=_(check.title))),
        tabs(snippets(id)),
        *([_outputs(id)] if samples else []),
        folded("abstract", _("Its source"), fence("{ .python .source }", _source(id))),
        "</div>",
    ]
    return "\n\n".join(parts)


def messages(*ids: str) -> str:
    """The exact words of signatures. Each is tested to be recognised by the log reader."""
    return fence("text", "\n\n".join(example for id in ids for example in by_id()[id].examples))


def recorded_error(name: str) -> str:
    """What a real tool printed in the lab."""
    note = _("Printed by the real program, in a test that caused this fault.")
    printed = (recordings.FOLDER / f"{name}.txt").read_text("utf-8")
    return f'{fence("text", printed)}\n\n<p class="provenance">{note}</p>'
