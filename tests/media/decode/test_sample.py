"""Each time gets the frame that a player would show."""

from fractions import Fraction

import av
import numpy as np
import pytest

import timespot
from support.videos import flat, number_of, numbered, write_video
from timespot.media.decode.probe import inspect
from timespot.media.decode.sample import pictures


def shown(path, times, slack=0.0):
    return [number_of(picture) for picture in pictures(inspect(path), times, (48, 24), slack=slack)]


LAYOUTS = {
    "long.mp4": {"options": {"g": "1000", "sc_threshold": "0"}},
    "short.mp4": {"options": {"g": "7"}},
    "open.mp4": {"options": {"x264-params": "open-gop=1:keyint=25:scenecut=0:b-adapt=0"}},
    "late.ts": {"options": {"g": "25"}, "muxer": {"output_ts_offset": "100"}},
    "reordered.avi": {"options": {"g": "25"}},
    "plain.mkv": {},
    "hevc.mp4": {"codec": "libx265", "options": {"x265-params": "log-level=none:keyint=25:scenecut=0"}},
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_time_gets_the_frame_on_show(tmp_path, name):
    count = 700 if name == "long.mp4" else 120  # a group of over 600 frames is decoded in pieces
    path = write_video(tmp_path / name, numbered(count).repeat(2, 1).repeat(2, 2), fps=10, **LAYOUTS[name])
    assert timespot.probe(path).duration == pytest.approx(count / 10, abs=0.21 if name.endswith("avi") else 0.01)
    for first, step in ((0, 10), (3, 1), (33, 7), (count - 20, 3)):
        wanted = list(range(first, count - 2, step))
        assert shown(path, [number / 10 + 0.05 for number in wanted]) == wanted


def test_dense_keyframes_stand_in_within_the_slack(tmp_path):
    path = write_video(tmp_path / "a.mp4", numbered(100), fps=10, options={"g": "10", "sc_threshold": "0"})
    assert shown(path, np.arange(9) + 0.5, slack=0.5) == list(range(0, 90, 10))


def test_variable_frame_rate_follows_timestamps(tmp_path):
    path = write_video(tmp_path / "a.mp4", numbered(6), [0, 0.1, 0.2, 5, 5.1, 9], options={"bf": "0"})
    assert shown(path, [0.15, 1, 4.9, 5.05, 8, 9.01]) == [1, 2, 2, 3, 4, 5]


def test_ntsc_rate_has_not_drifted_after_ninety_minutes(tmp_path):
    rate, count, path = Fraction(24000, 1001), 129_500, tmp_path / "a.mp4"
    short = write_video(tmp_path / "short.mp4", numbered(100), fps=rate, options={"bf": "0", "sc_threshold": "0"})
    with av.open(str(short)) as source, av.open(str(path), "w") as out:
        stream = out.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in source.demux() if packet.size]
        for number in range(count):
            packet = packets[number % 100]
            packet.pts = packet.dts = number * packet.duration
            packet.stream = stream
            out.mux_one(packet)
    assert timespot.probe(path).duration == pytest.approx(float(count / rate), abs=0.01)
    assert shown(path, [5400.0]) == [int(5400 * rate) % 100]


def test_an_edit_list_hides_the_frames_before_it(tmp_path):
    whole = write_video(tmp_path / "whole.mp4", numbered(50), fps=10)
    with av.open(str(whole)) as source, av.open(str(tmp_path / "a.mp4"), "w") as out:
        stream = out.add_stream_from_template(source.streams.video[0])
        for packet in source.demux():
            if packet.size:
                shift = round(1 / packet.time_base)
                packet.pts, packet.dts, packet.stream = packet.pts - shift, packet.dts - shift, stream
                out.mux(packet)
    assert timespot.probe(tmp_path / "a.mp4").duration == pytest.approx(4)
    assert shown(tmp_path / "a.mp4", [0.05, 2.05]) == [10, 30]


@pytest.mark.parametrize(("count", "fps", "seconds"), [(1, 25, 0.04), (10, 25, 0.4)])
def test_the_shortest_videos_are_searchable(tmp_path, encoder, count, fps, seconds):
    path = write_video(tmp_path / "a.mp4", [flat((220, 30, 30))] * count, fps=fps)
    (moment,) = timespot.find(path, "red", library=tmp_path / "l", encoder=encoder)
    assert (moment.start, moment.end, moment.match) == (0, seconds, True)


def test_damage_in_the_middle_spares_the_rest(tmp_path, caplog):
    path = write_video(tmp_path / "a.mp4", numbered(300), options={"g": "10"})
    content = bytearray(path.read_bytes())
    content[len(content) // 3 : len(content) // 3 + 600] = b"\xff" * 600
    path.write_bytes(content)
    found = shown(path, np.arange(60) + 0.5)
    assert found[:5] + found[-5:] == [5 * second + 2 for second in (*range(5), *range(55, 60))]
    assert "damaged" in caplog.text
