"""Limits that keep an upgrade as small as the requirements allow."""

from __future__ import annotations

from collections.abc import Iterable

from packaging.version import Version

from ..analysis.requirements import Requirement


def ceilings(name: str, installed: str, chosen: str, asked: Iterable[Requirement]) -> list[Requirement]:
    """The limits to try for a package that pip would upgrade to `chosen`, the tightest first.

    They are the end of the lowest release series that everyone accepts, such as 4.50, and the end of its major.
    """
    forcing = (r for r in asked if r.name == name and r.wants_newer(installed) and r.accepts(chosen))
    lowest = max((r.lowest[0] for r in forcing if r.lowest), default=None)
    if lowest is None:
        return []
    ends = (Version(f"{lowest.major}.{lowest.minor + 1}"), Version(str(lowest.major + 1)))
    return [limit for end in ends if (limit := Requirement(name, f">={lowest},<{end}")).wants_older(chosen)]
