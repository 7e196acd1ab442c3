"""Turn JSON data into dataclasses, checked."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
from collections.abc import Callable
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

T = TypeVar("T")
_Reader = Callable[[Any], Any]


class _Misfit(Exception):
    """Its arguments are the fields that lead to the value, the outermost first."""


def build(kind: type[T], data: Any) -> T:
    """Raise ValueError, naming the field, unless the data has the declared shape. Unknown keys are ignored."""
    try:
        record: T = _record(kind, data)
    except _Misfit as misfit:
        raise ValueError(".".join(misfit.args) or kind.__name__) from None
    return record


def _instance(kind: Any, value: Any) -> Any:
    if not isinstance(value, kind):
        raise _Misfit
    return value


def _number(value: Any) -> float:
    try:
        return float(_instance((int, float), value))
    except OverflowError:
        raise _Misfit from None


def _choice(choices: tuple[Any, ...], value: Any) -> Any:
    if value not in choices:
        raise _Misfit
    return value


def _first_that_fits(readers: list[_Reader], value: Any) -> Any:
    for read in readers:
        with contextlib.suppress(_Misfit):
            return read(value)
    raise _Misfit


def _reader(kind: Any) -> _Reader:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Literal:
        return functools.partial(_choice, arguments)
    inner = [_reader(argument) for argument in arguments if argument is not NoneType]
    if origin in (Union, UnionType):
        read = inner[0] if len(inner) == 1 else functools.partial(_first_that_fits, inner)
        return (lambda value: None if value is None else read(value)) if NoneType in arguments else read
    if origin is list:
        return lambda value: [inner[0](item) for item in _instance(list, value)]
    if origin is dict:
        return lambda value: {inner[0](key): inner[1](item) for key, item in _instance(dict, value).items()}
    if dataclasses.is_dataclass(kind):
        return functools.partial(_record, kind)
    return _number if kind is float else functools.partial(_instance, object if kind is Any else kind)


@functools.cache
def _fields(kind: Any) -> list[tuple[str, _Reader, bool]]:
    """Each field's name and reader, and whether it has a default."""
    hints, missing = get_type_hints(kind), dataclasses.MISSING
    return [
        (f.name, _reader(hints[f.name]), f.default is not missing or f.default_factory is not missing)
        for f in dataclasses.fields(kind)
    ]


def _record(kind: Any, data: Any) -> Any:
    values, given = {}, _instance(dict, data)
    for name, read, has_default in _fields(kind):
        try:
            if name in given or not has_default:
                values[name] = read(given.get(name))
        except _Misfit as misfit:
            raise _Misfit(name, *misfit.args) from None
    return kind(**values)
