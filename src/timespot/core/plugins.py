"""The classes that installed packages name as entry points: encoders and methods."""

from functools import cache
from importlib.metadata import EntryPoints, entry_points
from typing import Any

from timespot.core.errors import TimespotError, require


@cache
def installed(kind: str) -> EntryPoints:
    """`kind` is "encoder" or "method"."""
    return entry_points(group=f"timespot.{kind}s")


def plugin(kind: str, name: str, base: type | None = None) -> Any:
    """The class of an installed name. Stored data records only the name, so two packages may not share one."""
    first, *others = installed(kind).select(name=name)
    if rivals := [other.value for other in others if other.value != first.value]:
        cause = f"Two packages have the {kind} {name}: {first.value} and {rivals[0]}."
        raise TimespotError(cause, "Rename or uninstall one.", kind="bad-plugin")
    try:
        found = first.load()
    except (ImportError, AttributeError) as error:
        if isinstance(error, ImportError) and error.name == "torch":
            require("torch", "train")
        raise TimespotError(f"The {kind} {name} cannot be imported: {error}.", kind="bad-plugin") from error
    if base and not (isinstance(found, type) and issubclass(found, base)):
        raise TimespotError(f"The {kind} {name} is {first.value}, which is no {base.__name__}.", kind="bad-plugin")
    return found
