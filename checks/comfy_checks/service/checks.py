"""The checks' ids, for a front end that lists them before anything is examined."""

from __future__ import annotations

from ..core.articles import ARTICLES
from ..topics.registry import all_checks, checks_of
from ..topics.wont_start.log_cause import LOG_CHECK as LOG_CHECK


def check_ids() -> list[str]:
    return list(all_checks())


def articles_with(check: str) -> list[str]:
    return [slug for slug in ARTICLES if check in checks_of(slug)]
