"""The arguments of `cut` and its relatives, and the time that a clip carries."""

import av
import pytest

import timespot
from support.videos import numbered, write_video

APPLE = "com.apple.quicktime.creationdate"


def tagged(path, **tags):
    muxer = {"movflags": "use_metadata_tags"}
    return write_video(path, numbered(50), muxer=muxer, tweak=lambda out, _: out.metadata.update(tags))


def test_times_may_be_typed(tmp_path):
    assert timespot.probe(timespot.cut(tagged(tmp_path / "a.mp4"), "0:01", "0:03", tmp_path / "b.mp4")).duration == 2


@pytest.mark.parametrize(
    ("tags", "recorded"),
    [
        ({APPLE: "2026-03-01T19:20:30+0900", "timecode": "01:00:00:00"}, "2026-03-01T19:20:34+09:00"),
        ({"com.android.version": "14"}, "2026-03-01T10:20:24+00:00"),  # it stamps the end of its 10 s
        ({}, "2026-03-01T10:20:34+00:00"),
    ],
)
def test_a_clip_knows_when_and_in_which_zone_it_was_recorded(tmp_path, tags, recorded):
    video = tagged(tmp_path / "a.mov", creation_time="2026-03-01T10:20:30Z", **tags)
    clip = timespot.probe(timespot.cut(video, 4, 5, tmp_path / "b.mp4"))
    assert (clip.recorded, clip.timecode) == (recorded, "01:00:04:00" if "timecode" in tags else None)
    with av.open(str(tmp_path / "b.mp4")) as container:
        assert container.metadata["creation_time"].startswith("2026-03-01T10:20:34")
