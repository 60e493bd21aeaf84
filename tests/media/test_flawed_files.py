"""Files that are joined, cut off, damaged or otherwise odd: the right frames, and a warning."""

import re
import struct

import av
import numpy as np
import pytest
from av.stream import Disposition

import timespot
from support.videos import (
    flat,
    frames_of,
    number_of,
    numbered,
    scenes_video,
    tone,
    tone_level,
    write_tracks,
    write_video,
)
from timespot.media.decode import segments
from timespot.media.decode.keyframes import quick_rows
from timespot.media.decode.probe import inspect, inspect_any
from timespot.media.decode.sample import pictures

FPS = 25
MPEG = {"codec": "mpeg2video", "sound_codec": "mp2", "options": {"qmax": "4"}}
H264 = {"options": {"g": "25", "preset": "superfast"}}
WEBM = {
    "codec": "libvpx",
    "sound_codec": "libopus",
    "options": {"deadline": "realtime", "cpu-used": "8", "threads": "1", "g": "25"},
}
TS = H264 | {"sound_codec": "mp2"}
FRAGMENTED = {"movflags": "frag_keyframe+empty_moov"}


def recording(path, first, seconds, hertz=None, **options):
    """Its frames show the numbers from `first` on."""
    frames = numbered(first + FPS * seconds)[first:].repeat(2, 1).repeat(2, 2)
    return write_video(path, frames, fps=FPS, sound=hertz and tone(hertz, seconds), **options).read_bytes()


def joined(path, options, second=None):
    """4 s and 3 s, whose frames count on."""
    both = recording(path, 0, 4, 440, **options), recording(path, 100, 3, 1500, **options | (second or {}))
    path.write_bytes(b"".join(both))
    return path


def shown(video, numbers):
    return [number_of(each) for each in pictures(video, [(number + 0.5) / FPS for number in numbers], (48, 24))]


JOINED = {
    "restart.ts": (TS, None),
    "restart.m2ts": (H264, None),
    "restart.vob": (MPEG, None),
    "restart.mpg": (MPEG, None),
    "ahead.ts": (TS, {"muxer": {"output_ts_offset": "3600"}}),
    "far back.ts": (TS | {"muxer": {"output_ts_offset": "3600"}}, {"muxer": None}),
    "other streams.ts": (H264, MPEG | {"muxer": {"mpegts_start_pid": "768"}}),
    "other codec.ts": (MPEG, H264 | {"codec": "libx264"}),
    "restart.mkv": (TS, None),
    "restart.avi": (MPEG | {"sound_codec": "pcm_s16le"}, None),
    "restart.flv": (H264, None),
    "restart.mp4": (H264, None),
    "fragmented.mp4": (H264 | {"muxer": FRAGMENTED}, None),
}


@pytest.mark.parametrize("name", JOINED)
def test_joined_recordings_are_read_end_to_end(tmp_path, name):
    video = inspect(joined(tmp_path / name, *JOINED[name]))
    assert video.duration == pytest.approx(7, abs=0.01) and not video.plays_in_browser
    (warning,) = video.warnings
    assert warning.startswith(f"{video.path} holds 2 recordings: its clock restarts or jumps at 0:04.0.")
    for numbers in ([0, 30, 99, 100, 130, 174], [160]):
        assert shown(video, numbers) == numbers
    clip = timespot.cut(video.path, 3, 5, tmp_path / "clip.mp4")
    assert [number_of(frame) for frame in frames_of(clip)] == list(range(75, 125))
    levels = [tone_level(clip, hertz, at, at + 0.4) for at in (0.2, 1.4) for hertz in (440, 1500)]
    assert levels == pytest.approx([0.2, 0, 0, 0.2], abs=0.03)


def test_a_large_file_is_sampled_and_read_whole_only_if_its_clock_jumps(tmp_path, monkeypatch):
    path, starts, walk = joined(tmp_path / "a.ts", H264), [], segments._walk
    monkeypatch.setattr(segments, "_READ_WHOLE", 0)
    monkeypatch.setattr(segments, "_SAMPLE_BYTES", path.stat().st_size // 6)
    monkeypatch.setattr(segments, "_walk", lambda *given: starts.append(given[-1]) or walk(*given))
    assert inspect(path).duration == pytest.approx(7)
    assert starts == pytest.approx([0, 0, 5], abs=0.1)


def test_a_scrap_without_a_keyframe_before_the_recording_is_passed_over(tmp_path):
    scrap = recording(path := tmp_path / "a.ts", 500, 2, muxer={"output_ts_offset": "900"})
    path.write_bytes(scrap[len(scrap) // 376 * 188 :] + recording(path, 0, 2, **H264))
    assert (round(inspect(path).duration, 2), shown(inspect(path), [0, 49])) == (2, [0, 49])


def test_one_damaged_timestamp_does_not_lengthen_a_file(tmp_path):
    content = bytearray(recording(path := tmp_path / "a.ts", 0, 2, **H264))
    header = content.index(b"\x00\x00\x01\xe0\x00\x00\x80\xc0", len(content) // 2)  # of a frame with both stamps
    content[header + 10] ^= 0x20  # 25 minutes
    path.write_bytes(content)
    assert (round(inspect(path).duration, 2), shown(inspect(path), [49])) == (2, [49])


def test_a_clock_that_wraps_is_one_recording(tmp_path):
    recording(tmp_path / "a.ts", 0, 6, 440, **H264, muxer={"output_ts_offset": str(2**33 / 90000 - 4)})
    video = inspect(tmp_path / "a.ts")
    assert (round(video.duration, 2), video.warnings, shown(video, [10, 120, 149])) == (6, (), [10, 120, 149])
    assert tone_level(timespot.cut(video.path, 5, 6, tmp_path / "clip.mp4"), 440) == pytest.approx(0.2, abs=0.03)


def test_a_still_picture_over_running_sound_is_no_jump(tmp_path, caplog):
    times = [0, 0.2, 0.4, 0.6, *(14 + step / 5 for step in range(6))]
    sound = write_tracks(tmp_path / "sound.ts", [{"sound": tone(440, 15)}], seconds=0, picture=None)
    picture, packets = write_video(tmp_path / "picture.ts", numbered(10), times, options={"bf": "0"}), []
    with av.open(str(picture)) as seen, av.open(str(sound)) as heard, av.open(str(tmp_path / "a.ts"), "w") as out:
        for container in (seen, heard):
            stream = out.add_stream_from_template(container.streams[0])
            for packet in (each for each in container.demux() if each.size):
                packet.stream = stream
                packets.append(packet)
        out.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    video = inspect(tmp_path / "a.ts")
    assert not video.warnings and shown(video, [250, 352]) == [3, 4] and "damaged" not in caplog.text


def test_a_restart_without_a_header_ends_the_file_with_a_warning(tmp_path):
    first, second = (
        recording(tmp_path / "a.flv", start, 8, **H264, muxer={"flvflags": "no_metadata"}) for start in (0, 200)
    )
    (tmp_path / "a.flv").write_bytes(first + second[13:])
    video = inspect(tmp_path / "a.flv")
    assert "has a clock that restarts at 0:08.0, and what follows is not read" in video.warnings[0]
    assert shown(video, [50, 199]) == [50, 199]


def test_a_joined_file_is_searched_at_the_right_times_and_each_command_warns(tmp_path, encoder, cli):
    parts = [
        scenes_video(tmp_path / "a.ts", s).read_bytes()
        for s in ([("grey", 20)], [("grey", 4), ("red", 5), ("grey", 3)])
    ]
    (path := tmp_path / "a.ts").write_bytes(b"".join(parts))
    find = "find", path, "red", "--encoder", encoder, "--library", tmp_path / "library", "--json"
    for command in (("probe", path), ("cut", path, 1, 2, "-o", tmp_path / "clip.mp4"), find, find):
        outcome = cli(*command)
        assert outcome.err.count("holds 2 recordings") == 1
    best = outcome.json["moments"][0]
    assert (best["start"], best["end"]) == (24, 29) and quick_rows(inspect(path), 1)[-1] >= 28


CUT_OFF = {
    "a.mkv": (H264, r"only the first [3-6] of its 8 s are there"),
    "a.webm": (WEBM, r"only the first [3-6] of its 8 s are there"),
    "a.avi": (MPEG, r"only the first [3-6] of its 8 s are there"),
    "a.flv": (H264, r"only the first [3-6] of its 8 s are there"),
    "faststart.mp4": (H264 | {"muxer": {"movflags": "faststart"}}, r"only the first [2-6] of its 8 s are there"),
    "fragmented.mp4": (H264 | {"muxer": FRAGMENTED}, r"it breaks off after [3-6]\.\d s"),
    "live.mkv": (H264 | {"muxer": {"live": "1"}}, r"it breaks off after [3-6]\.\d s"),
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


@pytest.mark.parametrize("name", ["a.mkv", "a.flv", "a.mp4"])
def test_sound_that_outlasts_the_picture_is_no_cut(tmp_path, name):
    assert inspect(write_video(tmp_path / name, numbered(5), sound=tone(440, 6))).warnings == ()


def test_a_recording_of_sound_that_is_cut_off_says_so(tmp_path):
    path = write_tracks(tmp_path / "a.flac", [{"sound": tone(440, 10), "codec": "flac"}], seconds=0, picture=None)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "of its 10 s are there" in inspect_any(path).warnings[0]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi", "a.flv"])
def test_a_damaged_stretch_is_told_of_and_shifts_nothing(tmp_path, name, caplog):
    content = bytearray(recording(path := tmp_path / name, 0, 12, **H264))
    content[len(content) * 4 // 10 : len(content) * 6 // 10] = bytes(len(content) * 6 // 10 - len(content) * 4 // 10)
    path.write_bytes(content)
    numbers = shown(inspect(path), range(5, 300, 10))
    assert numbers[:3] + numbers[-3:] == [5, 15, 25, 275, 285, 295]
    assert f"{path} is damaged in places" in caplog.text
    caplog.clear()
    timespot.cut(path, 2, 10, tmp_path / "clip.mp4")
    assert f"{path} is damaged in places" in caplog.text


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


def test_frames_without_a_container_are_counted(tmp_path):
    recording(tmp_path / "a.h264", 0, 4, **H264)
    video = inspect((tmp_path / "a.h264").rename(tmp_path / "a.dav"))
    assert video.warnings == (f"{video.path} has no timestamps, so it is taken to run at 25 frames a second.",)
    assert (video.duration, shown(video, [60, 61, 99])) == (pytest.approx(4), [60, 61, 99])


def test_a_dahua_recorders_file_is_read(tmp_path):
    recording(tmp_path / "a.h264", 0, 4, options={"g": "30", "bf": "0", "sc_threshold": "0"})
    with av.open(str(tmp_path / "a.h264")) as bare, (tmp_path / "a.dav").open("wb") as out:
        for number, packet in enumerate(each for each in bare.demux() if each.size):
            about = bytes([0x80, 0, 96 // 8, 48 // 8, 0x81, 0, 8, FPS])  # its size; H.264, and its rate
            kind, length = 0xFD if packet.is_keyframe else 0xFC, 40 + packet.size
            date = 26 << 26 | 3 << 22 | 1 << 17 | number // FPS
            out.write(struct.pack("<4sB3xIIIHBx", b"DHAV", kind, number, length, date, 40 * number, len(about)))
            out.write(about + bytes(packet) + b"dhav" + struct.pack("<I", length))
    video = inspect(tmp_path / "a.dav")
    assert (video.warnings, shown(video, [65, 95])) == ((), [65, 95]) and video.duration == pytest.approx(4, abs=0.05)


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


def test_a_sound_mp4_with_few_frames_a_second_is_not_called_damaged(tmp_path, rng, caplog):
    path = scenes_video(tmp_path / "slow.mp4", [("blue", 20)], sound=rng.uniform(-0.5, 0.5, 320_000).astype("f4"))
    assert len(list(pictures(inspect(path), range(20), (32, 24)))) == 20 and not caplog.text
