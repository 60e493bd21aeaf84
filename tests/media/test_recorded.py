"""When each video was recorded: tags, names, chapters, and what a library keeps of them."""

import json
import os
import shutil
import struct
import wave
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import timespot
from support import systems
from support.videos import scenes_video
from timespot.core.recorded import Recorded
from timespot.media.decode.probe import inspect_any
from timespot.media.metadata.name_dates import time_in_name
from timespot.media.metadata.recording_time import recording_time
from timespot.media.metadata.tags import ANDROID_CAPTURE_RATE, ANDROID_VERSION, APPLE_DATE, SAMSUNG_OFFSET, TaggedFile
from timespot.search.picture.channel import PictureChannel
from timespot.store.folder import LibraryFolder

MARCH = "2026-03-01T10:20:30.000000Z"
HERO5, HERO11, HERO12 = ({"firmware": name} for name in ("HD5.02.02.00.00", "H22.01.02.10.00", "H23.01.02.20.00"))
ANDROID = {ANDROID_VERSION: "14", "creation_time": MARCH, "frame_rate": "30"}


@pytest.fixture
def _in_new_york():
    with systems.time_zone("EST5EDT,M3.2.0,M11.1.0"):
        yield


in_new_york = pytest.mark.usefixtures("_in_new_york")


def tagged_video(path, tags, colour="red", seconds=2, stream_tags=None, **options):
    def tag(out, stream):
        out.metadata.update(tags)
        stream.metadata.update(stream_tags or {})

    muxer = {"movflags": "use_metadata_tags"} if any("." in name for name in tags) else None
    return scenes_video(path, [(colour, seconds)], tweak=tag, muxer=muxer, **options)


def described(recorded):
    return recorded and f"{recorded.at(0)} {recorded.source}"


def interpreted(tags, name="clip", duration=60.0, others=()):
    files = {file.path: file for file in others}
    return described(recording_time(TaggedFile(Path(f"{name}.MP4"), duration, tags), files.get))


def times(library):
    folder = LibraryFolder(library.path)
    return {Path(path).name: each.at(0) for path, each in folder.recordings.times(folder.catalogue.entries()).items()}


@in_new_york
def test_a_time_known_only_in_utc_has_this_machines_wall_clock():
    instant = datetime(2026, 3, 1, 2, 0, tzinfo=UTC)
    assert Recorded(instant, "container", is_local=False).wall_clock == datetime(2026, 2, 28, 21)
    assert Recorded(instant, "phone").wall_clock == datetime(2026, 3, 1, 2)
    assert Recorded(instant, "phone").at(61.9) == "2026-03-01T02:01:01+00:00"
    assert Recorded(instant, "phone").at(1e15) == "9999-12-31T23:59:59+00:00"
    assert Recorded(datetime.min.replace(tzinfo=UTC), "container", is_local=False).wall_clock.year == 1


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("VID_20260301_102030", "2026-03-01T10:20:30-05:00"),
        ("VID20260701102030", "2026-07-01T10:20:30-04:00"),
        ("PXL_20260301_102030123.TS", "2026-03-01T10:20:30+00:00"),
        ("DJI_20260301102030_0001_D", "2026-03-01T10:20:30-05:00"),
        ("20260301102030_000123", "2026-03-01T10:20:30-05:00"),
        ("2026-03-01 10-20-30", "2026-03-01T10:20:30-05:00"),
        ("2026-03-01_10-20-30-front", "2026-03-01T10:20:30-05:00"),
        ("door 2026-03-01T10-20-30Z", "2026-03-01T10:20:30+00:00"),
        ("door 2026-03-01 - 10.20.30+0100", "2026-03-01T10:20:30+01:00"),
        ("Screen Recording 2026-03-01 at 1.20.30\u202fPM", "2026-03-01T13:20:30-05:00"),
        ("Screen Recording 2026-03-01 at 12.20.30 AM", "2026-03-01T00:20:30-05:00"),
        ("2026-03-01 10.20.30 Amsterdam", "2026-03-01T10:20:30-05:00"),
        ("2026_0301_102030_001F", "2026-03-01T10:20:30-05:00"),
        ("GMT20260301-102030_Recording_1920x1080", "2026-03-01T10:20:30+00:00"),
        ("VID_20260101_000500", "2026-01-01T00:05:00-05:00"),
        ("VID_20251102_013000", "2025-11-02T01:30:00-04:00"),
    ],
)
@in_new_york
def test_a_name_gives_its_time(name, expected):
    recorded = time_in_name(name)
    assert (recorded.at(0), recorded.source, recorded.has_time_of_day) == (expected, "name", True)


@in_new_york
def test_an_hour_that_the_clocks_skip_keeps_its_digits():
    assert time_in_name("VID_20260308_023000").wall_clock == datetime(2026, 3, 8, 2, 30)


@pytest.mark.parametrize("name", ["VID-20260301-WA0001", "party 2026.03.01", "20260301_0001", "2026-03-01 25-61-00"])
@in_new_york
def test_a_name_may_give_only_a_date(name):
    recorded = time_in_name(name)
    assert (recorded.at(0), recorded.has_time_of_day) == ("2026-03-01T00:00:00-05:00", False)


@pytest.mark.parametrize(
    "name",
    [
        *("03-04-2026", "GH010001", "IMG_2026", "IMG_2012_0304", "1920x1080", "2026-02-30", "2026-03_01"),
        *("SN20260301", "serial-20260301", "120260301", "2026030112", "a20260301f", "20260301abcdef0123456789"),
        *("20260301-1020-4abc-8def-0123456789ab", "VID_19700101_000012", "2016_0101_000130", "VID_20990301_102030"),
    ],
)
def test_other_digits_are_no_date(name):
    assert time_in_name(name) is None


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"creation_time": MARCH}, "2026-03-01T10:20:30+00:00 container"),
        ({"creation_time": "2016-05-31 17:01:35", "format": "matroska,webm"}, "2016-05-31T17:01:35+00:00 container"),
        ({"creation_time": "2003-02-10 15:04:43", "format": "avi"}, "2003-02-10T15:04:43-05:00 camera"),
        ({"creationdate": "Sun Mar  1 10:20:30 2026", "format": "flv"}, "2026-03-01T10:20:30-05:00 camera"),
        (
            {"creation_time": MARCH, "date": "2012-06-01T09:00:00+0200", "format": "mov"},
            "2012-06-01T09:00:00+02:00 phone",
        ),
        ({"creation_time": MARCH, APPLE_DATE: "soon"}, "2026-03-01T10:20:30+00:00 container"),
        ({APPLE_DATE: "2026-01-01T00:00:20+0100"}, "2026-01-01T00:00:20+01:00 phone"),
        ({"creation_time": "2026-01-01T14:00:00Z"}, "2026-01-01T14:00:00+00:00 container"),
        ({"date": "2005-08-08"}, "2005-08-08T00:00:00-04:00 container"),
        ({"date": "2006"}, None),
        (ANDROID, "2026-03-01T10:19:30+00:00 container"),
        (ANDROID | {SAMSUNG_OFFSET: "+0530"}, "2026-03-01T15:49:30+05:30 phone"),
        (ANDROID | {SAMSUNG_OFFSET: "+9900"}, "2026-03-01T10:19:30+00:00 container"),
        (ANDROID | {ANDROID_CAPTURE_RATE: "120"}, "2026-03-01T10:20:15+00:00 container"),
        (ANDROID | {ANDROID_CAPTURE_RATE: "1"}, "2026-03-01T09:50:30+00:00 container"),
        (ANDROID | {ANDROID_CAPTURE_RATE: "60"}, "2026-03-01T10:19:30+00:00 container"),
        (HERO5 | {"creation_time": MARCH, "timecode": "11:20:30:00"}, "2026-03-01T10:20:30-05:00 camera"),
        (HERO5 | {"creation_time": "2016-01-09T12:00:00Z"}, None),
        (HERO11 | {"creation_time": MARCH, "timecode": "10:20:30;00"}, "2026-03-01T10:20:30-05:00 camera"),
        (HERO11 | {"creation_time": MARCH, "timecode": "12:20:31;00"}, "2026-03-01T12:20:30+02:00 camera"),
        (HERO12 | {"creation_time": MARCH, "timecode": "00:20:30;00"}, "2026-03-01T00:20:30-10:00 camera"),
        (HERO12 | {"creation_time": MARCH, "timecode": "23:20:30;00"}, "2026-03-01T23:20:30+13:00 camera"),
        (HERO12 | {"creation_time": MARCH}, "2026-03-01T10:20:30+00:00 camera"),
    ],
)
@in_new_york
def test_tags_give_their_time(tags, expected):
    assert interpreted(tags) == expected


@pytest.mark.parametrize(
    ("tags", "name", "expected"),
    [
        ({"creation_time": MARCH}, "VID_20250101_120000", "2026-03-01T10:20:30+00:00 container"),
        ({"creation_time": MARCH}, "2026_0301_102030", "2026-03-01T10:20:30-05:00 camera"),
        ({"creation_time": MARCH}, "2026_0301_101930", "2026-03-01T10:19:30-05:00 camera"),
        ({"creation_time": MARCH}, "GMT20260301-102030", "2026-03-01T10:20:30+00:00 container"),
        (ANDROID, "VID_20260301_111929", "2026-03-01T10:19:30+00:00 container"),
        (ANDROID, "VID_20260301_112029", "2026-03-01T10:20:30+00:00 container"),
        ({"date": "2026-03-01"}, "20260301_102030", "2026-03-01T10:20:30-05:00 name"),
    ],
)
@in_new_york
def test_a_name_can_explain_a_tag(tags, name, expected):
    assert interpreted(tags, name) == expected


@pytest.mark.parametrize(
    "stamp",
    [
        *("1904-01-01T00:00:00Z", "1970-01-04T09:00:00Z", "1980-01-01T08:00:00Z", "2000-01-01T13:00:00Z"),
        *("2015-01-01T00:03:10Z", "2099-03-01T10:20:30Z", "9999-12-31T23:59:59-1400", "0001-01-01T00:00:00+1400"),
    ],
)
@in_new_york
def test_an_unset_clock_gives_way_to_the_name(stamp):
    assert interpreted({"creation_time": stamp}) is None
    assert interpreted({"creation_time": stamp}, "2026-03-01 10-20-30") == "2026-03-01T10:20:30-05:00 name"


@given(st.datetimes(datetime(2002, 1, 1), datetime(2025, 12, 31)))
def test_any_time_comes_back_from_a_name(when):
    for pattern in ("VID_%Y%m%d_%H%M%S", "Screen Recording %Y-%m-%d at %I.%M.%S %p"):
        assert time_in_name(when.strftime(pattern)).wall_clock == when.replace(microsecond=0)


ODD_DATES = st.text("0123456789-:_. TZ+") | st.datetimes(timezones=st.none() | st.just(UTC)).map(datetime.isoformat)
TAG_NAMES = ("creation_time", "date", "date_recorded", "timecode", "frame_rate", "firmware")


@given(
    st.dictionaries(st.sampled_from([*TAG_NAMES, APPLE_DATE, SAMSUNG_OFFSET, ANDROID_VERSION]), ODD_DATES), ODD_DATES
)
def test_no_tag_or_name_crashes(tags, name):
    for stem in (f"a {name}", "GH030001"):
        recorded = recording_time(TaggedFile(Path(f"{stem}.mp4"), 60, tags), lambda path: None)
        assert recorded is None or (recorded.time.tzinfo and 1970 <= recorded.wall_clock.year < 2200)


def test_probe_reads_a_phones_tag_and_the_timecode(tmp_path):
    tags = {"creation_time": MARCH, APPLE_DATE: "2026-02-14T09:00:00+0900"}
    found = timespot.probe(tagged_video(tmp_path / "a.mov", tags, stream_tags={"timecode": "09:00:00:03"}, fps=25))
    assert (found.recorded, found.recorded_from, found.timecode) == (
        "2026-02-14T09:00:00+09:00",
        "phone",
        "09:00:00:03",
    )
    assert found == timespot.VideoInfo(2, 64, 48, False)


@pytest.mark.parametrize(
    ("name", "tags", "options", "expected"),
    [
        ("a.mp4", {}, {}, None),
        ("a.mkv", {"creation_time": MARCH}, {}, "2026-03-01T10:20:30+00:00"),
        ("a.mkv", {"creation_time": MARCH, "DATE_RECORDED": "2020-05-05 08:00:00"}, {}, "2020-05-05T08:00:00+00:00"),
        ("a.mxf", {"creation_time": MARCH}, {"codec": "mpeg2video", "fps": 25}, "2026-03-01T10:20:30+00:00"),
        ("a.avi", {"date": "2026-03-01 10:20:30"}, {"codec": "mpeg4"}, "2026-03-01T10:20:30-05:00"),
        ("a.mp4", ANDROID | {SAMSUNG_OFFSET: "+0900"}, {}, "2026-03-01T19:20:28+09:00"),
    ],
)
@in_new_york
def test_probe_reads_each_container(tmp_path, name, tags, options, expected):
    assert timespot.probe(tagged_video(tmp_path / name, tags, **options)).recorded == expected


@in_new_york
def test_a_broadcast_wav_has_its_recorders_clock(tmp_path):
    path = tmp_path / "take.wav"
    with wave.open(str(path), "wb") as out:
        out.setparams((1, 2, 8000, 0, "NONE", ""))
        out.writeframes(bytes(16000))
    extension = (bytes(320) + b"2026:03:01" + b"10-20-30").ljust(602, b"\0")
    chunks = b"WAVE" + b"bext" + struct.pack("<I", len(extension)) + extension + path.read_bytes()[12:]
    path.write_bytes(b"RIFF" + struct.pack("<I", len(chunks)) + chunks)
    assert interpreted(inspect_any(path).tags) == "2026-03-01T10:20:30-05:00 camera"


def chapter(name, timecode=None, stamp=MARCH, duration=600.0):
    tags = HERO5 | {"creation_time": stamp, "frame_rate": "29.970"} | ({"timecode": timecode} if timecode else {})
    return TaggedFile(Path(f"{name}.MP4"), duration, tags)


@pytest.mark.parametrize(
    ("file", "others", "expected"),
    [
        (chapter("GP020001"), [chapter("GOPR0001"), chapter("GP010001", duration=500)], "10:38:50"),
        (chapter("GX020001"), [chapter("GX010001")], "10:30:30"),
        (chapter("GX020001"), [chapter("GX010002"), chapter("GH010001")], "10:20:30"),
        (chapter("GH020001", stamp="2026-03-01T10:30:31Z"), [chapter("GH010001")], "10:30:31"),
        (chapter("GH030001"), [chapter("GH010001")], "10:40:30"),
        (chapter("GH030001", "10:38:53:00"), [chapter("GH010001", "10:19:53:00")], "10:39:31"),
        (chapter("GH020001", "10:29:53:00"), [], "10:30:30"),
        (chapter("GH020001", "10:19:53:00"), [], "10:20:30"),
    ],
)
@in_new_york
def test_a_chapter_starts_where_the_one_before_ends(file, others, expected):
    assert interpreted(file.tags, file.path.stem, others=others) == f"2026-03-01T{expected}-05:00 camera"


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


@pytest.mark.parametrize("by_indexing", [True, False])
def test_an_earlier_library_gains_times_without_encoding(without_tags, tmp_path, monkeypatch, by_indexing):
    monkeypatch.setattr(PictureChannel.extractor, "blocks", lambda *_: pytest.fail("encoded again"))
    if by_indexing:
        assert without_tags.index(tmp_path / "card").done == []
    else:
        assert times(without_tags) == KNOWN
    shutil.rmtree(tmp_path / "card")
    assert times(without_tags) == KNOWN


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
