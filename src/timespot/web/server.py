"""Putting the viewer together and serving it."""

import logging
import os
import re
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from threadpoolctl import threadpool_limits

from timespot.api.job import Job
from timespot.api.library import Library
from timespot.core.errors import TimespotError, UsageError
from timespot.models.hub import canonical
from timespot.search.models import ZERO_SHOT, grounder_for
from timespot.store.collections import NoSuchCollection
from timespot.store.folder import LibraryFolder
from timespot.store.notes import NoSuchNote
from timespot.web import (
    collection_routes,
    export_routes,
    footage_routes,
    library_routes,
    media_routes,
    notes_routes,
    search_routes,
    transcript_routes,
)
from timespot.web.context import Viewer
from timespot.web.guard import Guard, is_loopback
from timespot.web.models import Models
from timespot.web.roots import OutsideRoots, Roots
from timespot.web.static_files import PageFiles
from timespot.web.wording import for_page

log = logging.getLogger(__name__)

_ROUTES = (
    library_routes,
    footage_routes,
    search_routes,
    media_routes,
    transcript_routes,
    notes_routes,
    collection_routes,
    export_routes,
)
_STATUSES = {OutsideRoots: 403, NoSuchNote: 404, NoSuchCollection: 404, UsageError: 422, TimespotError: 409}


def create_app(
    library: Library,
    model: str = ZERO_SHOT,
    token: str | None = None,
    *,
    folders: Sequence[Path] = (),
    encoder: str | None = None,
    on_loopback: bool = True,
) -> FastAPI:
    """The page may add footage from inside `folders` too. While the app runs, so does the library's job."""
    viewer = _viewer(library, model, folders, encoder, on_loopback)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        viewer.job.start()
        yield
        viewer.job.stop()
        viewer.reels.drop()

    app = FastAPI(
        title="timespot", version="1", openapi_url="/api/openapi.json", docs_url=None, redoc_url=None, lifespan=lifespan
    )
    app.state.viewer = viewer
    app.middleware("http")(Guard(token))
    for routes in _ROUTES:
        app.include_router(routes.router, prefix="/api")
    app.mount("/", PageFiles())

    @app.exception_handler(TimespotError)
    def explain(request: Request, error: TimespotError) -> JSONResponse:
        status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
        return JSONResponse({"detail": for_page(error)}, status)

    @app.exception_handler(OSError)
    def explain_system(request: Request, error: OSError) -> JSONResponse:
        return JSONResponse({"detail": f"{error.filename or 'A file'} cannot be used: {error.strerror}."}, 409)

    @app.exception_handler(RequestValidationError)
    def explain_invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        problem = error.errors()[0]
        return JSONResponse({"detail": f"{problem['loc'][-1]}: {problem['msg']}."}, 422)

    return app


def _viewer(library: Library, model: str, folders: Sequence[Path], encoder: str | None, on_loopback: bool) -> Viewer:
    """Whatever is wrong with the arguments is refused now, and not at the first search."""
    folder, roots, encoder = LibraryFolder(library.path), Roots(folders), encoder and canonical(encoder)
    for path in folders:
        if not path.is_dir() and os.path.realpath(path) not in folder.settings.folders:  # else its drive may return
            raise UsageError(f"{path} is not a folder. Give the folders that hold your videos.")
    if encoder:
        folder.check_encoder(encoder)
    models = Models(library, folder.models, model)
    loaded = models.get(None)
    if folder.encoder:
        grounder_for(loaded, folder.encoder, folder.stride, f"the library {folder.path}")
    return Viewer(library, folder, models, roots, Job(folder, roots.paths, encoder), on_loopback)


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
    app.state.viewer.job.adopt(folders)
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
    print(address + (f"?token={token}" if token else ""), flush=True)
    log.info("Open that address in your browser. Ctrl-C stops the viewer.")
    threadpool_limits(1, "blas")  # a search's products are small, and between them its idle threads would spin
    uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)).run([listener])
