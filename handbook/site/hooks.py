"""MkDocs hooks: the settings, generated files, each page's header, and the rule about flags."""

from __future__ import annotations

import sys
from fnmatch import fnmatch
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.plugins import event_priority
from mkdocs.structure.files import File, Files
from mkdocs.structure.nav import Navigation
from mkdocs.structure.pages import Page
from mkdocs.utils.templates import TemplateContext

ROOT = Path(__file__).parents[2]
# MkDocs loads this file by its path, so the checkout is not importable yet.
sys.path[:0] = [str(ROOT), str(ROOT / "checks")]

from comfy_checks.core.i18n import LANGUAGES, _, edition_folder, language  # noqa: E402
from comfy_checks.knowledge.releases import DOCUMENTED  # noqa: E402
from handbook import notebooks  # noqa: E402
from handbook.site import generated, languages, pages  # noqa: E402
from handbook.site.fences import SUPERFENCES  # noqa: E402
from handbook.site.flag_lint import unknown_flags  # noqa: E402
from handbook.site.settings import settings_json  # noqa: E402

# The theme's own search and source maps are never loaded. Only a published site has an address for a sitemap.
_UNUSED = ("assets/javascripts/lunr/*", "assets/javascripts/workers/*", "*.map", "sitemap.xml")


@event_priority(100)
def on_config(config: MkDocsConfig) -> None:
    config.theme.static_templates.clear()
    config.mdx_configs["pymdownx.superfences"] = SUPERFENCES
    config.extra["settings"] = {code: settings_json(code) for code in LANGUAGES}
    # This runs again for each further language, when the settings have already been translated.
    if not getattr(i18n := config.plugins["i18n"], "building", False):
        errors, _warnings = i18n.load_config({**i18n.config, "languages": languages.editions(config)})
        if errors:
            raise PluginError(f"The list of languages was refused: {errors}")


# After the language plugin, which would take NAME.zh.ipynb for a translation to rename.
@event_priority(-150)
def on_files(files: Files, config: MkDocsConfig) -> None:
    for file in [file for file in files if any(fnmatch(file.src_uri, pattern) for pattern in _UNUSED)]:
        files.remove(file)
    # These are filled in after the pages, which may already link to them.
    for name in generated.FILES:
        files.append(File.generated(config, name, content=b""))
    for path in sorted(notebooks.FOLDER.rglob("*.ipynb")):
        address = f"notebooks/{path.relative_to(notebooks.FOLDER).as_posix()}"
        files.append(File.generated(config, address, abs_src_path=str(path)))


@event_priority(-50)
def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    """Refuse unknown flags in a page whose macros have run, and add its generated parts."""
    if not page.meta.get("lists_every_flag") and (unknown := unknown_flags(markdown)):
        raise PluginError(
            f"{page.file.src_uri} names {', '.join(unknown)}, which no documented ComfyUI release has. "
            "Correct it, or mark it with newer_flag()."
        )
    source = Path(page.file.src_uri)
    slug = source.name.split(".")[0]
    with language(config.theme["language"]):
        notes = [_("Checked against ComfyUI {releases}.", releases=", ".join(DOCUMENTED))]
        if source.parent.name == "articles":
            name = notebooks.notebook_path(slug, notebooks.language_of(source.name)).name
            link = f"../notebooks/{name}"
            notes.append(f'[{_("Download this article as a notebook")}]({link}){{ download="{name}" }}')
    title, _break, body = markdown.lstrip().partition("\n")
    return f"{title}\n\n{' '.join(notes)}\n{{ .checked }}\n{body}"


@event_priority(-200)
def on_page_context(context: TemplateContext, page: Page, config: MkDocsConfig, nav: Navigation) -> None:
    """Make the links between the home pages relative. The language plugin's are wrong in an edition and on disk."""
    if page.file.src_uri.startswith("index."):
        for alternate in vars(config.extra)["alternate"]:
            alternate["link"] = edition_folder(alternate["lang"]) or "./"


@event_priority(-200)
def on_post_build(config: MkDocsConfig) -> None:
    """Finish the pages and write the generated files, once every language is built."""
    if not getattr(config.plugins["i18n"], "building", False):
        site = Path(config.site_dir)
        try:
            pages.finish(site)
            for name, make in generated.FILES.items():
                (site / name).write_bytes(make(site))
        except pages.PageError as error:
            raise PluginError(str(error)) from error
