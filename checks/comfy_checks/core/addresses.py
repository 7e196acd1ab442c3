"""A place in the handbook. The log reader names one without knowing the articles."""

from typing import NamedTuple


class Section(NamedTuple):
    article: str
    anchor: str

    @property
    def address(self) -> str:
        """The section's address, relative to the site's root."""
        return f"articles/{self.article}/#{self.anchor}"
