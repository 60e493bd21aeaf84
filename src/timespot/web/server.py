"""Putting the viewer together and serving it."""

import logging
import re
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from threadpoolctl import threadpool_limits

from timespot import Library, TimespotError
from timespot.api import ZERO_SHOT, UsageError
from timespot.web import (
    collection_routes,
    export_routes,
    footage_routes,
    library_routes,
    media_routes,
    notes_routes,
    search_routes,
)
from timespot.web.context import Viewer
from timespot.web.guard import Guard, is_loopback
from timespot.web.roots import Roots
from timespot.web.static_files import PageFiles
from timespot.web.wording import explained, for_page, refusal

log = logging.getLogger(__name__)

_ROUTES = library_routes, footage_routes, search_routes, media_routes, notes_routes, collection_routes, export_routes


def create_app(
    library: Library,
    model: str = ZERO_SHOT,
    token: str | None = None,
    *,
    folders: Sequence[Path] = (),
    encoder: str | None = None,
    on_loopback: bool = True,
) -> FastAPI:
    """The page may add footage from inside `folders` too. While the app runs, so does the library's indexing."""
    viewer = Viewer(library, model, Roots(folders), on_loopback)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        library.indexing.start(encoder=encoder, roots=viewer.roots.paths)
        yield
        library.indexing.stop()
        viewer.reel.drop()
        viewer.teaching.drop()

    app = FastAPI(
        title="timespot", version="1", openapi_url="/api/openapi.json", docs_url=None, redoc_url=None, lifespan=lifespan
    )
    app.state.viewer = viewer
    app.middleware("http")(Guard(token))
    for routes in _ROUTES:
        app.include_router(routes.router, prefix="/api")
    app.mount("/", PageFiles())

    @app.exception_handler(TimespotError)
    def explain(request: Request, error: TimespotError) -> Response:
        return explained(error)

    @app.exception_handler(OSError)
    def explain_system(request: Request, error: OSError) -> Response:
        return refusal(409, "system", for_page(error))

    @app.exception_handler(RequestValidationError)
    def explain_invalid(request: Request, error: RequestValidationError) -> Response:
        problem = error.errors()[0]
        return refusal(422, "invalid", f"{problem['loc'][-1]}: {problem['msg']}.")

    return app


def run(
    library: Library,
    model: str,
    host: str,
    port: int,
    token: str | None,
    folders: Sequence[Path] = (),
    encoder: str | None = None,
) -> None:
    if token is None and not is_loopback(host):
        raise UsageError(f"Others could reach {host}, so it needs a token: give --token, or set TIMESPOT_TOKEN.")
    if token is not None and not re.fullmatch(r"[\w-]{12,}", token, re.ASCII):
        raise UsageError("A token needs at least 12 letters, digits, dashes or underscores.")
    app = create_app(library, model, token, folders=folders, encoder=encoder, on_loopback=is_loopback(host))
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise TimespotError(f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port.") from error
    library.indexing.start(folders, encoder=encoder, roots=Roots(folders).paths)  # here, its errors reach the terminal
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
    print(address + (f"?token={token}" if token else ""), flush=True)
    log.info("Open that address in your browser. Ctrl-C stops the viewer.")
    threadpool_limits(1, "blas")  # a search's products are small, and between them its idle threads would spin
    uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)).run([listener])
