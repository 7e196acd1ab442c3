"""The way from a finding to the handbook."""

from __future__ import annotations

from pathlib import Path

from . import articles
from .about import __version__
from .addresses import Section
from .i18n import current_language, edition_folder

OFFLINE_FOLDER = "comfy-handbook"


def on_site(section: Section) -> str | None:
    """Its address in this version's edition of the site, if that is hosted."""
    folder = f"{__version__}/{edition_folder(current_language())}"
    return articles.SITE_URL and f"{articles.SITE_URL}{folder}{section.address}"


def link(section: Section) -> str | None:
    """Its address in the offline copy beside the one-file doctor, or else on the site."""
    if (archive := getattr(__spec__.loader, "archive", None)) and (
        copy := Path(archive).absolute().with_name(OFFLINE_FOLDER)
    ).is_dir():
        edition = edition_folder(current_language())
        return f"{copy.as_uri()}/{edition}{section.address.replace('#', 'index.html#')}"
    return on_site(section)
