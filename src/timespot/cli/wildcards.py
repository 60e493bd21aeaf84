"""`~`, `*` and `?` in arguments, which Windows' shells leave to the program.

Typer would expand every argument by Unix's rules. It then searches for "cars" when asked "car?" beside a folder of that
name, and takes the brackets in "trip [2].mp4" for a pattern.
"""

import glob
import os
import re
from collections.abc import Iterable

_HOME = re.compile(r"~($|[/\\])")


def expanded(arguments: Iterable[str]) -> list[str]:
    """Each pattern is replaced by the files that it matches. One that matches none stays as it is."""
    return [name for argument in arguments for name in _matches(argument)]


def _matches(argument: str) -> list[str]:
    if _HOME.match(argument):
        argument = os.path.expanduser(argument)  # noqa: PTH111  (keeps the rest as typed)
    name = argument if re.search(r"[/\\.]", argument) else argument.rstrip("?")  # what is no path may be a question
    if argument.startswith("-") or not re.search(r"[*?]", name):
        return [argument]
    return sorted(glob.glob(argument.replace("[", "[[]"), recursive=True)) or [argument]  # noqa: PTH207  (may be absolute)
