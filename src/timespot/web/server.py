"""Putting the viewer together and serving it."""

import logging
import re
import socket

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from timespot.common.errors import TimespotError, UsageError
from timespot.grounders.models import ZERO_SHOT, grounder_for
from timespot.library import Library
from timespot.store.folder import LibraryFolder
from timespot.store.notes import NoSuchNote
from timespot.web import media_routes, notes_routes, search_routes
from timespot.web.context import Viewer
from timespot.web.guard import Guard, is_loopback
from timespot.web.models import Models
from timespot.web.previews import Previews
from timespot.web.static_files import PageFiles

log = logging.getLogger(__name__)


def create_app(library: Library, model: str = ZERO_SHOT, token: str | None = None) -> FastAPI:
    folder = LibraryFolder(library.path)
    models = Models(library, folder.models, model)
    loaded = models.get(None)
    if folder.encoder:  # refuse a model of another encoder now, not at the first search
        grounder_for(loaded, folder.encoder, folder.stride, f"the library {folder.path}")
    app = FastAPI(title="timespot", version="1", openapi_url="/api/openapi.json", docs_url=None, redoc_url=None)
    app.state.viewer = Viewer(library, folder.catalogue, models, Previews())
    app.middleware("http")(Guard(token))
    for routes in (search_routes, media_routes, notes_routes):
        app.include_router(routes.router, prefix="/api")
    app.mount("/", PageFiles())

    @app.exception_handler(TimespotError)
    def explain(request: Request, error: TimespotError) -> JSONResponse:
        status = 422 if isinstance(error, UsageError) else 404 if isinstance(error, NoSuchNote) else 409
        return JSONResponse({"detail": str(error)}, status)

    @app.exception_handler(RequestValidationError)
    def explain_invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        problem = error.errors()[0]
        return JSONResponse({"detail": f"{problem['loc'][-1]}: {problem['msg']}."}, 422)

    return app


def run(library: Library, model: str, host: str, port: int, token: str | None) -> None:
    if token is None and not is_loopback(host):
        raise UsageError(f"Others could reach {host}, so it needs a token: give --token, or set TIMESPOT_TOKEN.")
    if token is not None and not re.fullmatch(r"[\w-]{12,}", token, re.ASCII):
        raise UsageError("A token needs at least 12 letters, digits, dashes or underscores.")
    app = create_app(library, model, token)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise TimespotError(f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port.") from error
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
    print(address + (f"?token={token}" if token else ""), flush=True)
    log.info("Open that address in your browser. Ctrl-C stops the viewer.")
    uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)).run([listener])
