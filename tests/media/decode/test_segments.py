"""Files that were joined, or whose clock jumps."""

import av
import pytest

import timespot
from support.recordings import FRAGMENTED, H264, MPEG, TS, recording, shown
from support.videos import (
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
from timespot.media.decode.probe import inspect


def joined(path, options, second=None):
    """4 s and 3 s, whose frames count on."""
    both = recording(path, 0, 4, 440, **options), recording(path, 100, 3, 1500, **options | (second or {}))
    path.write_bytes(b"".join(both))
    return path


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
    clip = timespot.cut(video.path, 3.6, 4.6, tmp_path / "clip.mp4")
    assert [number_of(frame) for frame in frames_of(clip)] == list(range(90, 115))
    levels = [tone_level(clip, hertz, at, at + 0.2) for at in (0.05, 0.75) for hertz in (440, 1500)]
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
