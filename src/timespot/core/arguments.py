"""Naming the argument of a public call that has the wrong type."""

import functools
import inspect
import os
from collections.abc import Callable, Collection
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Literal, ParamSpec, TypeVar, Union, get_args, get_origin, get_type_hints

from timespot.core.errors import UsageError

P = ParamSpec("P")
T = TypeVar("T")

_WIDER = {int: Integral, float: Real}
_IN_WORDS = {str: "text", int: "a whole number", float: "a number", bool: "True or False", os.PathLike: "a path"}
_IN_WORDS |= {NoneType: "None"}


def naming_wrong_types(function: Callable[P, T]) -> Callable[P, T]:
    """Annotations are consulted only once a call has failed, so whatever happens to work goes on working."""

    @functools.wraps(function)
    def call(*arguments: P.args, **options: P.kwargs) -> T:
        try:
            return function(*arguments, **options)
        except (TypeError, AttributeError) as error:
            hints, signature = get_type_hints(function), inspect.signature(function)
            for name, value in signature.bind(*arguments, **options).arguments.items():
                is_starred = signature.parameters[name].kind.name.startswith("VAR_")
                if name in hints and not is_starred and not _fits(value, hints[name]):
                    expected = " or ".join(dict.fromkeys(map(_in_words, _choices(hints[name]))))
                    raise UsageError(f"`{name}` should be {expected}, not {value!r:.60}.") from error
            raise

    return call


def public_class(kind: type[T]) -> type[T]:
    """`naming_wrong_types` for each public method."""
    for name, method in list(vars(kind).items()):
        if inspect.isfunction(method) and (name == "__init__" or not name.startswith("_")):
            setattr(kind, name, naming_wrong_types(method))
    return kind


def _choices(hint: Any) -> tuple[Any, ...]:
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)


def _fits(value: object, hint: Any) -> bool:
    """Of a list or the like, the items count too."""
    for choice in _choices(hint):
        kind, inner = get_origin(choice) or choice, get_args(choice)
        if kind is Literal and value in inner:
            return True
        if kind is Any or (isinstance(kind, type) and isinstance(value, _WIDER.get(kind, kind))):
            has_items = len(inner) == 1 and isinstance(value, Collection)
            if not has_items or all(_fits(item, inner[0]) for item in value):  # type: ignore[attr-defined]
                return True
    return False


def _in_words(hint: Any) -> str:
    kind = get_origin(hint) or hint
    if kind is Literal:
        return " or ".join(map(repr, get_args(hint)))
    if kind.__name__ in ("Iterable", "Sequence"):
        return "a list"
    return _IN_WORDS.get(kind, f"a {kind.__name__}")
