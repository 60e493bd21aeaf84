"""Who and what the viewer refuses."""

import pytest
from fastapi.testclient import TestClient

from support.serving import search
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


def test_no_answer_is_cached_or_accepted_for_another_library(client):
    content = client.get("/api/library").json()["videos"][0]["content"]
    for route in ("/", "/main.js", "/api/library", "/api/videos/1/media", "/api/videos/1/thumbnail?time=1"):
        assert client.get(route).headers["cache-control"] == "no-store"
    assert "max-age" in client.get(f"/api/videos/1/thumbnail?time=1&content={content}").headers["cache-control"]
    assert client.get(f"/api/videos/2/media?content={content}").status_code == 404
    note = {"video_id": 1, "text": "a", "start": 1}
    assert client.post("/api/notes", json=note, headers={"X-Timespot-Library": "another"}).status_code == 409
