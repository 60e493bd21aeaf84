"""Dropping videos from a library."""

import re
from pathlib import Path

import pytest

from support.clips import clip, hits
from timespot import TimespotError
from timespot.media.discovery import identity


def test_a_moved_video_leaves_nothing_when_it_is_forgotten(tmp_path, empty):
    empty.index(clip(tmp_path / "a.mp4", "red"))
    empty.index((tmp_path / "a.mp4").rename(tmp_path / "b.mp4"))
    empty.forget("b.mp4")
    assert not empty.videos() and not empty.videos("displaced") and not list(empty.path.glob("*/**/*.npy"))
    assert b"a.mp4" not in (empty.path / "catalogue.sqlite").read_bytes()


def test_a_deleted_video_is_marked_until_it_is_forgotten(tmp_path, empty, cli):
    gone, stays = clip(tmp_path / "v" / "a.mp4", "red"), clip(tmp_path / "v" / "b.mp4", "blue")
    where = "--library", empty.path
    empty.index(tmp_path / "v")
    empty.add_note(gone, "a mug", 3)
    Path(gone).rename(tmp_path / "bin.mp4")
    for command in ("index", "list"):
        outcome = cli(command, *where)
        assert outcome.status == 0 and "1 missing (a.mp4)" in outcome.err and "forget --missing" in outcome.err
    assert [(v["path"], v["missing"]) for v in cli("list", "--json", *where).json["videos"]] == [
        (gone, True),
        (stays, False),
    ]
    assert hits(empty, "red") == [(gone, 2, True)]
    assert cli("forget", *where).status == 2
    assert empty.forget(stays, missing=True) == []
    assert cli("forget", "--missing", *where).out == "1 forgotten.\n"
    assert [video.path for video in empty.videos()] == [stays]
    (tmp_path / "bin.mp4").rename(gone)
    assert empty.index().done == [gone] and [note.indexed for note in empty.notes()] == [True]


def test_a_card_that_is_unplugged_outlives_a_forgotten_copy(tmp_path, empty, monkeypatch):
    monkeypatch.setattr(identity, "_MOUNT_POINT", re.compile(re.escape(tmp_path.as_posix()) + "/Volumes/[^/]+"))
    empty.index(card := clip(tmp_path / "Volumes" / "card" / "a.mp4", "red"))
    empty.index((tmp_path / "Volumes" / "card").rename(tmp_path / "copy"))
    empty.forget(tmp_path / "copy")
    assert hits(empty, "red") == [(card, 2, True)]


def test_features_that_a_new_catalogue_lacks_are_told_of_and_can_be_dropped(tmp_path, empty, caplog):
    clip(tmp_path / "v" / "a.mp4", "red")
    empty.index([tmp_path / "v", clip(tmp_path / "single.mp4", "blue")])
    (empty.path / "catalogue.sqlite").unlink()
    empty.forget(missing=True)
    empty.index()
    assert "does not list 1 videos" in caplog.text and len(list(empty.path.glob("features/*"))) == 2
    empty.forget(missing=True)
    assert len(list(empty.path.glob("features/*"))) == 1


def test_a_name_that_fits_two_missing_videos_drops_neither(tmp_path, empty):
    paths = [clip(tmp_path / day / "C0001.MP4", colour) for day, colour in (("day1", "red"), ("day2", "blue"))]
    empty.index(paths)
    for path in paths:
        Path(path).unlink()
    with pytest.raises(TimespotError, match="Add its folder"):
        empty.forget("C0001", missing=True)
    assert empty.forget("day2/C0001", missing=True) == paths[1:]
