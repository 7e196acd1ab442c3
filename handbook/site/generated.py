"""The files that the site has besides its pages and the theme's."""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path

from comfy_checks.core.i18n import LANGUAGES, language
from comfy_checks.service.html import STYLE

from ..log_rules import rules_json
from ..notebooks import WHEEL
from ..portable import archive
from . import not_found, offline, search


def _log_rules(code: str, site: Path) -> bytes:
    with language(code):
        return f"window.COMFY_LOG_RULES = {rules_json()};\n".encode()


# Each is made from the built site, in this order. The zip comes last, because it holds the others.
FILES: dict[str, Callable[[Path], bytes]] = {
    "404.html": lambda site: not_found.page().encode(),
    "stylesheets/findings.css": lambda site: STYLE.encode(),
    **{f"javascripts/log-rules-{code}.js": functools.partial(_log_rules, code) for code in LANGUAGES},
    "javascripts/search-index.js": lambda site: search.index_script(site).encode(),
    "comfy-checks.bat": lambda site: archive.bat(),
    "comfy-checks.pyz": lambda site: archive.pyz(),
    WHEEL: lambda site: archive.wheel(),
    offline.NAME: offline.pack,
}
