import timespot
from support.serving import client_of
from support.videos import scenes_video
from timespot.store import collections


def keep(client, key, position=None, **changes):
    content = client.get("/api/library").json()["videos"][0]["content"]
    where = {} if position is None else {"position": position}
    return client.put(
        f"/api/collections/c/moments/{key}", params=where, json={"content": content, "start": 1, "end": 2} | changes
    )


def kept(client):
    (collection,) = client.get("/api/collections").json()
    return [(moment["id"], moment["end"]) for moment in collection["moments"]]


def test_changes_to_a_collection_may_be_repeated_and_it_outlives_its_videos(client, library, monkeypatch):
    assert keep(client, "a").status_code == 404
    for _ in range(2):
        client.put("/api/collections/c", json={"name": "Trip"})
        for key in "abc":
            keep(client, key)
    keep(client, "c", 0)
    keep(
        client,
        "a",
        end=5,
        origin={"query": "q", "start": 1, "end": 2, "evidence": [{"channel": "speech", "text": "x"}]},
    )
    assert kept(client) == [("c", 2), ("a", 5), ("b", 2)]
    assert client.get("/api/collections").json()[0]["moments"][1]["origin"]["evidence"][0]["text"] == "x"

    assert keep(client, "a", origin={"query": "q", "start": "nan", "end": 2}).status_code == 422
    unsendable = r'{"content": "a", "start": 1, "end": 2, "origin": {"query": "\ud800", "start": 1, "end": 2}}'
    as_json = {"Content-Type": "application/json"}
    assert client.put("/api/collections/c/moments/a", content=unsendable, headers=as_json).status_code == 422
    monkeypatch.setattr(collections, "MAX_MOMENTS", 3)
    refused = keep(client, "d"), keep(client, "a", end=1), client.put("/api/collections/c", json={"name": " "})
    assert [answer.status_code for answer in refused] == [422] * 3
    assert [client.delete("/api/collections/c/moments/c").status_code for _ in range(2)] == [204] * 2
    library.forget("day one")
    assert kept(client) == [("a", 5), ("b", 2)]


def test_a_change_to_what_was_seen_keeps_another_clients_or_is_refused(client):
    client.put("/api/collections/c", json={"name": "Trip"})
    keep(client, "a")
    seen = {"start": 1, "end": 2, "text": ""}
    answers = [keep(client, "a", seen=seen, **change) for change in ({"text": "mug"}, {"end": 3}, {"end": 4})]
    answers += [client.put("/api/collections/c", json={"name": name, "seen": "Trip"}) for name in ("One", "Two")]
    answers += [keep(client, "gone", seen=seen)]
    assert [answer.status_code for answer in answers] == [204, 204, 409, 204, 409, 404]
    ((moment,),) = (each["moments"] for each in client.get("/api/collections").json() if each["name"] == "One")
    assert (moment["text"], moment["end"]) == ("mug", 3)


def test_a_recording_that_grows_keeps_its_moments(tmp_path, encoder):
    whole = scenes_video(tmp_path / "whole.ts", [("red", 20), ("blue", 20)]).read_bytes()
    (growing := tmp_path / "live.ts").write_bytes(whole[: len(whole) // 376 * 188])
    library = timespot.Library(tmp_path / "library")
    library.index(growing, encoder=encoder)
    client = client_of(library)
    client.put("/api/collections/c", json={"name": "Live"})
    keep(client, "a")
    growing.write_bytes(whole)
    library.index(growing)
    (video,) = client.get("/api/library").json()["videos"]
    assert client.get("/api/collections").json()[0]["moments"][0]["content"] == video["content"]
