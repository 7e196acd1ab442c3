from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

import pytest

from comfy_checks.core.records import build


@dataclass
class Card:
    name: str
    share: float | None


@dataclass
class Machine:
    cards: list[Card] = field(default_factory=list)
    main: Card | Literal["unknown"] = "unknown"
    sizes: dict[str, int] | None = None


def test_nested_data_with_defaults_and_unknown_keys():
    built = build(Machine, {"cards": [{"name": "a", "later": 1}], "main": {"name": "b", "share": 1}})
    assert built == Machine([Card("a", None)], Card("b", 1.0))
    assert isinstance(built.main.share, float)


@pytest.mark.parametrize(
    ("data", "named"),
    [
        ([], "Machine"),
        ({"cards": None}, "cards"),
        ({"cards": "ab"}, "cards"),
        ({"cards": [{}]}, "cards.name"),
        ({"cards": [{"name": "a", "share": "1"}]}, "cards.share"),
        ({"cards": [{"name": "a", "share": 10**400}]}, "Machine"),
        ({"cards": {"name": "a"}}, "Machine"),
        ({"main": "other"}, "main"),
        ({"sizes": {"a": "1"}}, "sizes"),
    ],
)
def test_the_field_that_does_not_fit_is_named(data, named):
    with pytest.raises(ValueError, match=f"^{named}$"):
        build(Machine, data)
