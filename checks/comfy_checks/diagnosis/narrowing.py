"""Find a smallest set of things that causes a fault, with few tests."""

from __future__ import annotations

from collections.abc import Callable, Sequence

Fails = Callable[[frozenset[str]], bool]


def smallest_set(suspects: Sequence[str], fails: Fails, hint: str | None = None) -> list[str]:
    """Find the suspects that cause the fault together. It must occur with all of them, and not with none.

    The shortest beginning of the list that still fails ends in a member. The others lie before it.
    Each member takes log2(n) + 1 tests.
    """
    found: list[str] = []
    rest = list(suspects)
    while rest:
        if hint in rest and fails(frozenset([*found, hint])):
            return [hint, *found]
        works, breaks = 0, len(rest)
        while breaks - works > 1:
            middle = (works + breaks) // 2
            works, breaks = (
                (works, middle) if fails(frozenset([*found, *rest[:middle]])) else (middle, breaks)
            )
        found.append(rest[breaks - 1])
        rest = rest[: breaks - 1]
        if fails(frozenset(found)):
            break
    return sorted(found, key=lambda name: name != hint)
