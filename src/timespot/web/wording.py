"""Errors as the page shows them, and the warnings that a request gives rise to."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from fastapi.responses import JSONResponse

from timespot import TimespotError
from timespot.api import UsageError

_REMEDIES = {}
"""By an error's kind, what to do in the page, where its own remedy is for a terminal."""

_FORBIDDEN = "not-local", "outside-roots"
_NOT_FOUND = "missing-video", "no-such-collection", "no-such-folder", "no-such-note", "no-such-video"


def for_page(error: TimespotError | OSError) -> str:
    if isinstance(error, OSError):
        return f"{error.filename or 'A file'} cannot be used: {error.strerror}."
    return f"{error.cause} {_REMEDIES.get(error.kind, error.remedy)}".strip()


def explained(error: TimespotError) -> JSONResponse:
    status = 422 if isinstance(error, UsageError) else 409
    status = 403 if error.kind in _FORBIDDEN else 404 if error.kind in _NOT_FOUND else status
    return refusal(status, error.kind, for_page(error))


def refusal(status: int, kind: str, detail: str) -> JSONResponse:
    return JSONResponse({"detail": detail, "kind": kind}, status)


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Those that this thread logs."""
    warnings, thread, log = list[str](), threading.get_ident(), logging.getLogger("timespot")

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if threading.get_ident() == thread:
                warnings.append(record.getMessage())

    log.addHandler(handler := Collector(logging.WARNING))
    try:
        yield warnings
    finally:
        log.removeHandler(handler)
