"""Putting the viewer together and serving it."""

import logging
import mimetypes
import socket
import tempfile
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from threadpoolctl import threadpool_limits

from timespot import Library
from timespot.core.errors import TimespotError, UsageError
from timespot.web.context import Viewer
from timespot.web.guard import Guard, is_loopback
from timespot.web.routes import collections, exports, footage, judge, media, notes, outline, search, steps, trash
from timespot.web.routes import library as contents
from timespot.web.secret import chosen_token, open_browser, token_file
from timespot.web.wording import explained

log = logging.getLogger(__name__)

PAGE = Path(__file__).with_name("static")
_TYPES = {".css": "text/css", ".html": "text/html", ".js": "text/javascript", ".svg": "image/svg+xml"}


def create_app(library: Library, *, token: str | None = None, **options: Any) -> FastAPI:
    """Without a `token`, it needs the user's own. The options are those of `Viewer`, which stops with the app."""
    secret, viewer = chosen_token(token), Viewer(library, **options)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with app.state.at_exit:  # here, since after a signal uvicorn does not return
            yield
            viewer.stop()

    app = FastAPI(
        title="timespot", version="1", openapi_url="/api/openapi.json", docs_url=None, redoc_url=None, lifespan=lifespan
    )
    app.state.viewer, app.state.token, app.state.at_exit = viewer, secret, ExitStack()
    app.middleware("http")(Guard(secret, any_host=token is not None))
    for routes in (contents, footage, judge, search, outline, media, notes, collections, steps, trash, exports):
        app.include_router(routes.router, prefix="/api")
    for kind in (TimespotError, OSError, RequestValidationError):
        app.add_exception_handler(kind, explained)
    for suffix, media_type in _TYPES.items():  # Windows' registry may call a script plain text, which no browser runs
        mimetypes.add_type(media_type, suffix)
    app.mount("/", StaticFiles(directory=PAGE, html=True))
    return app


def serve(library: Library, host: str, port: int, token: str | None, *, browser: bool, **options: Any) -> None:
    if token is None and not is_loopback(host):
        raise UsageError(f"Others could reach {host}, so it needs a token: give --token, or set TIMESPOT_TOKEN.")
    app = create_app(library, token=token, on_loopback=is_loopback(host), **options)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise TimespotError(f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port.") from error
    app.state.viewer.start()
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/?token={app.state.token}"
    print(address, flush=True)
    log.info("Open that address in your browser. Ctrl-C stops the viewer.")
    if token is None:
        log.info("Its secret is for you alone. Scripts find it in %s.", token_file())
    threadpool_limits(1, "blas")  # a search's products are small, and between them its idle threads would spin
    if browser and is_loopback(host):
        private = tempfile.TemporaryDirectory(prefix="timespot-", ignore_cleanup_errors=True)
        open_browser(address, Path(app.state.at_exit.enter_context(private)))

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            app.state.viewer.stop_judging()  # or its requests would keep the process alive
            await super().shutdown(sockets)

    Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)).run([listener])
