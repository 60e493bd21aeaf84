from fractions import Fraction

import av
import numpy as np
import pytest

import timespot
from support import systems
from support.videos import RATE, flat, frames_of, number_of, numbered, write_video
from timespot import TimespotError
from timespot.media.audio.sound import samples
from timespot.media.decode.probe import inspect
from timespot.media.decode.sample import pictures, thumbnail
from timespot.media.discovery.walk import find_videos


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
    path = write_video(tmp_path / name, numbered(900).repeat(4, 1).repeat(2, 2), fps=10, **LAYOUTS[name])
    assert timespot.probe(path).duration == pytest.approx(90, abs=0.21 if name.endswith("avi") else 0.01)
    for first, step in ((0, 10), (3, 1), (333, 7), (880, 3)):
        wanted = list(range(first, 898, step))
        assert shown(path, [number / 10 + 0.05 for number in wanted]) == wanted


def test_dense_keyframes_stand_in_within_the_slack(tmp_path):
    path = write_video(tmp_path / "a.mp4", numbered(100), fps=10, options={"g": "10", "sc_threshold": "0"})
    assert shown(path, np.arange(9) + 0.5, slack=0.5) == list(range(0, 90, 10))


def test_variable_frame_rate_follows_timestamps(tmp_path):
    path = write_video(tmp_path / "a.mp4", numbered(6), [0, 0.1, 0.2, 5, 5.1, 9], options={"bf": "0"})
    assert shown(path, [0.15, 1, 4.9, 5.05, 8, 9.01]) == [1, 2, 2, 3, 4, 5]


def test_ntsc_rate_has_not_drifted_after_ninety_minutes(tmp_path):
    rate, count = Fraction(24000, 1001), 129_500
    path = write_video(
        tmp_path / "a.mp4", [*numbered(1)] * (count - 100) + [*numbered(100)], fps=rate, options={"preset": "ultrafast"}
    )
    assert timespot.probe(path).duration == pytest.approx(float(count / rate), abs=0.01)
    assert shown(path, [5400.0]) == [int(5400 * rate) - (count - 100)]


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


@pytest.mark.parametrize(
    ("degrees", "mirror", "expected"),
    [
        (90, False, np.rot90),
        (-90, False, lambda p: np.rot90(p, -1)),
        (180, False, lambda p: p[::-1, ::-1]),
        (0, True, np.fliplr),
    ],
)
def test_rotation_and_mirroring_come_out_upright(tmp_path, degrees, mirror, expected):
    picture = flat(0)
    picture[:16, :16] = 255
    path = write_video(
        tmp_path / "a.mp4", [picture] * 5, tweak=lambda _, s: s.set_display_rotation(degrees, hflip=mirror)
    )
    assert np.array_equal(thumbnail(inspect(path), 0.1) > 128, expected(picture) > 128)
    assert np.array_equal(frames_of(timespot.cut(path, 0, 1, tmp_path / "c.mp4"))[0] > 128, expected(picture) > 128)


def test_non_square_pixels_are_widened(tmp_path):
    def widen(_, stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    found = timespot.probe(write_video(tmp_path / "a.mp4", [flat(0)] * 2, tweak=widen))
    assert (found.width, found.height) == (128, 48)


@pytest.mark.parametrize(("count", "fps", "seconds"), [(1, 25, 0.04), (10, 25, 0.4)])
def test_the_shortest_videos_are_searchable(tmp_path, encoder, count, fps, seconds):
    path = write_video(tmp_path / "a.mp4", [flat((220, 30, 30))] * count, fps=fps)
    (moment,) = timespot.find(path, "red", library=tmp_path / "l", encoder=encoder)
    assert (moment.start, moment.end, moment.match) == (0, seconds, True)


def test_a_tag_that_is_not_utf8_is_no_obstacle(tmp_path):
    path = write_video(tmp_path / "a.mp4", numbered(5), tweak=lambda out, _: out.metadata.update(title="QQQQ"))
    path.write_bytes(path.read_bytes().replace(b"QQQQ", b"\xff\xe9\xfe\x80"))
    assert timespot.probe(path).duration == 1


def test_a_header_that_overstates_is_not_believed(tmp_path):
    path = write_video(tmp_path / "a.mp4", numbered(300), muxer={"movflags": "faststart"})
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    video = inspect(path)
    assert video.cut_off and 10 < video.duration < 50


def test_damage_in_the_middle_spares_the_rest(tmp_path, caplog):
    path = write_video(tmp_path / "a.mp4", numbered(300), options={"g": "10"})
    content = bytearray(path.read_bytes())
    content[len(content) // 3 : len(content) // 3 + 600] = b"\xff" * 600
    path.write_bytes(content)
    found = shown(path, np.arange(60) + 0.5)
    assert found[:5] + found[-5:] == [5 * second + 2 for second in (*range(5), *range(55, 60))]
    assert "damaged" in caplog.text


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
    assert cli("cut", path, "0", "0:01", "-o", tmp_path / "link.mp4").status == 1
    assert cli("cut", path, "1", "0", "-o", tmp_path / "b.mp4").status == 2
    assert path.read_bytes() == before


def test_discovery_skips_sidecars_survives_loops_and_orders_chapters(tmp_path):
    ordered = ["clip2.MOV", "clip10.mp4", "GX010041.MP4", "GX020041.MP4", "GX010042.MP4"]
    for name in (*ordered, "._clip10.mp4", "GL010041.LRV", "GX010041.THM"):
        (tmp_path / name).touch()
    systems.symlink(tmp_path / "loop", tmp_path)
    assert [path.name for path in find_videos([tmp_path])] == ordered
