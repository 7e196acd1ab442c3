"""Declare dataclasses that hold plain data, and turn JSON data into them, checked.

Each type's reader is made once. Libraries for this are slow either to import or to run, and every start
of the doctor reads thousands of values.
"""

from __future__ import annotations

import contextlib
import dataclasses
import functools
from collections.abc import Callable
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

__all__ = ["build", "plain_data"]

T = TypeVar("T")
_Reader = Callable[[Any], Any]


def _initialiser(kind: Any) -> Callable[..., None]:
    fields, missing = dataclasses.fields(kind), dataclasses.MISSING
    defaults = {field.name: field.default for field in fields}
    factories = {
        field.name: field.default_factory for field in fields if field.default_factory is not missing
    }
    required = {field.name for field in fields if field.default is missing} - factories.keys()

    def fill(self: Any, /, *values: Any, **named: Any) -> None:
        given = dict(zip(defaults, values, strict=False), **named)
        if len(given) != len(values) + len(named) or not required <= given.keys() <= defaults.keys():
            raise TypeError(f"{kind.__name__} takes one value for each of: {', '.join(defaults)}")
        for name in factories.keys() - given.keys():
            given[name] = factories[name]()
        vars(self).update(defaults | given)

    return fill


def _refuse(one: Any, name: str, *_value: Any) -> None:
    raise dataclasses.FrozenInstanceError(f"cannot change {name}")


def _values(one: Any) -> tuple[Any, ...]:
    return tuple(getattr(one, name) for name in one.__dataclass_fields__)


def _equal(one: Any, other: Any) -> Any:
    return _values(one) == _values(other) if type(one) is type(other) else NotImplemented


def _hash(one: Any) -> int:
    return hash(_values(one))


def _shown(one: Any) -> str:
    values = ", ".join(f"{name}={getattr(one, name)!r}" for name in one.__dataclass_fields__)
    return f"{type(one).__name__}({values})"


if TYPE_CHECKING:
    from dataclasses import dataclass as plain_data
else:

    def plain_data(kind: Any = None, *, frozen: bool = False) -> Any:
        """`@dataclass`, with shared methods in place of those that it would compile for each class.

        It has no `__post_init__`, and no options for a field but its default.
        """
        if kind is None:
            return functools.partial(plain_data, frozen=frozen)
        kind.__eq__, kind.__repr__, kind.__hash__ = _equal, _shown, _hash if frozen else None
        kind.__doc__ = kind.__doc__ or kind.__name__
        if frozen:
            kind.__setattr__ = kind.__delattr__ = _refuse
        kind.__init__ = _initialiser(dataclasses.dataclass(kind, init=False, eq=False, repr=False))
        return kind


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
