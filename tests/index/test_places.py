"""A video is its content: copies, moves, and cards that come and go."""

import os
import shutil
from pathlib import Path

import pytest

from support.clips import clip, hits
from support.serving import client_of
from support.videos import scenes_video
from timespot import TimespotError


@pytest.fixture
def copied(tmp_path, empty):
    """A card and its copy, both indexed, with a note made on the card."""
    card = clip(tmp_path / "card" / "a.mp4", "red")
    empty.index(tmp_path / "card")
    empty.add_note(card, "the wuggle", 2, 5)
    shutil.copytree(tmp_path / "card", tmp_path / "copy")
    assert empty.index(tmp_path / "copy").unchanged == [str(tmp_path / "copy" / "a.mp4")]
    return empty, card, str(tmp_path / "copy" / "a.mp4")


def test_copies_are_one_video(copied):
    library, card, copy = copied
    assert hits(library, "red") == hits(library, "red", all=True) == hits(library, "the wuggle") == [(card, 2, False)]
    assert [(video.path, video.copies) for video in library.videos()] == [(card, (copy,))]
    assert hits(library, "red", video=copy) == [(copy, 2, False)]
    assert library.video("a.mp4").path == card


def test_whichever_copy_is_there_stands_in(copied, tmp_path):
    library, card, copy = copied
    for away, there in ((tmp_path / "card", copy), (tmp_path / "copy", card)):
        away.rename(tmp_path / "drawer")
        for name in (None, card, copy):
            assert hits(library, "red", video=name) == [(there, 2, False)]
        assert [note.video for note in library.notes()] == [there]
        assert library.thumbnail(card, 3).getpixel((5, 5))[0] > 200
        assert library.index().missing == library.forget(missing=True) == []
        (tmp_path / "drawer").rename(away)


def test_a_wiped_and_refilled_card_leaves_one_hit_on_the_copy(copied, tmp_path):
    library, card, copy = copied
    clip(tmp_path / "card" / "a.mp4", "blue")
    assert hits(library, "red") == [(copy, 2, False)], "even before index has seen the change"
    library.index()
    assert hits(library, "red") == [(copy, 2, False)] and hits(library, "blue") == [(card, 2, False)]
    assert [note.video for note in library.notes()] == [copy] and not library.videos("displaced")


def test_forgetting_one_copy_keeps_the_other_and_a_name_means_both(copied, tmp_path, encoded):
    library, card, copy = copied
    assert library.forget(tmp_path / "card") == [card]
    assert hits(library, "red") == [(copy, 2, False)]
    library.index(tmp_path / "card")
    assert not encoded and sorted(library.forget("a.mp4")) == [card, copy]
    assert not list(library.path.glob("features/*")) and len(library.index().skipped) == 2


def test_copies_in_one_run_are_encoded_once(tmp_path, empty, encoded):
    first = clip(tmp_path / "v" / "a.mp4", "red")
    second = shutil.copy(first, tmp_path / "v" / "b.mp4")
    report = empty.index(tmp_path / "v")
    assert (report.done, report.unchanged, len(encoded)) == ([first], [str(second)], 1)
    Path(first).unlink()
    assert hits(empty, "red") == [(str(second), 2, False)]


def test_a_drive_that_was_away_while_its_backup_was_indexed_counts_again(tmp_path, empty):
    original = clip(tmp_path / "drive" / "a.mp4", "red")
    empty.index(tmp_path / "drive")
    (tmp_path / "drive").rename(tmp_path / "backup")
    empty.index(tmp_path / "backup")
    (tmp_path / "backup").rename(tmp_path / "drive")
    assert hits(empty, "red") == [(original, 2, False)]


def test_cards_in_turn_at_one_place_keep_their_work_and_notes(tmp_path, empty, encoded):
    mount, path = tmp_path / "mount", str(tmp_path / "mount" / "C0001.MP4")
    for colour, before in (("red", 2), ("blue", 4)):
        clip(mount / "C0001.MP4", colour, before)
        empty.index(mount)
        empty.add_note(path, f"the {colour} wuggle", before, before + 3)
        mount.rename(tmp_path / colour)
    encoded.clear()
    for colour, before, other, reindexed in (
        ("red", 2, "blue", False),
        ("blue", 4, "red", True),
        ("red", 2, "blue", 1),
    ):
        (tmp_path / colour).rename(mount)
        if reindexed:
            assert empty.index().missing == [path]
        assert hits(empty, colour) == [(path, before, False)] and not hits(empty, other, channels="picture")
        assert [note.text for note in empty.notes() if note.indexed] == [f"the {colour} wuggle"]
        assert [(v.duration, v.missing) for v in (*empty.videos(), *empty.videos("displaced"))] == [
            (before + 6, False),
            (12 - before, True),
        ]
        mount.rename(tmp_path / colour)
    assert not encoded


def test_a_recording_that_grows_keeps_its_notes_and_leaves_no_twin(tmp_path, empty):
    whole = scenes_video(tmp_path / "whole.ts", [("red", 10), ("blue", 10)], options={"g": "5"}).read_bytes()
    (path := tmp_path / "live.ts").write_bytes(whole[: len(whole) // 188 // 2 * 188])
    empty.index(path)
    empty.add_note(path, "the wuggle", 1, 3)
    path.write_bytes(whole)
    assert empty.index(path).missing == [] == empty.videos("displaced")
    assert [note.indexed for note in empty.notes()] == [True] and len(list(empty.path.glob("features/*"))) == 1
    empty.index(backup := shutil.copy(path, tmp_path / "backup.ts"))
    path.write_bytes(whole + whole[-188:])
    empty.index(path)
    assert [note.video for note in empty.notes()] == [str(backup), str(path)]


def test_the_newest_subtitles_of_two_copies_count_and_go_on_counting(tmp_path, empty):
    clip(tmp_path / "v" / "1" / "a.mp4", "red")
    shutil.copytree(tmp_path / "v" / "1", tmp_path / "v" / "2")
    for number, word in ((1, "wrong"), (2, "right")):
        (subtitles := tmp_path / "v" / str(number) / "a.srt").write_text(f"1\n00:00:01,000 --> 00:00:02,000\n{word}\n")
        os.utime(subtitles, (number, number))
    empty.index(tmp_path / "v")
    assert [line.text for line in empty.transcript("a.mp4")] == ["right"] and not empty.index().done
    (tmp_path / "v" / "2").rename(tmp_path / "unplugged")
    assert not empty.index().done and [line.text for line in empty.transcript("a.mp4")] == ["right"]
    (tmp_path / "v" / "1" / "a.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nbetter\n")
    assert empty.index().done and [line.text for line in empty.transcript("a.mp4")] == ["better"]


def test_a_name_never_means_a_namesake_of_the_file_that_is_there(tmp_path, empty, monkeypatch, caplog):
    empty.index(first := clip(tmp_path / "day1" / "C0001.MP4", "red"))
    empty.index(clip(tmp_path / "day10" / "other.mp4", "red", before=3))
    assert hits(empty, "red", video=tmp_path / "day1") == [(first, 2, False)]
    second = clip(tmp_path / "day2" / "C0001.MP4", "blue")
    monkeypatch.chdir(tmp_path / "day2")
    for call in (empty.forget, empty.video, lambda name: empty.search("red", video=name)):
        with pytest.raises(TimespotError, match=r"day2.C0001\.MP4 is not in the library"):
            call("C0001.MP4")
    shutil.copy(second, first)
    assert not empty.import_notes({"video": first, "text": "a door", "start": 1}) and "has changed" in caplog.text


@pytest.fixture
def swapped(tmp_path, empty):
    """Two cards in turn at one path. The first had a note."""
    for colour in ("red", "blue"):
        empty.index(path := clip(tmp_path / "mount" / "C0001.MP4", colour))
        if colour == "red":
            empty.add_note(path, "the wuggle", 2, 5)
    return empty, path


def test_a_displaced_videos_notes_never_land_on_its_successor(swapped, tmp_path, cli):
    library, _ = swapped
    client, draft = client_of(library), {"text": "a", "start": 1}
    assert client.post("/api/notes", json=draft | {"video_id": 1}).status_code == 409
    assert client.post("/api/search", json={"q": "red", "video": 1}).status_code == 409
    (tmp_path / "n.csv").write_bytes(client.get("/api/notes.csv").content)
    (tmp_path / "n.json").write_text(cli("notes", "list", "--json", "--library", library.path).out)
    assert library.import_notes([tmp_path / "n.csv", tmp_path / "n.json", *library.notes()]) == []
    assert client.post("/api/notes", json=draft | {"video_id": 2}).status_code == 201


def test_forgetting_a_file_leaves_the_video_that_was_there_before(swapped):
    library, path = swapped
    assert library.forget(path) == [path] and len(list(library.path.glob("features/*"))) == 1
    assert library.forget("C0001", missing=True) == [path] and not list(library.path.glob("features/*"))


def test_narration_follows_a_video_that_is_renamed(tmp_path, empty):
    path = Path(clip(tmp_path / "v" / "a.mp4", "red"))
    path.with_suffix(".srt").write_text("1\n00:00:03,000 --> 00:00:04,000\nthe wuggle\n")
    empty.index(path, narration=True)
    empty.index(moved := path.rename(tmp_path / "b.mp4"))
    assert empty.search("the wuggle", channels="notes")[0].video == str(moved)
    empty.index(moved, narration=False)
    with pytest.raises(TimespotError, match="no notes"):
        empty.search("the wuggle", channels="notes")


def test_a_transcript_is_not_written_as_another_videos(tmp_path, empty):
    empty.index([clip(tmp_path / "a.mp4", "red"), clip(tmp_path / "b.mp4", "blue")])
    with pytest.raises(TimespotError, match=r"for the transcript of b\.mp4"):
        empty.transcript("a", tmp_path / "b.srt")


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("n.csv", "folder,video,time,text\nday2,C0001.MP4,1,no\nday1,C0001.MP4,2,yes", [("C0001", 2, "yes")]),
        ("n.csv", "video,time,unit,text\nwalk,0.05,min,a\nwalk,4000,ms,b", [("walk", 3, "a"), ("walk", 4, "b")]),
        ("n.jsonl", '{"video": "walk", "timestamp": 0.05, "unit": "min", "text": "a"}', [("walk", 3, "a")]),
        ("walk.part2.txt", "0:03 no", []),
        ("walk.srt", "1\n00:00:01,000 --> 00:00:03,000\nif a < b and c > d", [("walk", 2, "if a < b and c > d")]),
        ("walk.sbv", "0:00:01.000,0:00:03.000\nI stir\n", [("walk", 2, "I stir")]),
        ("walk.txt", "0:01 a\nC0001\n0:03 b", [("walk", 1, "a"), ("C0001", 3, "b")]),
    ],
)
def test_more_forms_of_notes_find_their_video_and_time(tmp_path, empty, name, text, expected):
    empty.index([clip(tmp_path / "day1" / "C0001.MP4", "red"), clip(tmp_path / "walk.mp4", "blue")])
    (tmp_path / name).write_text(text)
    assert [(Path(n.video).stem, n.start, n.text) for n in empty.import_notes(tmp_path / name)] == expected
