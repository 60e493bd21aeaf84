import timespot
from support import systems
from support.videos import scenes_video
from timespot.core.words import Word, as_rows, timed_lines
from timespot.media.decode.probe import inspect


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


@systems.needs_any_file_name
def test_a_file_name_cannot_break_a_header(client, library, tmp_path):
    library.index(scenes_video(tmp_path / 'a"\r\nX-Injected: 1é.mp4', [("yellow", 2)]))
    clip = client.get("/api/videos/3/clip?start=0&end=1")
    assert (
        clip.status_code == 200 and "x-injected" not in clip.headers and "%0D%0A" in clip.headers["content-disposition"]
    )


def test_a_download_leaves_no_file_behind(client, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    (tmp_path / "clip.mp4").write_bytes(client.get("/api/videos/1/clip?start=0&end=1").content)
    assert client.get("/api/videos/1/clip?start=99&end=100").status_code == 409
    assert timespot.probe(tmp_path / "clip.mp4").duration == 1 and not list(scratch.iterdir())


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
