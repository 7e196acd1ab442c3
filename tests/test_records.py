from __future__ import annotations

from dataclasses import FrozenInstanceError, dataclass, field, replace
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
    assert built != Machine([Card("a", None)], Card("b", 0.5))
    assert repr(built.main) == "Card(name='b', share=1.0)"


@pytest.mark.parametrize(
    ("values", "named"),
    [(["a"], {}), (["a", 1, 2], {}), (["a", 1], {"name": "b"}), (["a", 1], {"shared": 1})],
    ids=["too few", "too many", "twice", "unknown"],
)
def test_values_that_do_not_match_the_fields_are_refused(values, named):
    with pytest.raises(TypeError, match="Card"):
        Card(*values, **named)


def test_defaults_are_not_shared_and_a_frozen_record_stays_as_it_is():
    Machine().cards.append(Card("a", None))
    assert Machine(sizes={}) == Machine([], "unknown", {})

    @dataclass(frozen=True)
    class Size:
        width: int = 1

    with pytest.raises(FrozenInstanceError):
        Size().width = 2
    assert {Size(), Size(1), replace(Size(), width=2)} == {Size(1), Size(2)}


@pytest.mark.parametrize(
    ("data", "named"),
    [
        ([], "Machine"),
        ({"cards": None}, "cards"),
        ({"cards": "ab"}, "cards"),
        ({"cards": [{}]}, "cards.name"),
        ({"cards": [{"name": "a", "share": "1"}]}, "cards.share"),
        ({"cards": [{"name": "a", "share": 10**400}]}, "cards.share"),
        ({"main": "other"}, "main"),
        ({"sizes": {"a": "1"}}, "sizes"),
    ],
)
def test_the_field_that_does_not_fit_is_named(data, named):
    with pytest.raises(ValueError, match=f"^{named}$"):
        build(Machine, data)
