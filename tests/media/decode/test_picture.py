"""Rotation, HDR, and colour tags that FFmpeg's scaler refuses."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import av
import numpy as np
import pytest

import timespot
from support.videos import flat, frames_of, write_video
from timespot.media.decode.picture import check_colours
from timespot.media.decode.probe import inspect
from timespot.media.decode.sample import pictures, thumbnail

PQ, HLG, BT2020 = 16, 18, 9


def hdr_video(path, transfer, signals):
    """A frame of 10-bit BT.2020 for each (red, green, blue) signal from 0 to 1."""
    with av.open(str(path), "w") as out:
        stream = out.add_stream("ffv1", rate=1, width=16, height=16, pix_fmt="yuv444p10le")
        codec = stream.codec_context
        codec.color_trc, codec.color_primaries, codec.colorspace, codec.color_range = transfer, BT2020, BT2020, 1
        for red, green, blue in signals:
            luma, frame = 0.2627 * red + 0.678 * green + 0.0593 * blue, av.VideoFrame(16, 16, "yuv444p10le")
            codes = 64 + 876 * luma, 512 + 896 * (blue - luma) / 1.8814, 512 + 896 * (red - luma) / 1.4746
            for plane, code in zip(frame.planes, codes, strict=True):
                plane.update(np.full(plane.buffer_size // 2, round(code), "<u2").tobytes())
            out.mux(stream.encode(frame))
        out.mux(stream.encode(None))
    return path


@pytest.mark.parametrize(
    ("transfer", "greys", "red"),
    [(HLG, (0, 0.38, 0.75, 1), (0.709, 0.267, 0.130)), (PQ, (0, 0.38, 0.58, 0.752), (0.533, 0.327, 0.220))],
)
def test_hdr_is_shown_in_standard_range(tmp_path, transfer, greys, red):
    """Black, BT.2408's grey card and white card, 1,000 nits; and the red of BT.709 as BT.2111's bars hold it."""
    video = inspect(hdr_video(tmp_path / "a.mkv", transfer, [*((grey,) * 3 for grey in greys), red]))
    with ThreadPoolExecutor(3) as pool:
        shown = np.array([each[8, 8] for each in pool.map(lambda time: thumbnail(video, time), [4, 0, 1, 2, 3])], int)
    assert shown[1:] == pytest.approx(np.outer([0, 89, 179, 255], [1, 1, 1]), abs=3)
    assert shown[0, 0] > 160 and shown[0, 1:].max() < 30
    clip = frames_of(timespot.cut(video.path, 1, 3, tmp_path / "clip.mp4"))
    assert np.array([frame[8, 8] for frame in clip], int) == pytest.approx(shown[2:4], abs=3)


@pytest.mark.parametrize(
    ("tag", "value"),
    [
        *(("color_trc", value) for value in (3, 10, 200)),
        *(("color_primaries", value) for value in (3, 200)),
        *(("colorspace", value) for value in (3, 8, 14)),
    ],
)
def test_unusual_colour_tags_are_shown_as_if_there_were_none(tmp_path, tag, value):
    path = write_video(
        tmp_path / "a.mp4", [flat((200, 90, 40))] * 2, tweak=lambda _, s: setattr(s.codec_context, tag, value)
    )
    (picture,) = pictures(inspect(path), [0], (8, 8))
    assert picture[4, 4].tolist() == pytest.approx((200, 90, 40), abs=4)
    assert timespot.probe(timespot.cut(path, 0, 0.4, tmp_path / "clip.mp4")).duration == 0.4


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


@pytest.mark.parametrize(
    ("size", "tag", "codes"),
    [
        ((1280, 16), 2, (63, 102, 240)),
        ((16, 720), 2, (63, 102, 240)),
        ((720, 576), 2, (81, 90, 240)),
        ((1280, 16), 6, (81, 90, 240)),
    ],
)
def test_untagged_colours_are_bt709_in_hd_and_bt601_below(tmp_path, size, tag, codes):
    """Pure red in each."""
    with av.open(str(path := tmp_path / "a.mkv"), "w") as out:
        stream = out.add_stream("ffv1", rate=1, width=size[0], height=size[1], pix_fmt="yuv444p")
        stream.codec_context.colorspace, frame = tag, av.VideoFrame(*size, "yuv444p")
        for plane, code in zip(frame.planes, codes, strict=True):
            plane.update(bytes([code]) * plane.buffer_size)
        out.mux(stream.encode(frame) + stream.encode(None))
    (picture,) = pictures(inspect(path), [0], (8, 8))
    assert picture[4, 4].tolist() == pytest.approx((255, 0, 0), abs=2)


def dolby_vision(path, profile, compatible):
    """Its configuration record takes the place of the box that gives the bit rate."""
    data = write_video(path, [flat(90)] * 2).read_bytes()
    record = b"dvcC" + bytes([1, 0, profile << 1, 0x35, compatible << 4])
    place = data.rindex(b"btrt")
    path.write_bytes(data[:place] + record + data[place + len(record) :])
    if path.name == "remux.mp4":
        with av.open(str(path)) as source, av.open(str(path := path.with_suffix(".mkv")), "w") as out:
            stream = out.add_stream_from_template(source.streams.video[0])
            for packet in (each for each in source.demux() if each.size):
                packet.stream = stream
                out.mux(packet)
    return path


@pytest.mark.parametrize("name", ["a.mp4", "remux.mp4"])
def test_dolby_vision_with_no_standard_picture_is_refused_by_name(tmp_path, name):
    assert thumbnail(inspect(dolby_vision(tmp_path / name, 8, 4)), 0).mean() == pytest.approx(90, abs=2)
    path = dolby_vision(tmp_path / name, 5, 0)
    for use in (lambda: thumbnail(inspect(path), 0), lambda: timespot.cut(path, 0, 0.4, tmp_path / "clip.mp4")):
        with pytest.raises(timespot.TimespotError, match=f"{path.name} is Dolby Vision.*profile 5.*Convert"):
            use()
    assert timespot.probe(path).duration == 0.4 and not (tmp_path / "clip.mp4").exists()


def test_a_reel_is_refused_rather_than_made_without_a_clip_that_cannot_be_shown(tmp_path, plain):
    moments = [timespot.Moment(str(path), 0, 0.4, 1, True) for path in (plain, dolby_vision(tmp_path / "a.mp4", 5, 0))]
    with pytest.raises(timespot.TimespotError, match=r"a\.mp4 is Dolby Vision"):
        timespot.export(moments, tmp_path / "reel.mp4")
    assert not list(tmp_path.glob("*reel*"))


def test_profile_5_is_known_by_its_frames_where_the_container_has_no_record(plain):
    def frame(profile, is_full_range):
        header = bytes([2, 0, 18, 0, profile, 0, 0, 0, 23, 1, is_full_range, 10])
        return SimpleNamespace(side_data={"DOVI_METADATA": np.uint64(48).tobytes() + bytes(40) + header}, colorspace=2)

    check_colours(frame(1, False), source := SimpleNamespace(path=plain, format="mpegts"))
    with pytest.raises(timespot.TimespotError, match="Dolby Vision"):
        check_colours(frame(0, True), source)
