"""What a file is measured to be, and the warning if it is cut off or otherwise odd."""

import re
from fractions import Fraction

import av
import numpy as np
import pytest
from av.stream import Disposition

import timespot
from support.recordings import FRAGMENTED, H264, MPEG, WEBM, recording, shown
from support.videos import (
    RATE,
    flat,
    numbered,
    tone,
    write_tracks,
    write_video,
)
from timespot import TimespotError
from timespot.media.decode.probe import inspect, inspect_any


def test_non_square_pixels_are_widened(tmp_path):
    def widen(_, stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    found = timespot.probe(write_video(tmp_path / "a.mp4", [flat(0)] * 2, tweak=widen))
    assert (found.width, found.height) == (128, 48)


def test_a_tag_that_is_not_utf8_is_no_obstacle(tmp_path):
    path = write_video(tmp_path / "a.mp4", numbered(5), tweak=lambda out, _: out.metadata.update(title="QQQQ"))
    path.write_bytes(path.read_bytes().replace(b"QQQQ", b"\xff\xe9\xfe\x80"))
    assert timespot.probe(path).duration == 1


def test_a_header_that_overstates_is_not_believed(tmp_path):
    path = write_video(tmp_path / "a.mp4", numbered(300), muxer={"movflags": "faststart"})
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    video = inspect(path)
    assert video.cut_off and 10 < video.duration < 50


def test_what_is_no_video_is_refused_by_name(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("hello")
    with av.open(str(tmp_path / "sound.m4a"), "w") as out:
        stream, frame = (
            out.add_stream("aac", rate=RATE),
            av.AudioFrame.from_ndarray(np.zeros((1, 4096), "f"), "fltp", "mono"),
        )
        frame.sample_rate = RATE
        out.mux(stream.encode(frame) + stream.encode(None))
    for name, cause in {
        "empty.mp4": "empty",
        "text.mp4": "not a readable",
        "sound.m4a": "only audio",
        "no.mp4": "exist",
    }.items():
        with pytest.raises(TimespotError, match=f"{name}.*{cause}"):
            timespot.probe(tmp_path / name)


def test_an_oversized_frame_is_refused(tmp_path):
    path = write_video(tmp_path / "a.mkv", [flat(0, 16400, 16)], codec="ffv1")
    with pytest.raises(TimespotError, match="16384"):
        timespot.probe(path)


CUT_OFF = {
    "a.mkv": (H264, r"only the first [3-6] of its 8 s are there"),
    "a.webm": (WEBM, r"only the first [3-6] of its 8 s are there"),
    "a.avi": (MPEG, r"only the first [3-6] of its 8 s are there"),
    "a.flv": (H264, r"only the first [3-6] of its 8 s are there"),
    "faststart.mp4": (H264 | {"muxer": {"movflags": "faststart"}}, r"only the first [2-6] of its 8 s are there"),
    "fragmented.mp4": (H264 | {"muxer": FRAGMENTED}, r"it breaks off after [3-6]\.\d s"),
}


@pytest.mark.parametrize("name", CUT_OFF)
def test_a_file_that_is_cut_off_says_so_and_a_whole_one_does_not(tmp_path, name):
    options, words = CUT_OFF[name]
    content = recording(path := tmp_path / name, 0, 8, **options)
    assert inspect(path).warnings == ()
    path.write_bytes(content[: len(content) * 3 // 5])
    (warning,) = inspect(path).warnings
    assert re.fullmatch(f"{re.escape(str(path))} is cut off: {words}.", warning)
    assert shown(inspect(path), [40]) == [40]


def test_a_live_recording_that_was_never_closed_is_read_as_far_as_it_goes(tmp_path):
    content = recording(path := tmp_path / "a.mkv", 0, 8, **H264, muxer={"live": "1"})
    assert inspect(path).warnings == ()
    path.write_bytes(content[: len(content) * 3 // 5])
    assert 3 < inspect(path).duration < 7 and shown(inspect(path), [40]) == [40]


def test_a_matroska_file_with_subtitles_that_is_cut_off_says_so(tmp_path):
    def add_subtitles(out, _):
        stream = out.add_mux_stream("subrip")
        packet = av.Packet(b"Hello")
        packet.stream, packet.pts, packet.dts, packet.time_base = stream, 0, 0, Fraction(1, 1000)
        out.mux(packet)

    path = write_video(tmp_path / "a.mkv", numbered(300), tweak=add_subtitles)
    assert inspect(path).warnings == ()
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 5])
    assert "is cut off: it breaks off after" in inspect(path).warnings[0]


@pytest.mark.parametrize("name", ["a.mkv", "a.flv", "a.mp4"])
def test_sound_that_outlasts_the_picture_is_no_cut(tmp_path, name):
    assert inspect(write_video(tmp_path / name, numbered(5), sound=tone(440, 6))).warnings == ()


def test_a_recording_of_sound_that_is_cut_off_says_so(tmp_path):
    path = write_tracks(tmp_path / "a.flac", [{"sound": tone(440, 10), "codec": "flac"}], seconds=0, picture=None)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "of its 10 s are there" in inspect_any(path).warnings[0]


@pytest.mark.parametrize(("name", "codec"), [("a.wav", "pcm_s16le"), ("a.aiff", "pcm_s16be"), ("a.wma", "wmav2")])
def test_a_file_shorter_than_its_header_says_is_cut_off(tmp_path, name, codec):
    with av.open(str(path := tmp_path / name), "w") as out:
        stream = out.add_stream(codec, rate=16000, layout="mono")
        stream.bit_rate = 32000
        frame = av.AudioFrame.from_ndarray(np.sin(np.arange(160000, dtype=np.float32))[None], "fltp", "mono")
        frame.sample_rate, frame.pts = 16000, 0
        out.mux(stream.encode(frame) + stream.encode(None))
    assert not inspect_any(path).warnings
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "is cut off" in inspect_any(path).warnings[0]


@pytest.mark.parametrize(
    ("name", "codec", "count", "disposition", "is_told"),
    [
        ("a.mp4", "libx264", 5, 0, True),
        ("a.mkv", "libx264", 5, 0, True),
        ("a.mkv", "mjpeg", 1, 0, False),
        ("a.mp4", "mjpeg", 1, Disposition.attached_pic, False),
    ],
)
def test_a_second_picture_stream_is_told_of_but_a_thumbnail_is_not(tmp_path, name, codec, count, disposition, is_told):
    def add_second(out, _):
        second = out.add_stream(codec, rate=5, width=16, height=16, pix_fmt="yuvj420p")
        second.disposition = disposition
        for _ in range(count):
            out.mux(second.encode(av.VideoFrame.from_ndarray(flat(0, 16, 16))))
        out.mux(second.encode(None))

    path = write_video(tmp_path / name, numbered(10), tweak=add_second).rename(tmp_path / "a.insv")
    assert inspect(path).warnings == (f"{path} has 2 picture streams; only number 1 (48×24) is used.",) * is_told
