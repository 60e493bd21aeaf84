"""Changes that were made to a copy which may be out of date, as in a second window."""

from typing import TypeVar

from timespot.core.errors import TimespotError

T = TypeVar("T")


def merged(what: str, seen: T, wanted: T, stored: T) -> T:
    """One part of a thing, after someone who saw it as `seen` asks for `wanted`. Another's change is never undone."""
    if wanted in (seen, stored):
        return stored
    if stored == seen:
        return wanted
    raise TimespotError(f"{what} has been changed meanwhile, perhaps in another window.", kind="conflict")
