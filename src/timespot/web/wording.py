"""Errors as the page shows them."""

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from timespot.core.errors import TimespotError, UsageError

_REMEDIES = {
    "empty-library": "Add a folder under Library.",
    "no-judge": "Choose one in the settings, under Library.",
    "no-notes": "Add one while you watch a video.",
    "no-query": "Type a sentence, or choose “More like this”.",
    "no-screen-text": "Turn that on under Library.",
    "no-speech": "If there is some, it has not been transcribed yet.",
    "quick-pass-only": "Try again when it is fully indexed.",
    "too-few-notes": "A plain search uses even one.",
}
"""By an error's kind, what to do in the page, where its own remedy is for a terminal."""

_FORBIDDEN = "not-local", "outside-roots"
_NOT_FOUND = (
    "missing-video",
    "not-in-trash",
    *(f"no-such-{what}" for what in "collection folder list moment note video".split()),
)


def for_page(error: Exception) -> str:
    if isinstance(error, TimespotError):
        return f"{error.cause} {_REMEDIES.get(error.kind, error.remedy)}".strip()
    if isinstance(error, RequestValidationError):
        return f"{error.errors()[0]['loc'][-1]}: {error.errors()[0]['msg']}."
    if isinstance(error, OSError):
        return f"{error.filename or 'A file'} cannot be used: {error.strerror}."
    return repr(error)


def explained(request: Request, error: Exception) -> JSONResponse:
    status = 422 if isinstance(error, UsageError | RequestValidationError) else 409
    kind = getattr(error, "kind", "system" if isinstance(error, OSError) else "invalid")
    return refusal(403 if kind in _FORBIDDEN else 404 if kind in _NOT_FOUND else status, kind, for_page(error))


def refusal(status: int, kind: str, detail: str) -> JSONResponse:
    return JSONResponse({"detail": detail, "kind": kind}, status)
