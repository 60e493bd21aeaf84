"""A clip has the right frames and sound, knows when it was recorded, and replaces no footage."""

import av
import numpy as np
import pytest

import timespot
from support import systems
from support.cameras import NTSC_30, camera
from support.videos import RATE, frames_of, number_of, numbered, write_video
from timespot import TimespotError
from timespot.media.audio.sound import samples
from timespot.media.decode.probe import inspect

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


def test_cut_is_frame_accurate_and_keeps_the_sound_in_step(tmp_path):
    time = np.arange(10 * RATE) / RATE
    path = write_video(tmp_path / "a.mkv", numbered(100), fps=10, sound=np.sin(3000 * time) * (time > 5) / 2)
    clip = inspect(timespot.cut(path, 3.3, 6.7, tmp_path / "clip.mp4"))
    assert [number_of(frame) for frame in frames_of(clip.path)] == list(range(33, 67))
    assert clip.plays_in_browser and clip.duration == pytest.approx(3.4, abs=0.01)
    sound = np.concatenate([block[0] for block in samples(clip, 0, 4, rate=RATE, layout="mono")])
    assert (np.abs(sound) > 0.1).argmax() / RATE == pytest.approx(1.7, abs=0.05)


def test_cut_never_overwrites_its_source(tmp_path, cli):
    path = write_video(tmp_path / "a.mp4", numbered(10))
    before = path.read_bytes()
    systems.symlink(tmp_path / "link.mp4", path)
    assert cli("cut", path, "0", "0:01", "-o", tmp_path / "link.mp4").status == 2
    assert cli("cut", path, "1", "0", "-o", tmp_path / "b.mp4").status == 2
    assert path.read_bytes() == before


def test_cut_moves_the_timecode_and_the_creation_time(tmp_path):
    path = camera(tmp_path / "a.mov", NTSC_30, "00:00:59;00", creation_time="2026-03-01T10:20:30Z")
    with av.open(str(timespot.cut(path, 2.002, 3, tmp_path / "clip.mp4"))) as clip:
        assert clip.streams.video[0].metadata["timecode"] == "00:01:01;02"
        assert clip.metadata["creation_time"].startswith("2026-03-01T10:20:32")


def test_cut_replaces_its_own_clips_but_not_footage(tmp_path, plain):
    other = camera(tmp_path / "other.mp4")
    with pytest.raises(TimespotError, match="--force"):
        timespot.cut(plain, 0, 1, other)
    timespot.cut(plain, 0, 1, other, force=True)
    assert timespot.probe(timespot.cut(plain, 0, 2, other)).duration == 2
