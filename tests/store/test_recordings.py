"""What a library keeps of when its videos were recorded."""

import json
import os
import shutil
from pathlib import Path

import pytest

import timespot
from support import systems
from support.cameras import MARCH, in_new_york, tagged_video
from timespot.store.folder import LibraryFolder


def times(library):
    folder = LibraryFolder(library.path)
    return {Path(path).name: each.at(0) for path, each in folder.recordings.times(folder.catalogue.entries()).items()}


@in_new_york
def test_probe_and_the_library_agree_on_chapters(tmp_path, encoder):
    gopro = {"handler_name": "GoPro AVC"}
    _, second, third = (
        tagged_video(tmp_path / "card" / f"GH0{n}0007.MP4", {"creation_time": MARCH}, seconds=n + 2, stream_tags=gopro)
        for n in (1, 2, 3)
    )
    library = timespot.Library(tmp_path / "library")
    library.index(third, encoder=encoder)
    assert times(library) == {third.name: "2026-03-01T10:20:37-05:00"} == {third.name: timespot.probe(third).recorded}
    library.index(tmp_path / "card")
    shutil.rmtree(tmp_path / "card")
    folder = LibraryFolder(library.path)
    assert folder.recordings.times([folder.videos.named(second.stem)])[str(second)].at(0) == "2026-03-01T10:20:33-05:00"


@pytest.fixture
def dated(tmp_path, encoder):
    tags = {"creation_time": MARCH, "location": "+51.5334-000.1255/"}
    tagged_video(tmp_path / "card" / "a.mp4", tags, stream_tags={"timecode": "01:00:00:00"}, fps=25)
    tagged_video(tmp_path / "card" / "plain.mp4", {}, "blue")
    library = timespot.Library(tmp_path / "library")
    library.index(tmp_path / "card", encoder=encoder)
    return library


@pytest.fixture
def without_tags(dated):
    """As the first release left it."""
    (dated.path / "recordings.sqlite").unlink()
    return dated


KNOWN = {"a.mp4": "2026-03-01T10:20:30+00:00"}


def test_tags_outlast_the_drive_follow_a_move_and_go_with_forget(dated, tmp_path):
    stored, folder = dated.path / "recordings.sqlite", LibraryFolder(dated.path)
    (tmp_path / "card").rename(tmp_path / "moved")
    assert times(dated) == KNOWN and b"51.5334" not in stored.read_bytes()
    assert folder.recordings.timecodes(folder.catalogue.entries()) == {str(tmp_path / "card" / "a.mp4"): "01:00:00:00"}
    dated.index(tmp_path / "moved")
    assert times(dated) == KNOWN and b"2026-03-01" in stored.read_bytes()
    dated.forget("a.mp4")
    assert b"2026-03-01" not in stored.read_bytes()


def test_an_earlier_library_gains_times_without_encoding(without_tags, tmp_path, encoded):
    assert times(without_tags) == KNOWN and without_tags.index(tmp_path / "card").done == []
    shutil.rmtree(tmp_path / "card")
    assert times(without_tags) == KNOWN and not encoded


def test_a_zoneless_time_follows_the_zone_in_which_it_is_read(tmp_path, encoder):
    library = timespot.Library(tmp_path / "library")
    library.index(tagged_video(tmp_path / "2026-03-01 10-20-30.mp4", {}), encoder=encoder)
    folder = LibraryFolder(library.path)
    for zone, offset in (("CET-1", "+01:00"), ("JST-9", "+09:00")):
        with systems.time_zone(zone):
            (recorded,) = folder.recordings.times(folder.catalogue.entries()).values()
        assert recorded.at(0) == f"2026-03-01T10:20:30{offset}"


@systems.needs_read_only_folders
def test_a_read_only_library_is_not_written_to(without_tags):
    before = sorted(without_tags.path.rglob("*"))
    without_tags.path.chmod(0o555)
    try:
        assert times(without_tags) == KNOWN and sorted(without_tags.path.rglob("*")) == before
    finally:
        without_tags.path.chmod(0o755)


def test_a_changed_file_lends_no_tags_and_a_touched_one_does(without_tags, tmp_path):
    tagged_video(tmp_path / "card" / "plain.mp4", {"creation_time": MARCH}, "green")
    os.utime(tmp_path / "card" / "a.mp4", (1e9, 1e9))
    assert times(without_tags) == KNOWN


def test_damaged_tags_are_reported_and_stop_nothing(dated, tmp_path, caplog):
    (dated.path / "recordings.sqlite").write_bytes(b"damaged" * 100)
    assert times(dated) == KNOWN and "recordings.sqlite is damaged" in caplog.text
    assert not dated.index(tmp_path / "card").failed and dated.forget("a.mp4")


def test_extracted_features_carry_the_tags(dated, tmp_path, encoder, caplog):
    features = tmp_path / "features"
    timespot.extract(tmp_path / "card", features, encoder=encoder)
    shutil.rmtree(features / "tags")
    assert timespot.extract(tmp_path / "card", features).done == []
    shutil.rmtree(tmp_path / "card")
    library = timespot.Library(tmp_path / "elsewhere")
    library.index(features)
    assert times(library) == KNOWN

    for file in (features / "tags").iterdir():
        file.write_text(json.dumps({"format_version": 2}))
    library = timespot.Library(tmp_path / "third")
    assert len(library.index(features).done) == 2 and times(library) == {} and "format version 2" in caplog.text
