import csv
import io

import pytest
from fastapi.testclient import TestClient

import timespot
from support import systems
from support.serving import search
from support.videos import scenes_video
from timespot.media.decode.probe import inspect
from timespot.notes.files import read_notes
from timespot.web.server import create_app

TOKEN = "a-long-enough-token"


def test_search_and_its_curve(client):
    first = search(client, "blue").json()["moments"][0]
    assert (first["video_id"], first["start"], first["end"], first["match"]) == (1, 20, 28, True)
    assert {m["video_id"] for m in search(client, "blue", video=2).json()["moments"]} == {2}
    curve = client.get("/api/videos/1/curve?q=blue").json()
    assert [time for time, score in zip(*curve.values(), strict=True) if score > 0.5] == [
        t + 0.5 for t in range(20, 28)
    ]


def test_media_is_served_in_ranges_and_by_id_only(client, footage):
    part = client.get("/api/videos/1/media", headers={"Range": "bytes=4-11"})
    assert (part.status_code, part.content) == (206, (footage / "day one.mp4").read_bytes()[4:12])
    for route in ("/api/videos/9/media", "/api/videos/..%2Flibrary.json/media", "/%2e%2e/server.py"):
        assert client.get(route).status_code in (404, 422)


def test_new_missing_and_changed_videos_show_without_a_restart(client, library, tmp_path):
    path = scenes_video(tmp_path / "new.mp4", [("yellow", 3)])
    timespot.Library(library.path).index(path)

    def seen():
        states = {video["id"]: video["state"] for video in client.get("/api/library").json()["videos"]}
        return states[3], client.get("/api/videos/3/media").status_code

    assert seen() == ("ready", 200)
    path.write_text("something private")
    assert seen() == ("changed", 409)
    path.unlink()
    assert seen() == ("missing", 404)


def test_previews_are_playable(client, library, tmp_path):
    path = scenes_video(tmp_path / "old.avi", [("yellow", 9)], codec="mpeg4")
    library.index(path)
    assert client.get("/api/videos/3").json()["playable"] is False
    (tmp_path / "p.mp4").write_bytes(client.get("/api/videos/3/preview?start=2&end=22").content)
    assert inspect(tmp_path / "p.mp4").plays_in_browser and timespot.probe(tmp_path / "p.mp4").duration == 7


def test_notes_are_kept_edited_exported_and_deleted(client, library, footage, tmp_path):
    note = client.post("/api/notes", json={"video_id": 1, "text": "x", "start": 2}).json()
    client.put(f"/api/notes/{note['id']}", json={"video_id": 1, "text": '=HYPERLINK("x")', "start": 2, "end": 4})
    library.forget(footage)
    assert client.get("/api/notes").json()[0]["video_id"] is None
    library.index(footage)
    assert client.get("/api/notes").json()[0]["video_id"] == 3
    (tmp_path / "n.csv").write_bytes(client.get("/api/notes.csv").content)
    assert "'=HYPERLINK" in (tmp_path / "n.csv").read_text()
    assert [(n.text, n.start, n.end) for n in read_notes(tmp_path / "n.csv")] == [('=HYPERLINK("x")', 2, 4)]
    assert [client.delete(f"/api/notes/{note['id']}").status_code for _ in range(2)] == [204, 404]


def test_results_export_as_a_table_and_a_timeline(client, footage):
    body = {"query": "+blue", "moments": search(client, "blue", top=1).json()["moments"]}
    table = client.post("/api/export", json=body | {"format": "csv"}).content.decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(table)))[1] == [
        str(footage / "day one.mp4"),
        "20.0",
        "28.0",
        "1.0",
        "True",
        "'+blue",
        "",
        "picture: blue",
    ]
    read = systems.opentimelineio().adapters.read_from_string
    (clip,) = read(client.post("/api/export", json=body | {"format": "otio"}).text).find_clips()
    assert (clip.source_range.start_time.to_seconds(), clip.source_range.duration.to_seconds()) == (20, 8)


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("edl", "DAY_ONE  V     C        00:00:20:00 00:00:28:00"),
        ("xml", "<in>500</in>"),
        ("srt", "00:00:20,000 --> 00:00:28,000"),
        ("vtt", "00:00:20.000 --> 00:00:28.000"),
    ],
)
def test_results_export_for_editors_and_players(client, kind, expected):
    if kind in ("edl", "xml"):
        systems.opentimelineio()
    body = {"query": "blue", "moments": [{"video_id": 1, "start": 20, "end": 28}], "format": kind}
    assert expected in client.post("/api/export", json=body).text


def test_an_export_leaves_out_a_missing_file_unless_it_is_the_only_one(client, library, tmp_path):
    otio = systems.opentimelineio()
    library.index(gone := scenes_video(tmp_path / "gone.mp4", [("yellow", 2)]))
    gone.unlink()
    moments = [{"video_id": video, "start": 0, "end": 1} for video in (3, 1)]
    answer = client.post("/api/export", json={"query": "x", "moments": moments, "format": "otio"})
    assert [clip.name for clip in otio.adapters.read_from_string(answer.text).find_clips()] == ["day one.mp4"]
    assert answer.headers["x-files-left-out"] == "1"
    answer = client.post("/api/export", json={"query": "x", "moments": moments[:1], "format": "otio"})
    assert answer.status_code == 409 and "gone.mp4 is missing" in answer.json()["detail"]


@systems.needs_any_file_name
def test_a_file_name_cannot_break_a_header(client, library, tmp_path):
    library.index(scenes_video(tmp_path / 'a"\r\nX-Injected: 1é.mp4', [("yellow", 2)]))
    clip = client.get("/api/videos/3/clip?start=0&end=1")
    assert (
        clip.status_code == 200 and "x-injected" not in clip.headers and "%0D%0A" in clip.headers["content-disposition"]
    )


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
    assert [answer.status_code for answer in answers] == [422] * 5
    assert client.post("/api/notes", json={"video_id": 1, "text": "x", "start": 99}).status_code == 422
    assert client.post("/api/notes", content=bytes(2 << 20)).status_code == 413


def test_another_address_needs_a_token(library, cli):
    refused = cli("serve", "--library", library.path, "--host", "my-laptop.invalid")
    assert refused.status == 2 and "token" in refused.err
    client = TestClient(create_app(library, token=TOKEN), base_url="http://my-laptop.invalid")
    assert [client.get(route).status_code for route in ("/", "/?token=wrong", "/api/videos/1/media")] == [401] * 3
    assert client.get("/api/library", headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200
    assert [client.get(route).status_code for route in (f"/?token={TOKEN}", "/api/library")] == [200, 200]


def test_a_question_about_time_says_how_it_was_understood(client):
    found = search(client, "when did I last see green", before="two@0:28").json()
    assert [m["start"] for m in found["moments"]] == [12, 0] and found["understood"]["before_moment"]["start"] == 28
    assert found["understood"]["order"] == "last"


def test_every_refusal_says_its_kind(client):
    answers = {
        "no-such-video": client.get("/api/videos/9"),
        "no-such-note": client.delete("/api/notes/9"),
        "invalid": client.get("/api/videos/nine"),
        "other-site": client.get("/api/library", headers={"Origin": "null"}),
        "other-library": client.get("/api/library", headers={"X-Timespot-Library": "another"}),
    }
    assert [answer.json()["kind"] for answer in answers.values()] == list(answers)
    assert [answer.status_code for answer in answers.values()] == [404, 404, 422, 403, 409]


def test_a_file_that_has_been_replaced_is_no_example_and_is_not_exported(client, library, tmp_path):
    library.index(path := scenes_video(tmp_path / "new.mp4", [("yellow", 3)]))
    scenes_video(path, [("red", 4)])
    stretch = {"video_id": 3, "start": 0, "end": 2}
    for _ in ("changed", "displaced"):
        assert search(client, "", like=[stretch]).json()["kind"] == "changed-video"
        assert client.get("/api/videos/3/clip?start=0&end=1").json()["kind"] == "changed-video"
        answer = client.post("/api/export", json={"query": "x", "moments": [stretch], "format": "edl"})
        assert answer.status_code == 409 and "has changed" in answer.json()["detail"]
        library.index(path)


def test_a_download_leaves_no_file_behind(client, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    (tmp_path / "clip.mp4").write_bytes(client.get("/api/videos/1/clip?start=0&end=1").content)
    assert client.get("/api/videos/1/clip?start=99&end=100").status_code == 409
    assert timespot.probe(tmp_path / "clip.mp4").duration == 1 and not list(scratch.iterdir())
