"""Keeps other sites and other people out, and over-long requests too."""

import hmac
import ipaddress
import re
from collections.abc import Awaitable, Callable
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from timespot.web.wording import refusal

MAX_BODY = 1 << 20
_UPLOADS = {"/api/pictures": 64 << 20, "/api/notes/import": 16 << 20, "/api/restore": 256 << 20}
_COOKIE_SECONDS = 400 * 86400  # the most that browsers allow
_FROM_PROXY = re.compile(r"forward|proxy|client-?ip|(^|-)(via|ip|remote|original|cdn|cf|envoy|tailscale|varnish)(-|$)")
_LOCKED = """<!doctype html><html lang="en"><title>timespot</title><meta name="viewport" content="width=device-width">
<main><h1>This viewer is private</h1>
<p>If it is yours, open the whole address that <code>timespot serve</code> printed, or paste here the secret at its
end, after <code>token=</code>. This browser will then remember it.</p>
<form><label>Secret <input name="token" type="password" required></label> <button>Open</button></form></main></html>"""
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


def is_proxied(request: Request) -> bool:
    """Proxies add headers of many names. nginx may add none, but then speaks HTTP/1.0, as no browser does."""
    return request.scope["http_version"] == "1.0" or any(map(_FROM_PROXY.search, request.headers))


class Guard:
    """Lets in only those who have the token. Unless `any_host`, it answers only to loopback names.

    A browser sends a host's cookies to all its ports, so the cookie and its name are derived from the token: no other
    server learns the token, and viewers with different tokens do not displace each other.
    """

    def __init__(self, token: str, *, any_host: bool) -> None:
        self._token, self._any_host = token, any_host
        name, self._cookie = (hmac.digest(token.encode(), use, "sha256").hex() for use in (b"name", b"value"))
        self._cookie_name = f"timespot-{name[:8]}"

    async def __call__(self, request: Request, respond: Callable[[Request], Awaitable[Response]]) -> Response:
        response = self._intercept(request) or await respond(request)
        response.headers.update(_HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")  # the next library on this port has the same ids
        return response

    def _intercept(self, request: Request) -> Response | None:
        headers, host = request.headers, request.headers.get("host", "")
        if not self._any_host and not is_loopback(host_name(request)):
            return refusal(403, "other-host", "This viewer answers only to localhost.")
        foreign = headers.get("origin", f"http://{host}") not in (f"http://{host}", f"https://{host}")
        if foreign or (headers.get("sec-fetch-site") in ("cross-site", "same-site") and request.scope["path"] != "/"):
            return refusal(403, "other-site", "Requests from other sites are refused.")
        limit = _UPLOADS.get(request.scope["path"], MAX_BODY)
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > limit:
            detail = f"That is too large. A request must state its length, of up to {limit >> 20} MiB."
            return refusal(413, "too-large", detail)
        is_page = request.scope["path"] == "/"
        if not self._knows(request):
            detail = "This viewer is private. Open the address that timespot serve printed, or send a bearer token."
            refused = HTMLResponse(_LOCKED, 401) if is_page else refusal(401, "no-token", detail)
            refused.headers["WWW-Authenticate"] = "Bearer"
            return refused
        return self._welcome(request) if is_page and "token" in request.query_params else None

    def _knows(self, request: Request) -> bool:
        offers = [
            (request.cookies.get(self._cookie_name, ""), self._cookie),
            (request.headers.get("authorization", "").rpartition(" ")[2], self._token),
            (request.query_params.get("token", "").strip(), self._token),
        ]
        return any(hmac.compare_digest(offered.encode(), wanted.encode()) for offered, wanted in offers)

    def _welcome(self, request: Request) -> Response:
        """The same address without the token, which is then neither shown nor bookmarked, and a lasting cookie."""
        rest = urlencode([(name, value) for name, value in request.query_params.multi_items() if name != "token"])
        welcome, is_secure = RedirectResponse(f"./?{rest}".removesuffix("?")), request.scope["scheme"] == "https"
        welcome.set_cookie(self._cookie_name, self._cookie, _COOKIE_SECONDS, secure=is_secure, httponly=True)
        return welcome
