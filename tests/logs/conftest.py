import dataclasses

import pytest

from comfy_checks.core.articles import ARTICLE_OF, ARTICLES
from comfy_checks.logs.patterns import text
from comfy_checks.logs.rules import Contexts, Fact, Mark, RuleSet
from comfy_checks.logs.signature import Phase, Signature


@pytest.fixture
def made_up_rules(monkeypatch):
    """Rules for `MADE_UP_LOG`. They share no message or id with the handbook's."""
    article = dataclasses.replace(ARTICLE_OF["driver"], slug="baking", problems={"cake": "The cake failed"})
    monkeypatch.setitem(ARTICLE_OF, "cake", article)
    monkeypatch.setitem(ARTICLES, "baking", article)

    def signature(id, *templates, **fields):
        return Signature(id, "cake", f"Summary of {id}.", f"Advice on {id}.", text(*templates), (), **fields)

    grilling = Phase("grilling", "It was under the grill.", r"grill\.py:")
    return RuleSet(
        signatures=(
            signature("burnt", "the cake is burnt", phases=(grilling,), keeps_last_model=True),
            signature(
                "stale", "past its date: {text}", weight="warning", separate_by="text", subjects=("text",)
            ),
            signature("bad-recipe", import_fallback=True, explained_by=("stale",)),
        ),
        facts=(Fact("oven", text("^Using oven {text}"), {}, keep_first=True),),
        marks=(
            Mark("doors", text("^Doors open"), (), of_start=True),
            Mark("import-summary", text("^Unreadable recipe {node_pack}"), ()),
            Mark("prompt", text("^New order"), ()),
            Mark("model", text("^Mixing {model}"), ()),
            Mark("finished", text("^Order closed"), ()),
        ),
        contexts=Contexts(
            run=r"baker\.py:", startup="doors", pack_import="recipes", harmless="raised SmokeError"
        ),
        banner_labels={"oven": "Oven"},
        article_of={"cake": "baking"},
    )
