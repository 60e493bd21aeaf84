"""When a video was recorded, going by its tags, its name and its earlier chapters."""

import struct
import wave
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import timespot
from support.cameras import MARCH, in_new_york, tagged_video
from timespot.core.clock import Recorded
from timespot.media.decode.probe import inspect_any
from timespot.media.metadata.recording_time import recording_time
from timespot.media.metadata.tags import ANDROID_RATE, ANDROID_VERSION, APPLE_DATE, SAMSUNG_OFFSET, TaggedFile

HERO5, HERO11, HERO12 = ({"firmware": name} for name in ("HD5.02.02.00.00", "H22.01.02.10.00", "H23.01.02.20.00"))
ANDROID = {ANDROID_VERSION: "14", "creation_time": MARCH, "frame_rate": "30"}


def described(recorded):
    return recorded and f"{recorded.at(0)} {recorded.source}"


def interpreted(tags, name="clip", duration=60.0, others=()):
    files = {file.path: file for file in others}
    return described(recording_time(TaggedFile(Path(f"{name}.MP4"), duration, tags), files.get))


@in_new_york
def test_a_time_known_only_in_utc_has_this_machines_wall_clock():
    instant = datetime(2026, 3, 1, 2, 0, tzinfo=UTC)
    assert Recorded(instant, "container", is_local=False).wall_clock == datetime(2026, 2, 28, 21)
    assert Recorded(instant, "phone").wall_clock == datetime(2026, 3, 1, 2)
    assert Recorded(instant, "phone").at(61.9) == "2026-03-01T02:01:01+00:00"
    assert Recorded(instant, "phone").at(1e15) == "9999-12-31T23:59:59+00:00"
    assert Recorded(datetime.min.replace(tzinfo=UTC), "container", is_local=False).wall_clock.year == 1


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
        ({"date": "2026-03-01 10:20:30", "format": "mov"}, "2026-03-01T10:20:30-05:00 camera"),
        ({"date": "2006"}, None),
        (ANDROID, "2026-03-01T10:19:30+00:00 container"),
        (ANDROID | {SAMSUNG_OFFSET: "+0530"}, "2026-03-01T15:49:30+05:30 phone"),
        (ANDROID | {SAMSUNG_OFFSET: "+9900"}, "2026-03-01T10:19:30+00:00 container"),
        (ANDROID | {ANDROID_RATE: "120"}, "2026-03-01T10:20:15+00:00 container"),
        (ANDROID | {ANDROID_RATE: "1"}, "2026-03-01T09:50:30+00:00 container"),
        (ANDROID | {ANDROID_RATE: "60"}, "2026-03-01T10:19:30+00:00 container"),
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
        (ANDROID, "VID_20260301_111929", "2026-03-01T11:19:30+01:00 container"),
        (ANDROID, "VID_20260301_112029", "2026-03-01T11:20:30+01:00 container"),
        (ANDROID, "20260301_160425", "2026-03-01T16:04:30+05:45 container"),
        (ANDROID, "PXL_20260301_101929123", "2026-03-01T10:19:30+00:00 container"),
        (ANDROID, "VID_20260301_111200", "2026-03-01T10:19:30+00:00 container"),
        ({"creation_time": MARCH}, "DJI_20260301192029_0001_D", "2026-03-01T19:20:30+09:00 container"),
        ({"creation_time": MARCH}, "DJI_20260228232030_0001_D", "2026-02-28T23:20:30-11:00 container"),
        ({"creation_time": MARCH}, "VID_20260301_021930", "2026-03-01T02:19:30-08:00 container"),
        ({"creation_time": MARCH}, "DJI_20260301103530_0001_D", "2026-03-01T10:20:30+00:00 container"),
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
    assert found == timespot.VideoInfo(2, 64, 48, False, "2026-02-14T09:00:00+09:00", "phone", "09:00:00:03")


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


@pytest.mark.parametrize(("name", "hour"), [("VID_20260301_101930", 10), ("PXL_20260301_101930", 5)])
@in_new_york
def test_only_a_local_name_gives_the_clock_on_the_spot(name, hour):
    assert recording_time(TaggedFile(Path(f"{name}.mp4"), 60, ANDROID), lambda path: None).wall_clock.hour == hour
