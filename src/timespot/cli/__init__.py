"""The `timespot` command: parse, call, print."""

import os
import sys
from typing import Annotated

import typer

import timespot
from timespot.cli import (
    collections,
    evaluating,
    footage,
    judging,
    outlining,
    research,
    searching,
    serving,
    steps,
    teaching,
    wildcards,
)
from timespot.cli.output import show_log, tell
from timespot.core.errors import UsageError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for group in (searching, outlining, steps, judging, footage, serving, teaching, collections, research, evaluating):
    app.add_typer(group.app)


@app.callback(invoke_without_command=True)
def _about(version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False) -> None:
    """Find the moment that a sentence describes in long video."""
    if version:
        print(f"timespot {timespot.__version__}")
        raise typer.Exit


def _set_up_streams() -> None:
    """No character stops a command. On Windows, a file or pipe gets UTF-8 and not the narrow local code page."""
    as_utf8 = sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING")
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8" if as_utf8 else None, errors="backslashreplace")


def main(arguments: list[str] | None = None) -> None:
    if arguments is None and sys.platform == "win32":
        arguments = wildcards.expanded(sys.argv[1:])
    _set_up_streams()
    show_log()
    try:
        app(arguments, prog_name="timespot")
    except timespot.TimespotError as error:
        tell(f"error: {error}")
        raise SystemExit(2 if isinstance(error, UsageError) else 1) from None
    except OSError as error:
        tell(f"error: {error.filename}: {error.strerror}." if error.filename else f"error: {error.strerror or error}.")
        raise SystemExit(1) from None
