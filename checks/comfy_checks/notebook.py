"""What the articles' notebooks call. It names their settings where the command line names its options."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Any

from . import api
from .core import html, pages
from .core.errors import InputError
from .core.findings import Finding
from .core.i18n import _, language, language_for_errors
from .frontends.output.html import report_html
from .frontends.output.subject import subject_rows

_SETTINGS = {
    "comfyui": "COMFYUI",
    "python": "PYTHON",
    "args": "FLAGS",
    "log": "LOG",
    "workflow": "WORKFLOW",
    "live": "LIVE = True",
    "start": "START = True",
}
_OPTION = re.compile(rf'(?<![\w/\\-])--({"|".join(_SETTINGS)})(?:=[A-Z]+|="\.\.\.")?(?![\w-])', re.ASCII)


def _reworded(text: str) -> str:
    return _OPTION.sub(lambda found: _SETTINGS[found[1]], text)


def _in_settings(finding: Finding) -> Finding:
    return replace(
        finding,
        summary=_reworded(finding.summary),
        steps=tuple(replace(step, text=_reworded(step.text)) for step in finding.steps),
    )


class _Report(api.Report):
    def _repr_html_(self) -> str:
        with language(self._language):
            rows = [(name, _reworded(value)) for name, value in subject_rows(self._snapshot)]
            return report_html(self.findings, rows)


def examine(comfyui: Any, *, lang: str, **options: Any) -> api.Report:
    """Like `diagnose`."""
    with language(language_for_errors(lang)):
        texts = {
            "comfyui": comfyui,
            **{name: options.get(name) for name in ("python", "args", "log", "workflow")},
        }
        for name, value in texts.items():
            if not (value is None or isinstance(value, str) or hasattr(value, "__fspath__")):
                raise InputError(_("Write the setting {name} as text between quotes.", name=_SETTINGS[name]))
        try:
            report = api.diagnose(comfyui, lang=lang, **options)
        except InputError as error:
            advice = _("Correct the settings above, then run all cells again.")
            raise InputError(f"{_reworded(str(error))} {advice}") from None
    return _Report(tuple(map(_in_settings, report.findings)), report._snapshot, report._language)


@dataclass(frozen=True)
class Article:
    """As a cell's last line, it shows the whole article."""

    name: str
    lang: str

    def _repr_html_(self) -> str:
        with language(self.lang):
            return f"<style>{html.STYLE}</style>{pages.folded_html(self.name, '')}"
