"""Commands that offer a library to a browser or an assistant."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import timespot
from timespot.cli import options
from timespot.core.errors import require

app = Typer()


@app.command()
def serve(
    folders: Annotated[list[Path] | None, Argument(help="Folders of videos to index and watch.")] = None,
    library: options.LibraryPath = None,
    model: options.ModelName = "zero-shot",
    encoder: options.Encoder = None,
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free one.")] = 8765,
    host: Annotated[str, Option(help="Any address but loopback needs a token.")] = "127.0.0.1",
    token: Annotated[str | None, Option(envvar="TIMESPOT_TOKEN", help="A secret that every visitor must have.")] = None,
) -> None:
    """Index, search, watch, correct and export in the browser."""
    from timespot.web.server import serve

    serve(timespot.Library(library), host, port, token, model=model, folders=folders or (), encoder=encoder)


@app.command()
def mcp(library: options.LibraryPath = None) -> None:
    """Let an assistant search, read transcripts and look at frames, by MCP over standard input and output."""
    require("mcp", "mcp")
    from timespot.mcp import create_server

    create_server(timespot.Library(library)).run()
