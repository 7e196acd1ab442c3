"""What the articles' notebooks call. It names their settings where the command line names its options."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Any

from .core.errors import InputError
from .core.findings import Finding
from .core.i18n import _, language, language_for_errors
from .service import doctor, html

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


class _Report(doctor.Report):
    @property
    def rows(self) -> list[tuple[str, str]]:
        return [(name, _reworded(value)) for name, value in super().rows]


def examine(comfyui: Any, *, lang: str, **options: Any) -> doctor.Report:
    """Like `diagnose`, but the messages name the notebook's settings."""
    with language(language_for_errors(lang)):
        texts = {
            "comfyui": comfyui,
            **{name: options.get(name) for name in ("python", "args", "log", "workflow")},
        }
        for name, value in texts.items():
            if not (value is None or isinstance(value, str) or hasattr(value, "__fspath__")):
                raise InputError(_("Write the setting {name} as text between quotes.", name=_SETTINGS[name]))
        try:
            report = doctor.diagnose(comfyui, lang=lang, **options)
        except InputError as error:
            advice = _("Correct the settings above, then run all cells again.")
            raise InputError(f"{_reworded(str(error))} {advice}") from None
    return _Report(**vars(replace(report, findings=tuple(map(_in_settings, report.findings)))))


@dataclass(frozen=True)
class Article:
    """A whole article, which a notebook shows when it is a cell's last line."""

    name: str
    lang: str

    def _repr_html_(self) -> str:
        with language(self.lang):
            return f"<style>{html.STYLE}</style>{html.folded_html(self.name, '')}"
