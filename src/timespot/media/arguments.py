"""Arguments of the public calls, checked where they enter."""

import os
from collections.abc import Iterable
from numbers import Real
from pathlib import Path
from types import UnionType

from timespot.common.errors import UsageError
from timespot.timeline.clock import parse_time


def wrong_type(name: str, expected: str, value: object) -> UsageError:
    return UsageError(f"`{name}` is {expected}, not {repr(value)[:60]}.")


def as_path(value: object, name: str) -> Path:
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str) or "\0" in text:
        raise wrong_type(name, "a path", value)
    return Path(text)


def as_path_list(value: object, name: str) -> list[Path]:
    """From one path or several."""
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return [as_path(each, name) for each in value]
    return [as_path(value, name)]


def as_seconds(value: object, name: str) -> float:
    """From a number, or from a time as people write it."""
    if isinstance(value, str):
        return parse_time(value)
    if not isinstance(value, Real) or isinstance(value, bool):
        raise wrong_type(name, 'a number of seconds, or a time such as "1:05"', value)
    return float(value)


def check_type(value: object, kind: type | UnionType, name: str, expected: str) -> None:
    if not isinstance(value, kind):
        raise wrong_type(name, expected, value)


def check_progress(progress: object) -> None:
    if not callable(progress):
        raise wrong_type("progress", "a function of a label, the work done and the total", progress)
