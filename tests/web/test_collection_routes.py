"""Collections, reels, transcripts and uploads, through the API."""

import pytest

import timespot
from support.serving import client_of, eventually, search
from support.videos import scenes_video
from timespot.core.words import Word, as_rows, timed_lines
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


def test_a_reel_is_made_in_the_background_and_says_what_it_left_out(client, library, tmp_path):
    library.index(gone := scenes_video(tmp_path / "gone.mp4", [("yellow", 2)]))
    gone.unlink()
    moments = [{"video_id": video, "start": 0, "end": 2} for video in (2, 3, 1)]
    assert client.get("/api/reel").status_code == 409
    client.post("/api/reel", json={"query": "a\nreel", "moments": moments})
    eventually(lambda: client.get("/api/status").json()["reel"]["state"] == "done")
    assert "gone.mp4 is missing" in client.get("/api/status").json()["reel"]["message"]
    (tmp_path / "reel.mp4").write_bytes(client.get("/api/reel").content)
    assert timespot.probe(tmp_path / "reel.mp4").duration == pytest.approx(4, abs=0.1)
    client.delete("/api/reel")
    assert client.get("/api/reel").status_code == 409


def test_no_answer_is_cached_or_accepted_for_another_library(client):
    content = client.get("/api/library").json()["videos"][0]["content"]
    for route in ("/", "/main.js", "/api/library", "/api/videos/1/media", "/api/videos/1/thumbnail?time=1"):
        assert client.get(route).headers["cache-control"] == "no-store"
    assert "max-age" in client.get(f"/api/videos/1/thumbnail?time=1&content={content}").headers["cache-control"]
    assert client.get(f"/api/videos/2/media?content={content}").status_code == 404
    note = {"video_id": 1, "text": "a", "start": 1}
    assert client.post("/api/notes", json=note, headers={"X-Timespot-Library": "another"}).status_code == 409


def test_no_message_sends_the_user_to_a_terminal(client, footage, tmp_path, encoder):
    coarse = timespot.Library(tmp_path / "coarse")
    coarse.index(footage, encoder=encoder, quick=True)
    empty, early = client_of(timespot.Library(tmp_path / "none")), client_of(coarse)
    answers = [search(client, "red", **{"in": channel}) for channel in ("screen", "notes")]
    answers += [search(early, "red", **{"in": "speech"}), early.post("/api/videos/1/steps", json={"text": "red"})]
    answers += [search(empty, "red")]
    for answer in answers:
        assert answer.status_code == 409 and "timespot " not in answer.json()["detail"]
    client.post("/api/teach")
    assert "timespot " not in eventually(lambda: client.get("/api/status").json()["teaching"]["message"])
    assert "--like" not in search(client, "").json()["detail"]


def test_an_uploaded_file_of_notes_is_named_in_its_errors(client, library):
    def upload(name, text, **where):
        return client.post("/api/notes/import", params={"name": name, **where}, content=text.encode("utf-16"))

    assert upload("../../day one.txt", "0:07 the mug").json()["notes"][0]["video_id"] == 1
    assert upload("log.txt", "0:13 the lawn", video=2).json()["notes"][0]["video_id"] == 2
    refusal = upload("list.csv", "milk,eggs\nflour,salt").json()["detail"]
    assert "list.csv" in refusal and "tmp" not in refusal.lower()
    assert upload("..", "0:07 the mug").status_code == 422 and len(library.notes()) == 2


def test_a_transcript_is_given_word_by_word(client, library, tmp_path):
    video = scenes_video(tmp_path / "talk.mp4", [("yellow", 9)])
    video.with_suffix(".srt").write_text("1\n00:00:02,000 --> 00:00:04,000\nMind the step, Anna.\n")
    library.index(video)
    words = [[2, 2.4, "Mind"], [2.4, 2.8, " the"], [2.8, 3.4, " step,"], [3.4, 4, " Anna."]]
    assert client.get("/api/videos/3/transcript").json() == {"heard": True, "lines": [words]}
    assert "Mind the step" in client.get("/api/videos/3/transcript.srt").text


def test_words_keep_their_own_times_and_long_ones_stay_whole():
    line = [Word(1, 2, " Donaudampfschifffahrtsgesellschaftskapitän"), Word(2.5, 3, " grüßt")]
    assert timed_lines(as_rows([line], 9)) == [line]
