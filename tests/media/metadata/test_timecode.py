"""Timecode, and the rate at which it is counted."""

from fractions import Fraction

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import systems
from support.cameras import FILM, NTSC_30, NTSC_60, camera
from support.videos import flat, write_video
from timespot.media.decode.probe import inspect
from timespot.media.metadata.timecode import NTSC, Timebase, nominal_rate, timecode_of


@given(st.sampled_from([(FILM, False), (NTSC_30, False), (NTSC_30, True), (NTSC_60, True)]), st.integers(0, 2_000_000))
def test_labels_agree_with_opentimelineio(counting, frame):
    base, rate, otio = Timebase(*counting), float(counting[0]), systems.opentimelineio()
    for near in (frame, *range(60 * base.count - 1, 60 * base.count + 2)):
        assert base.label(near) == otio.opentime.to_timecode(otio.opentime.RationalTime(near, rate), rate, base.drop)
        assert base.frame(base.label(near)) == near


@pytest.mark.parametrize(
    ("average", "guessed", "nominal"),
    [
        ("24000/1001", "24000/1001", FILM),
        ("2997/125", "2997/125", FILM),
        ("29.98", "600", NTSC_30),
        ("29.98", "30", 30),
        ("28.03", "30000/1001", NTSC_30),
        ("1000", "60", 60),
        ("119.88", "119.88", 120 * NTSC),
        ("12.5", "12.5", 25),
        ("5", "5", 5),
    ],
)
def test_nominal_rates(average, guessed, nominal):
    assert nominal_rate(Fraction(average), Fraction(guessed)) == nominal


@pytest.mark.parametrize(
    ("name", "written", "read"),
    [
        ("a.mov", "01:02:03;04", "01:02:03;04"),
        ("a.mp4", "19:26:48:04", "19:26:48:04"),
        ("a.mkv", "01:02:03.04", "01:02:03;04"),
        ("a.mkv", "01:72:03:04", None),
        ("a.mkv", "soon", None),
        ("a.mp4", None, None),
    ],
)
def test_timecode_is_read_from_tags(tmp_path, name, written, read):
    assert inspect(camera(tmp_path / name, NTSC_30, written, seconds=1)).tags.get("timecode") == read


@pytest.mark.parametrize(("rate", "step"), [(Fraction(50), 2), (NTSC_60, 2), (120 * NTSC, 4)])
def test_timecode_that_counts_slower_than_the_picture(tmp_path, rate, step):
    path = camera(tmp_path / "fast.mov", rate, "10:00:00:40", seconds=1)
    start, data = 36000 * round(rate) + 40, bytearray(path.read_bytes())
    length = data.rindex(b"tmcd") + 24  # in the sample description: a frame's length, then the frames in a second
    data[length : length + 4] = (int.from_bytes(data[length : length + 4]) * step).to_bytes(4)
    data[length + 4] //= step
    path.write_bytes(data.replace(start.to_bytes(4), (start // step).to_bytes(4), 1))
    assert inspect(path).tags["timecode"] == f"10:00:00:{40 // step}"
    found = timecode_of(inspect(path))
    assert (found.base.rate, found.start) == (rate, start)


def sony(path, base, start, step):
    """With an rtmd track, which labels each frame. It is written as sound of 32 bytes a frame, and then renamed."""
    with av.open(str(path), "w", format="mov") as out:
        picture = out.add_stream("mpeg4", rate=base.rate, width=16, height=16)
        track = out.add_stream("alac", rate=base.rate.numerator, layout="mono")
        for n in range(base.count + 5):
            hours, minutes, seconds, frames = map(int, base.label(start + n).replace(";", ":").split(":"))
            label = bytes([hours, minutes, seconds, base.drop, frames // step])
            packet = av.Packet(b"\0\x1c\1\0".ljust(13, b"\0") + label + bytes(14))
            packet.stream, packet.time_base, packet.duration = track, 1 / base.rate, 1
            packet.pts = packet.dts = n
            out.mux([*picture.encode(av.VideoFrame(16, 16, "yuv420p")), packet])
        out.mux(picture.encode(None))
    path.write_bytes(path.read_bytes().replace(b"soun", b"meta").replace(b"alac", b"rtmd"))
    return path


@pytest.mark.parametrize("step", [1, 2])
@pytest.mark.parametrize(
    ("base", "label"),
    [
        (Timebase(Fraction(50)), "05:31:14:44"),
        (Timebase(NTSC_60), "03:37:00:35"),
        (Timebase(NTSC_60, True), "03:37:00;20"),
    ],
)
def test_sonys_timecode_whether_it_counts_frames_or_pairs(tmp_path, base, label, step):
    found = timecode_of(inspect(sony(tmp_path / "C0001.MP4", base, base.frame(label), step)))
    assert found.base == base and base.label(found.start) == label


def test_mxf_timecode_that_counts_pairs_of_frames(tmp_path):
    def tag(out, _):
        out.metadata["timecode"] = "10:00:00:40"

    path = write_video(tmp_path / "a.mxf", [flat(0)] * 5, fps=50, codec="mpeg2video", tweak=tag)
    start = 36000 * 50 + 40
    assert timecode_of(inspect(path)).start == start
    halved = path.read_bytes().replace(start.to_bytes(8), (start // 2).to_bytes(8))
    path.write_bytes(halved.replace(b"\x15\2\0\2\0\x32", b"\x15\2\0\2\0\x19"))
    assert inspect(path).tags["timecode"] == "10:00:00:20" and timecode_of(inspect(path)).start == start
