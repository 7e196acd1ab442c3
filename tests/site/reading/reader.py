"""What a reader does on the site."""

import re
from dataclasses import dataclass, replace
from typing import Any

from comfy_checks.core.i18n import LANGUAGES, _, edition_folder, language
from tests.browser import expect

PHONE = {"width": 390, "height": 844}
DESKTOP = {"width": 1300, "height": 800}
OLD = "0.0.1"
_COPY = """(text) => {
  document.addEventListener("copy", (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  }, { once: true });
  document.execCommand("copy");
}"""


@dataclass(frozen=True)
class Reader:
    page: Any
    root: str
    code: str

    def url(self, address=""):
        path, mark, anchor = address.partition("#")
        name = "index.html" if self.root.startswith("file:") else ""
        return f"{self.root}{edition_folder(self.code)}{path}{name}{mark}{anchor}"

    def words(self, message, **values):
        with language(self.code):
            return _(message, **values)

    def open(self, address=""):
        self.page.goto(self.url(address))
        return self.page

    def arrives_at(self, address):
        """Wait until the page shows this address, apart from any words to highlight."""
        self.page.wait_for_url(lambda url: re.sub(r"\?h=[^#]*", "", url) == self.url(address))
        expect(self.page.locator("html")).to_have_attribute("lang", self.code)
        if anchor := address.partition("#")[2]:
            expect(self.page.locator(f"[id='{anchor}']")).to_be_in_viewport()

    def paste(self, text):
        self.page.evaluate(_COPY, text)
        self.page.keyboard.press("ControlOrMeta+v")

    def open_search(self):
        self.page.locator(".md-header__button[for=__search]").click()
        expect(self.page.locator(".md-search__input")).to_be_focused()

    def change_language(self):
        """Switch the page to the other language, and give its reader."""
        other = replace(self, code=next(code for code in LANGUAGES if code != self.code))
        self.page.locator(".md-select button").focus()
        self.page.locator(f".md-select__link[hreflang={other.code}]").click()
        return other
