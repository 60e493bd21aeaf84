"""Keeps other sites and other people out, and over-long requests too."""

import ipaddress
import secrets
from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from timespot.web.wording import refusal

MAX_BODY = 1 << 20
_UPLOADS = {"/api/pictures": 64 << 20, "/api/notes/import": 16 << 20}
_COOKIE = "timespot_token"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def host_name(request: Request) -> str:
    host = request.headers.get("host", "").lower()
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


class Guard:
    """Without a token only loopback names are answered, which stops DNS rebinding. With one, the token does that."""

    def __init__(self, token: str | None) -> None:
        self._token = token

    async def __call__(self, request: Request, respond: Callable[[Request], Awaitable[Response]]) -> Response:
        response = self._intercept(request) or await respond(request)
        response.headers.update(_HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")  # the next library on this port has the same ids
        return response

    def _intercept(self, request: Request) -> Response | None:
        headers, host = request.headers, request.headers.get("host", "")
        if self._token is None and not is_loopback(host_name(request)):
            return refusal(403, "other-host", "This viewer answers only to localhost.")
        foreign = headers.get("origin", f"http://{host}") not in (f"http://{host}", f"https://{host}")
        if foreign or (headers.get("sec-fetch-site") in ("cross-site", "same-site") and request.scope["path"] != "/"):
            return refusal(403, "other-site", "Requests from other sites are refused.")
        limit = _UPLOADS.get(request.scope["path"], MAX_BODY)
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > limit:
            detail = f"That is too large. A request must state its length, of up to {limit >> 20} MiB."
            return refusal(413, "too-large", detail)
        if self._token is None:
            return None
        if request.scope["path"] == "/" and self._accepts(request.query_params.get("token")):
            welcome = RedirectResponse("/")
            welcome.set_cookie(_COOKIE, self._token, httponly=True, samesite="lax")
            return welcome
        bearer = headers.get("authorization", "").removeprefix("Bearer ")
        if self._accepts(request.cookies.get(_COOKIE)) or self._accepts(bearer):
            return None
        return refusal(401, "no-token", "This viewer needs its token. Open /?token=TOKEN, or send a bearer token.")

    def _accepts(self, offered: str | None) -> bool:
        return bool(offered and self._token and secrets.compare_digest(offered.encode(), self._token.encode()))
