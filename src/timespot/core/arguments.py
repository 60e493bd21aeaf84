"""Naming the argument of a public call that has the wrong type."""

import functools
import inspect
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar, get_type_hints

import numpy as np

from timespot.core.errors import UsageError

P = ParamSpec("P")
T = TypeVar("T")


def naming_wrong_types(function: Callable[P, T]) -> Callable[P, T]:
    """Annotations are consulted only once a call has failed, so one that works pays nothing and is left untouched."""

    @functools.wraps(function)
    def call(*arguments: P.args, **options: P.kwargs) -> T:
        try:
            return function(*arguments, **options)
        except (TypeError, AttributeError):
            hints, signature = get_type_hints(function), inspect.signature(function)
            for name, value in signature.bind(*arguments, **options).arguments.items():
                if name in hints and not signature.parameters[name].kind.name.startswith("VAR_"):
                    _check(name, value.item() if isinstance(value, np.generic) else value, hints[name])
            raise

    return call


def public_class(kind: type[T]) -> type[T]:
    """`naming_wrong_types` for each public method."""
    for name, method in list(vars(kind).items()):
        if inspect.isfunction(method) and (name == "__init__" or not name.startswith("_")):
            setattr(kind, name, naming_wrong_types(method))
    return kind


def _check(name: str, value: object, hint: Any) -> None:
    from pydantic import PydanticUserError, TypeAdapter, ValidationError
    from pydantic_core import SchemaError

    try:
        with suppress(PydanticUserError, SchemaError):  # some hints, such as a protocol, cannot be checked
            adapter = TypeAdapter(tuple[hint], config={"arbitrary_types_allowed": True})
            (checked,) = adapter.validate_python((value,), strict=True)
            if isinstance(value, Collection) and isinstance(checked, Iterator):
                list(checked)  # the items of an Iterable are checked as they are taken
    except ValidationError as error:
        wanted = " or ".join(dict.fromkeys(fault["msg"].removeprefix("Input should be ") for fault in error.errors()))
        raise UsageError(f"`{name}` should be {wanted}, not {error.errors()[0]['input']!r:.60}.") from None
