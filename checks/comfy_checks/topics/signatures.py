"""The log reader's rule set, gathered from the topics."""

from __future__ import annotations

import functools

from ..core.articles import ARTICLE_OF
from ..logs.rules import RuleSet
from ..logs.signature import Signature
from . import log_facts, log_frames, log_marks
from .registry import all_checks, all_signatures


def _checks_for() -> dict[str, list[str]]:
    """For each log rule, the checks that explain it and can see its cause in a plain run of the doctor."""
    found: dict[str, list[str]] = {}
    for check in all_checks().values():
        if not (check.option or {"workflow", "trial"} & set(check.needs)):
            for id in (*check.settles, *check.explains):
                found.setdefault(id, []).append(check.id)
    return found


@functools.cache
def rule_set() -> RuleSet:
    return RuleSet(
        signatures=all_signatures(),
        checks_for=_checks_for(),
        facts=log_facts.FACTS,
        marks=log_marks.MARKS,
        contexts=log_frames.CONTEXTS,
        owners=log_frames.OWNERS,
        listing=log_marks.LISTING,
        banner_labels=log_facts.BANNER_LABELS,
        article_of={problem: article.slug for problem, article in ARTICLE_OF.items()},
    )


def comfyui_messages() -> dict[str, str]:
    """Each literal that is matched in ComfyUI's own messages, with the article that relies on it."""
    rules = rule_set()
    table = {}
    for owner, pattern in rules.rules:
        article = rules.article_of[owner.problem] if isinstance(owner, Signature) else owner.article
        table.update(dict.fromkeys(pattern.comfyui_literals, article or log_marks.DEFAULT_ARTICLE))
    return table


def frontend_messages() -> set[str]:
    """Each literal that is matched in the words of ComfyUI's page."""
    return {literal for rule in rule_set().rules for literal in rule.pattern.frontend_literals}
