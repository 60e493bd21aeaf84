"""Errors that a user can act on."""

import importlib
from types import ModuleType

from timespot.core.extras import install_command


class TimespotError(Exception):
    """Bad input, or a file or library that cannot be used. `str` gives the cause, and then any remedy.

    Attributes:
        cause: What is wrong, in words that name no command or flag.
        remedy: What to do about it at a terminal or in Python. A front end may have its own for this `kind`.
        kind: A name for this sort of error, such as "empty-library"; "other" if it has none.
        fields: The values that it is about, such as a `path`.
    """

    def __init__(self, cause: str, remedy: str = "", *, kind: str = "other", **fields: object) -> None:
        super().__init__(f"{cause} {remedy}".strip())
        self.cause, self.remedy, self.kind, self.fields = cause, remedy, kind, fields


class UsageError(TimespotError):
    """Arguments that cannot be right, whatever the files hold."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        cause, remedy = f"This needs the package {module}.", f"To install it, run: {install_command(extra)}"
        raise TimespotError(cause, remedy, kind="missing-extra", package=module, extra=extra) from error


def check_version(found: object, supported: int, what: object) -> None:
    """Refuse a stored format that this release does not know."""
    if not isinstance(found, int) or found < 1:
        raise TimespotError(f"{what} is damaged: it has no format version.")
    if found > supported:
        raise TimespotError(
            f"{what} has format version {found}, but this timespot reads up to {supported}. Upgrade timespot."
        )
