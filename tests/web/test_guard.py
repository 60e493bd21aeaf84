"""Who and what the viewer refuses."""

import re

import pytest
from fastapi import Request
from fastapi.testclient import TestClient

from support.serving import search
from timespot.web.guard import is_proxied
from timespot.web.server import create_app

TOKEN = "a-long-enough-token"


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_other_sites_are_refused(client, headers):
    assert client.get("/api/library", headers=headers).status_code == 403


def test_bad_and_over_long_input_is_refused(client):
    answers = [search(client, "x" * 2001), search(client, "red", model="/etc"), search(client, "red", top=0)]
    answers += [client.get("/api/videos/1/clip?start=nan&end=1"), client.get("/api/videos/1/preview?start=5&end=1")]
    answers += [client.put("/api/collections/c", json={"name": "x" * 201})]
    answers += [client.put("/api/channels", json={"channels": each}) for each in ([], ["smell"])]
    as_json = {"Content-Type": "application/json"}
    answers += [client.post("/api/videos/1/steps", content=r'{"text": "\ud800"}', headers=as_json)]
    assert [answer.status_code for answer in answers] == [422] * 9
    assert client.post("/api/notes", json={"video_id": 1, "text": "x", "start": 99}).status_code == 422
    assert client.post("/api/notes", content=bytes(2 << 20)).status_code == 413


def test_another_address_needs_a_token(library, cli):
    refused = cli("serve", "--library", library.path, "--host", "my-laptop.invalid")
    assert refused.status == 2 and "token" in refused.err
    client = TestClient(create_app(library, token=TOKEN), base_url="http://my-laptop.invalid")
    assert [client.get(route).status_code for route in ("/", "/?token=wrong", "/api/videos/1/media")] == [401] * 3
    assert client.get("/api/library", headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200
    assert [client.get(route).status_code for route in (f"/?token={TOKEN}", "/api/library")] == [200, 200]


def test_by_default_no_route_answers_a_stranger(client):
    stranger, schema = TestClient(client.app, "http://localhost"), client.app.openapi()["paths"]
    routes = [(method, re.sub(r"{\w+}", "1", path)) for path, methods in schema.items() for method in methods]
    assert ("get", "/api/videos/1/media") in routes
    for method, path in [*routes, ("get", "/api/openapi.json"), ("get", "/main.js"), ("head", "/index.html")]:
        assert stranger.request(method, path).status_code == 401
    for wrong in ("", "wrong", "wröng", client.app.state.token[:-1]):
        page = stranger.get("/", params={"token": wrong}, headers={"Authorization": f"Bearer {wrong}".encode()})
        assert page.status_code == 401 and "timespot serve" in page.text and "html" in page.headers["content-type"]
    assert stranger.get("/api/videos/1/media", params={"token": client.app.state.token}).status_code == 200


def test_cookies_keep_the_token_from_other_ports_and_two_viewers_apart(library):
    apps, jar = [create_app(library), create_app(library, token=TOKEN)], None
    for app in apps:
        browser = TestClient(app, "http://localhost", cookies=jar)
        assert browser.get("/").status_code == 401
        assert browser.get(f"/?q=a+cup&token={app.state.token}").url == "http://localhost/?q=a+cup"
        jar = browser.cookies
    for app in apps:
        assert TestClient(app, "http://localhost", cookies=jar).get("/api/library").status_code == 200
        assert not any(app.state.token in cookie.value or cookie.expires is None for cookie in jar.jar)


def test_a_proxy_is_known_by_any_of_its_marks():
    def proxied(*names, version="1.1"):
        headers = [(name.lower().encode(), b"192.0.2.1") for name in names]
        return is_proxied(Request({"type": "http", "http_version": version, "headers": headers}))

    marks = """Forwarded Via X-Real-IP X-Forwarded-For X-Forwarded-Host X-Forwarded-Proto CF-Connecting-IP CDN-Loop
    True-Client-IP X-ClientIP X-Original-URI X-Remote-Addr X-Envoy-External-Address Tailscale-User-Login""".split()
    assert all(map(proxied, marks)) and proxied(version="1.0")
    assert not proxied(*"Accept-Encoding Origin Referer Priority Sec-CH-UA-Platform X-Timespot-Library Range".split())


def test_no_answer_is_cached_or_accepted_for_another_library(client):
    content = client.get("/api/library").json()["videos"][0]["content"]
    for route in ("/", "/main.js", "/api/library", "/api/videos/1/media", "/api/videos/1/thumbnail?time=1"):
        assert client.get(route).headers["cache-control"] == "no-store"
    assert "max-age" in client.get(f"/api/videos/1/thumbnail?time=1&content={content}").headers["cache-control"]
    assert client.get(f"/api/videos/2/media?content={content}").status_code == 404
    note = {"video_id": 1, "text": "a", "start": 1}
    assert client.post("/api/notes", json=note, headers={"X-Timespot-Library": "another"}).status_code == 409
