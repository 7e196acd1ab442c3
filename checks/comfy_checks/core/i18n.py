"""Translation of messages through gettext catalogues."""

from __future__ import annotations

import contextlib
import functools
import gettext
import locale
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import NamedTuple

import polib

from .packed import packed_text

# The language in which messages and pages are written. It has no catalogue.
SOURCE_LANGUAGE = "en"
# The one list of languages: each ISO 639 code, with the language's name for itself.
LANGUAGES = {
    SOURCE_LANGUAGE: "English",
    "zh": "简体中文",
}
# Each thread has its own, so a thread that is started must be given its starter's context.
_current = ContextVar("language", default=SOURCE_LANGUAGE)


class _Catalogue(NamedTuple):
    messages: dict[str, str]
    # The forms of each message that has a plural, by its English singular.
    plurals: dict[str, dict[int, str]]
    # The number of the form that goes with a count.
    plural_form: Callable[[int], int]


@contextlib.contextmanager
def language(code: str) -> Iterator[None]:
    """Write messages in this language until the block ends."""
    previous = _current.set(code)
    try:
        yield
    finally:
        _current.reset(previous)


def current_language() -> str:
    return _current.get()


def edition_folder(code: str) -> str:
    """Where a language's pages lie in the site, ready to be put before a page's address."""
    return "" if code == SOURCE_LANGUAGE else f"{code}/"


def _catalogue_text(code: str) -> str:
    return packed_text("comfy_checks", f"locale/{code}.po")


@functools.cache
def _catalogue(code: str) -> _Catalogue:
    """Read the .po file itself, so that there is no compiled copy to go stale.

    A fuzzy translation was written for other words, so it is left out and the English is shown.
    """
    if code == SOURCE_LANGUAGE:
        return _Catalogue({}, {}, lambda count: int(count != 1))
    source = polib.pofile(_catalogue_text(code))
    entries = source.translated_entries()
    rule = source.metadata["Plural-Forms"].partition("plural=")[2].rstrip("; ")
    return _Catalogue(
        {entry.msgid: entry.msgstr for entry in entries if not entry.msgid_plural},
        {entry.msgid: entry.msgstr_plural for entry in entries if entry.msgid_plural},
        gettext.c2py(rule),
    )


def _(message: str, /, **values: object) -> str:
    """Translate a message and fill in its named fields. Values are never translated or interpreted.

    A message without values is returned as written. In one with values, a literal brace is doubled.
    """
    template = _catalogue(_current.get()).messages.get(message, message)
    return template.format(**values) if values else template


def ngettext(singular: str, plural: str, count: int, /, **values: object) -> str:
    """Like `_`, for a message whose wording depends on a number. The number fills the field `{count}`."""
    catalogue = _catalogue(_current.get())
    english = singular if count == 1 else plural
    template = catalogue.plurals.get(singular, {}).get(catalogue.plural_form(count), english)
    return template.format(**{"count": count, **values})


def N_(message: str) -> str:
    """Mark a message in a declaration. It is translated where it is shown."""
    return message


def choose_language(asked: str | None) -> str:
    """The language that was asked for, or else the system's, or else English."""
    if chosen := asked or os.environ.get("COMFY_CHECKS_LANG"):
        return chosen
    code = re.split("[^a-z]", _system_locale().lower())[0]
    return code if code in LANGUAGES else SOURCE_LANGUAGE


def language_for_errors(asked: str | None) -> str:
    """Like `choose_language`, but English for an unknown one, which has to be refused in some language."""
    code = choose_language(asked)
    return code if code in LANGUAGES else SOURCE_LANGUAGE


def _system_locale() -> str:
    """The name of the locale in which the system shows its own messages, such as zh_CN."""
    if sys.platform == "win32":
        import ctypes

        return locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")
    else:
        names = (os.environ.get(name) for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
        return next(filter(None, names), "")
