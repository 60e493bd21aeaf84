"""Frames, timecode and numbers without a unit, into seconds."""

from fractions import Fraction

import pytest

from support.notes import entry, filmed, saved, times_of
from support.videos import flat, write_video
from timespot import TimespotError


@pytest.mark.parametrize(
    "table",
    [
        "start\tend\ttext\n0\t2000\ta\n2000\t4500\tb\n",
        "video,start,end,text\nwalk,0,30,a\nwalk,200,250,b\n",
        "time,text\n0,a\n12,b\n250,c\n400,d\n",
    ],
)
def test_whole_numbers_are_seconds_or_are_refused(tmp_path, caplog, table):
    file = saved(tmp_path / "walk.txt", table)
    assert times_of(file, entry(tmp_path / "walk.mp4", 20)) == []
    assert "are not seconds" in caplog.text and "'start (ms)'" in caplog.text
    assert times_of(file, entry(tmp_path / "walk.mp4", 5000))[1][0] in (2000, 200, 12)


@pytest.mark.parametrize(
    ("name", "end", "duration", "expected"),
    [("w.tsv", 4200, 20, [4.2]), ("w.tsv", 600, 900, [600]), ("w.tsv", 250, 20, []), ("w.csv", 4200, 20, [])],
)
def test_only_whispers_own_table_is_in_milliseconds(tmp_path, name, end, duration, expected):
    file = saved(tmp_path / name, f'start\tend\ttext\n0\t{end}\t"I dig\n')
    assert [end for _, end, _ in times_of(file, entry(tmp_path / "w.mp4", duration))] == expected


def test_whispers_table_after_a_spreadsheet_or_pandas(tmp_path):
    file = saved(tmp_path / "w.tsv", "\tStart\tEnd\tText\t\n0\t0.0\t4200.0\tI dig\t\n")
    assert times_of(file, entry(tmp_path / "w.mp4")) == [(0, 4.2, "I dig")]


NTSC = Fraction(30000, 1001)


@pytest.mark.parametrize(
    ("fps", "own", "label", "seconds"),
    [
        (25, "10:20:30:10", "10:20:35:12", 5.08), (25, "10:20:30:10", "00:00:05:02", 5.08),
        (25, "10:20:30:10", "01:00:05:02", 5.08), (25, "23:59:58:00", "00:30:00:00", 1802),
        (NTSC, None, "00:10:00;00", 599.999), (NTSC, None, "00;10;00;00", 599.999), (NTSC, None, "00:10:00:00", 600.6),
        (NTSC, "14:00:00;00", "14:10:00:00", 599.999), (50, "01:00:00:00", "01:00:05:40", 5.8),
    ],
)  # fmt: skip
def test_timecode_counts_from_the_start_that_fits(tmp_path, fps, own, label, seconds):
    video = filmed(tmp_path, fps, own, duration=1900)
    options = {"timecode_start": own} if own == "23:59:58:00" else {}
    assert times_of(saved(tmp_path / "walk.txt", f"{label} a\n"), video, **options) == [(seconds, None, "a")]


def test_timecode_that_fits_two_starts_is_not_guessed_at(tmp_path):
    video, file = filmed(tmp_path, duration=7200), saved(tmp_path / "walk.txt", "01:10:00:00 a\n")
    with pytest.raises(TimespotError, match=r"begins at 00:00:00:00 or at 01:00:00:00.*--timecode-start"):
        times_of(file, video)
    assert times_of(file, video, timecode_start="01:00:00:00") == [(600, None, "a")]
    assert times_of(saved(file, "00:10:00:00 a\n01:10:00:00 b\n"), video) == [(600, None, "a"), (4200, None, "b")]


def test_frames_that_cannot_be_counted_are_reported(tmp_path, caplog):
    video, file = filmed(tmp_path), saved(tmp_path / "walk.txt", "00:00:05:40 a\n10:00:05:00 b\n00:00:01:00 c\n")
    assert times_of(file, video) == [(1, None, "c")]
    assert "line 1: 00:00:05:40 counts more than the video's 25 frames" in caplog.text
    assert "line 2: 10:00:05:00 is outside" in caplog.text
    (tmp_path / "walk.mov").unlink()
    assert times_of(file, video) == [] and "need the frame rate" in caplog.text


def test_a_frame_number_counts_at_the_files_own_rate(tmp_path):
    file = saved(tmp_path / "walk.csv", "frame,text\n50,a\n")
    assert times_of(file, filmed(tmp_path, Fraction(25, 2))) == [(4, None, "a")]


def test_a_frame_number_finds_its_frame_where_the_rate_varies(tmp_path):
    video = entry(write_video(tmp_path / "walk.mp4", [flat(0)] * 6, [0, 0.1, 0.2, 0.3, 2, 5]), 6)
    found = times_of(saved(tmp_path / "walk.csv", "frame,text\n3,a\n4,b\n"), video)
    assert found == [(0.3, None, "a"), (2, None, "b")]


def test_a_timeline_that_is_longer_than_the_video_is_not_taken_for_it(tmp_path):
    with pytest.raises(TimespotError, match=r"only in part.*--timecode-start '01:00:00:00'"):
        times_of(saved(tmp_path / "walk.txt", "01:00:05:00 a\n01:09:00:00 b\n"), filmed(tmp_path))
