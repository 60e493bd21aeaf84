"""Damaged files, and those with no container or an unusual one."""

import struct

import av
import pytest

import timespot
from support.recordings import FPS, H264, recording, shown
from support.videos import (
    scenes_video,
)
from timespot.media.decode.probe import inspect
from timespot.media.decode.sample import pictures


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


def test_a_sound_mp4_with_few_frames_a_second_is_not_called_damaged(tmp_path, rng, caplog):
    path = scenes_video(tmp_path / "slow.mp4", [("blue", 20)], sound=rng.uniform(-0.5, 0.5, 320_000).astype("f4"))
    assert len(list(pictures(inspect(path), range(20), (32, 24)))) == 20 and not caplog.text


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
