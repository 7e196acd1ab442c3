"""The 404 page. A host shows it at any depth, so it needs no other file."""

from __future__ import annotations

import json
from html import escape

from comfy_checks.core.i18n import LANGUAGES, SOURCE_LANGUAGE, _, edition_folder, language

_PAGE = """<!doctype html>
<html lang="{source}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>404</title>
<body style="font: 1.1em/1.5 system-ui, sans-serif; max-width: 36em; margin: 15vh auto; padding: 0 1em">
{parts}
<script>
const [root, home] = {places};
// An address with no edition, or with one that was never published, is tried in the latest.
if (location.pathname.startsWith(root) && !location.pathname.startsWith(home)) {{
  const page = location.pathname.slice(root.length).replace(/^\\d+\\.\\d[^/]*\\/?/, "");
  location.replace(home + page + location.search + location.hash);
}}
const parts = [...document.querySelectorAll("main")];
const shown = parts.find((part) => location.pathname.startsWith(`${{home}}${{part.lang}}/`)) ?? parts[0];
for (const part of parts) part.hidden = part !== shown;
document.documentElement.lang = shown.lang;
</script>
"""


def _part(code: str, home: str) -> str:
    with language(code):
        title, link = _("There is no page at this address"), _("Find your error")
    return (
        f'<main lang="{code}"{"" if code == SOURCE_LANGUAGE else " hidden"}><h1>{escape(title)}</h1>'
        f'<p><a href="{escape(home + edition_folder(code))}">{escape(link)}</a></p></main>'
    )


def page(root: str = "/", edition: str = "") -> str:
    """Write the page. `root` is the site's path on its host, and `edition` the folder that readers are sent to."""
    home = root + edition
    parts = "\n".join(_part(code, home) for code in LANGUAGES)
    return _PAGE.format(source=SOURCE_LANGUAGE, parts=parts, places=json.dumps([root, home]))
