"""Exports, read back by OpenTimelineIO's adapters, pysubs2 and a decoder."""

import csv
import sys
from fractions import Fraction
from pathlib import PurePosixPath, PureWindowsPath
from xml.etree import ElementTree

import av
import numpy as np
import pytest

import timespot
from support import systems
from support.cameras import FILM, NTSC_30, NTSC_60, camera
from support.videos import RATE, flat, frames_of, number_of, scenes_video, write_video
from timespot.core.errors import TimespotError, UsageError
from timespot.core.spans import Evidence, Moment, Span, Step
from timespot.exporting.export import check_export, export
from timespot.exporting.selections import Selection, open_file, padded
from timespot.exporting.sequence import Clip, Media, file_url
from timespot.media.audio.sound import samples
from timespot.media.decode.probe import Video, inspect
from timespot.media.metadata.timecode import Timebase, nominal_rate, read_timecode
from timespot.notes.files import read_notes
from timespot.notes.subtitles import read_cues

otio = systems.opentimelineio()

TIMELINES = "otio", "edl", "xml"


def recording(path, sound, **tags):
    with av.open(str(path), "w", options={"write_bext": "1"}) as out:
        out.metadata.update(tags)
        stream = out.add_stream("pcm_s16le", rate=RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(sound.astype(np.float32)[None], "fltp", "mono")
        frame.sample_rate, frame.pts = RATE, 0
        out.mux(stream.encode(frame) + stream.encode(None))
    return path


def moment(path, start, end, match=True, **more):
    return Moment(str(path), start, end, 0.5, match, **more)


def read_timeline(path, rate):
    return otio.adapters.read_from_file(str(path), **({"rate": float(rate)} if path.suffix == ".edl" else {}))


def source_frames(track):
    return [(round(c.source_range.start_time.value), round(c.duration().value)) for c in track.find_clips()]


def events(path):
    return [line.split()[1:] for line in path.read_text().splitlines() if line[:1].isdigit()]


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def cues(path):
    return [(cue.start, cue.end, cue.text.replace("\u2060", "")) for cue in read_cues(path)]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """Read-only: four seconds at 25 frames a second."""
    return camera(tmp_path_factory.mktemp("plain") / "plain.mp4")


@pytest.mark.parametrize("kind", TIMELINES)
@pytest.mark.parametrize(
    ("rate", "timecode", "start"),
    [
        (NTSC_30, "19:26:48:04", 2100244),
        (NTSC_30, "00:00:58;00", 1740),
        (NTSC_60, "01:00:00;00", 215784),
        (FILM, "01:00:00:00", 86400),
        (25, None, 0),
    ],
)
def test_timelines_have_the_cameras_timecode_and_sound(tmp_path, kind, rate, timecode, start):
    path = camera(tmp_path / "a.mov", rate, timecode, sound=True)
    wanted = [(70, 20), (11, 30), (70, 20)]
    moments = [moment(path, round(float(a / rate), 3), round(float((a + n) / rate), 3)) for a, n in wanted]
    timeline = read_timeline(export(moments, tmp_path / f"out.{kind}", title="a mug"), rate)
    assert timeline.name == "a mug" and [track.kind for track in timeline.tracks] == ["Video", "Audio"]
    for track in timeline.tracks:
        assert source_frames(track) == [(start + first, count) for first, count in wanted]
        assert track[0].source_range.start_time.rate == pytest.approx(float(rate), abs=1e-9)
        assert track[0].media_reference.target_url.endswith(path.as_uri().removeprefix("file://"))


def test_no_drift_after_ninety_minutes():
    video = Video(5500, 64, 48, False, path=None, frame_rate=23.98)
    clip = Clip(None, Span(5400.02, 5401.021), Media(video, Timebase(nominal_rate(Fraction("23.98"))), 0, None))
    assert clip.frames(clip.media.base.rate) == range(129471, 129495)


def test_an_edl_says_where_frames_are_dropped(tmp_path):
    drop, other = camera(tmp_path / "d.mov", NTSC_30, "00:00:59;00"), camera(tmp_path / "n.mov", NTSC_30, "00:00:59:00")
    out = export([moment(drop, 1.001, 3.003), moment(other, 1.001, 2.002), moment(drop, 0, 1.001)], tmp_path / "o.edl")
    assert [line for line in out.read_text().splitlines() if line[:1] in ("F", "0")] == [
        "FCM: DROP FRAME",
        "001  D        V     C        00:01:00;02 00:01:02;02 00:00:00;00 00:00:02;00",
        "FCM: NON-DROP FRAME",
        "002  N        V     C        00:01:00:00 00:01:01:00 00:00:02;00 00:00:03;00",
        "FCM: DROP FRAME",
        "003  D        V     C        00:00:59;00 00:01:00;02 00:00:03;00 00:00:04;00",
    ]


def test_timecode_that_passes_midnight(tmp_path):
    path, day = camera(tmp_path / "night.mov", 25, "23:59:58:00"), 24 * 3600 * 25
    read = {
        kind: source_frames(read_timeline(export([moment(path, 1, 3), moment(path, 3, 4)], tmp_path / f"o.{kind}"), 25))
        for kind in TIMELINES
    }
    assert read["otio"] == read["xml"] == [(day - 25, 50), (day + 25, 25)]
    assert read["edl"] == [(day - 25, 25), (0, 25), (25, 25)]


@pytest.mark.parametrize("kind", TIMELINES)
def test_mixed_rates_silence_and_sound_alone(tmp_path, kind, caplog):
    slow, fast = (
        camera(tmp_path / "slow.mov", 25, "01:00:00:00"),
        camera(tmp_path / "b.mov", 60, "02:00:00:00", sound=1),
    )
    voice = recording(tmp_path / "voice.wav", np.zeros(4 * RATE), time_reference=str(3 * 3600 * RATE))
    moments = [moment(fast, 1.8, 2.8), moment(voice, 2, 3), moment(slow, 1, 4), moment(fast, 0, 1)]
    picture, sound = read_timeline(export(moments, tmp_path / f"o.{kind}"), 25).tracks

    def placed(track):
        times = [(c.range_in_parent().start_time, c.source_range.start_time, c.duration()) for c in track.find_clips()]
        return [tuple(round(time.to_seconds(), 3) for time in clip) for clip in times]

    assert placed(picture) == [(0, 7201.8, 1), (2, 3601, 3), (5, 7200, 1)]
    assert placed(sound) == [(0, 7201.8, 1), (1, 10802, 1), (5, 7200, 1)]
    assert ("one frame rate, here 25" in caplog.text) == (kind == "edl")


def test_xml_describes_the_sequence_and_each_file_and_links_the_sound(tmp_path):
    main = camera(tmp_path / "a.mov", NTSC_30, "01:00:00;00", sound=True)
    fast = camera(tmp_path / "b.mov", 100, "00:00:01:00")
    root = ElementTree.parse(export([moment(fast, 2.002, 3.003), moment(main, 0, 3)], tmp_path / "o.xml"))

    def texts(element, *paths):
        return [element.findtext(path) for path in paths]

    shape = root.find(".//sequence/media/video/format/samplecharacteristics")
    assert texts(shape, "width", "height", "rate/timebase", "rate/ntsc") == ["48", "24", "30", "TRUE"]
    first, second, sound = root.iter("clipitem")
    assert texts(first, "in", "out", "rate/timebase", "file/rate/timebase") == ["60", "90", "30", "100"]
    assert first.find("file/media/audio") is None and len(first.findall("rate")) == 1
    assert texts(second.find("file"), "timecode/string", "timecode/displayformat") == ["01:00:00;00", "DF"]
    assert [link.text for link in sound.iter("linkclipref")] == [second.get("id"), sound.get("id")]


def test_reel_names_are_short_and_distinct(tmp_path, plain):
    names = [
        "1/GOPR0001.mp4",
        "2/GOPR0001.mp4",
        "Übung macht.mp4",
        "日本.mp4",
        "中文.mp4",
        "black.mp4",
        "1/GOPR0001.mp4",
    ]
    for path in (tmp_path / name for name in names):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(plain.read_bytes())
    out = export([moment(tmp_path / name, 0, 1) for name in names], tmp_path / "o.edl")
    assert [event[0] for event in events(out)] == "GOPR0001 GOPR00_2 UBUNG_MA REEL REEL_2 BLACK_2 GOPR0001".split()


@pytest.mark.parametrize("kind", TIMELINES)
@systems.needs_any_file_name
def test_odd_text_and_names_stay_text_in_timelines(tmp_path, plain, kind):
    path = tmp_path / "é  <a> & {0} #1\n002 b%.mp4"
    path.write_bytes(plain.read_bytes())
    text = "</name> & \x00{} \\1\n002  AX V C 00:00:00:00\u2028FROM CLIP: x"
    timeline = read_timeline(export([moment(path, 1, 2)], tmp_path / f"o.{kind}", title=text), 25)
    (clip,) = timeline.find_clips()
    assert timeline.name == "</name> & {} \\1 002 AX V C 00:00:00:00 FROM CLIP: x"
    assert clip.name == "é  <a> & {0} #1 002 b%.mp4"
    assert clip.media_reference.target_url.endswith(path.as_uri().removeprefix("file://"))


def test_addresses_of_files():
    assert file_url(PureWindowsPath(r"C:\My cards\é.mp4")) == "file:///C:/My%20cards/%C3%A9.mp4"
    assert file_url(PureWindowsPath(r"C:\a.mp4"), "localhost") == "file://localhost/C:/a.mp4"
    assert file_url(PureWindowsPath(r"\\nas\cards\a.mp4"), "localhost") == "file://nas/cards/a.mp4"
    assert file_url(PurePosixPath("/cards/a#1.mp4"), "localhost") == "file://localhost/cards/a%231.mp4"


def test_a_table_keeps_order_weak_results_and_text(tmp_path, plain):
    class Results(list):
        query = "=SUM(1)\nmug"

    evidence = Evidence("speech", "a mug"), Evidence("picture", "mug")
    results = Results([moment(plain, 3, 3.5, False, evidence=evidence), moment("gone.mp4", 0.5, 9)])
    assert rows(export(results, tmp_path / "o.csv", pad=1)) == [
        ["video", "start", "end", "score", "match", "query", "recorded", "evidence"],
        [str(plain), "2.0", "4.0", "0.5", "False", "'=SUM(1)\nmug", "", "speech: a mug | picture: mug"],
        ["gone.mp4", "0.0", "10.0", "0.5", "True", "'=SUM(1)\nmug", "", ""],
    ]
    assert [note.spans for note in read_notes(tmp_path / "o.csv")] == [((2, 4),), ((0, 10),)]


def test_padding_moves_the_recording_time(plain):
    selection = Selection(str(plain), Span(1, 2), "", recorded="2026-03-01T10:20:30+01:00")
    assert padded([selection], 5, open_file)[0].recorded == "2026-03-01T10:20:29+01:00"


def test_steps(tmp_path, plain):
    steps = [Step("pour", 0, 1, 0.9, True), Step("stir", None, None, 0.1, False), Step("sip", 2, 3, 0.4, False)]
    assert rows(export(steps, tmp_path / "o.csv", video=plain))[2][:6] == [str(plain), "", "", "0.1", "False", "stir"]
    assert cues(export(steps, tmp_path / "o.srt")) == [(0, 1, "pour"), (2, 3, "sip")]
    clips = read_timeline(export(steps, tmp_path / "o.xml", video=plain), 25).find_clips()
    assert [clip.markers[0].name for clip in clips] == ["pour", "sip (weak)"]
    with pytest.raises(UsageError, match="video="):
        export(steps, tmp_path / "o.edl")
    with pytest.raises(TimespotError, match="every step was skipped"):
        export(steps[1:2], tmp_path / "o.edl", video=plain)


@pytest.mark.parametrize("kind", ["srt", "vtt"])
def test_chapters(tmp_path, kind):
    out, text = tmp_path / f"o.{kind}", r"<i>a</i> & C:\New"
    one = [moment("a.mp4", 20, 30), moment("a.mp4", 5, 22), moment("a.mp4", 8, 9)]
    assert [cue[:2] for cue in cues(export(one, out, title="mug"))] == [(5, 20), (8, 9), (20, 30)]
    assert cues(export(one[:1], out, title=f"{text}\n\n1 --> 2"))[0][2].replace("→", "-->") == f"{text} 1 --> 2"
    steps = [moment("a.mp4", 5, 8), moment("a.mp4", 8, 12), moment("a.mp4", 14, 20)]
    assert [cue[:2] for cue in cues(export(steps, out, pad=3))] == [(2, 8), (8, 13), (13, 23)]
    assert r"{\an8}" not in export(one, out, title=r"{\an8}").read_text()
    several = [moment("b.mp4", 65, 67), moment(r"C:\cards\a.mp4", 5, 8)]
    assert cues(export(several, out, title="mug")) == [(0, 2, "mug (b.mp4, 1:05.0)"), (2, 5, "mug (a.mp4, 0:05.0)")]


@pytest.mark.parametrize("name", ["walk.srt", "walk.en.vtt", "walk.mp4.srt"])
def test_chapters_do_not_pass_for_a_transcript(tmp_path, name, caplog):
    moments = [moment(scenes_video(tmp_path / "walk.mp4", [("red", 1)]), 0, 1)]
    with pytest.raises(TimespotError, match=r"transcript of walk\.mp4.*walk\.chapters.*--force"):
        export(moments, tmp_path / name)
    export(moments, tmp_path / "walk.chapters.srt")
    assert not caplog.text
    export(moments, tmp_path / name, force=True)
    assert "will be taken for its transcript" in caplog.text


def test_a_reel_shows_the_right_frames(tmp_path, plain):
    fast, slow = camera(tmp_path / "fast.mkv", 50), camera(tmp_path / "slow.mp4", 5)
    moments, told = [moment(plain, 1, 2), moment(fast, 2, 2.2), moment(slow, 1, 1.4), moment(plain, 3.8, 9)], []
    reel = export(moments, tmp_path / "reel.mp4", progress=lambda _, done, total: told.append(done / total))
    expected = [*range(25, 50), *range(100, 110, 2), *[5] * 5, *[6] * 5, *range(95, 100)]
    assert [number_of(frame) for frame in frames_of(reel)] == expected
    assert not timespot.probe(reel).has_audio and told == sorted(told) and told[-1] == 1


def test_a_reel_stands_clips_upright_on_black(tmp_path):
    wide = write_video(tmp_path / "wide.mp4", [flat(128, 128, 64)] * 10)
    halves = np.concatenate([flat((255, 0, 0), 32, 32), flat((0, 0, 255), 32, 32)], axis=1)
    turned = write_video(tmp_path / "turned.mp4", [halves] * 5, tweak=lambda _, stream: stream.set_display_rotation(90))
    last = frames_of(export([moment(wide, 0, 2), moment(turned, 0, 1)], tmp_path / "reel.mp4"))[-1]
    assert last.shape == (64, 128, 3) and last[:, :40].max() < 10 and last[:, -40:].max() < 10
    assert (last[[16, 48], 64] > 128).tolist() == [[False, False, True], [True, False, False]]


def test_sound_keeps_in_step_to_the_end_of_a_long_reel(tmp_path, plain):
    beep = np.sin(np.arange(2 * RATE) * 0.4) * (np.arange(2 * RATE) >= 1.001 * RATE) / 2
    flash = write_video(tmp_path / "flash.mp4", [flat(0)] * 30 + [flat(255)] * 30, fps=NTSC_30, sound=beep)
    voice = recording(tmp_path / "voice.wav", np.zeros(RATE))
    dark = write_video(tmp_path / "dark.mp4", [flat(0)] * 25, fps=25)
    moments = [moment(flash, 0.81, 1.157), moment(dark, 0.1, 0.213), moment(voice, 0.3, 0.41)] * 30
    reel = inspect(export(moments, tmp_path / "reel.mp4"))
    assert reel.duration == pytest.approx(30 * 0.57, abs=0.02)
    bright = np.array([frame.mean() > 128 for frame in frames_of(reel.path)])
    seen = (np.flatnonzero(bright[1:] & ~bright[:-1]) + 1) / float(NTSC_30)
    sound = np.concatenate(list(samples(reel, 0, reel.duration, rate=RATE, layout="mono")), axis=1)[0]
    loud = np.flatnonzero(abs(sound) > 0.2) / RATE
    heard = loud[np.diff(loud, prepend=-1) > 0.1]
    assert len(seen) == 30 and heard == pytest.approx(seen, abs=0.003)


def test_a_reel_of_sound_alone(tmp_path):
    voice = recording(tmp_path / "voice.wav", np.zeros(RATE))
    reel = timespot.probe(export([moment(voice, 0, 0.2)], tmp_path / "reel.mp4"))
    assert (reel.duration, reel.has_audio) == (0.2, True)


@pytest.mark.parametrize("kind", [*TIMELINES, "mp4"])
def test_missing_and_unreadable_files_are_left_out(tmp_path, plain, kind, caplog):
    (tmp_path / "bad.mp4").write_text("not a video")
    lost = [moment(tmp_path / "gone.mp4", 0, 1), moment(tmp_path / "bad.mp4", 0, 1), moment(plain, 50, 51)]
    out = export([*lost, moment(plain, 1, 2)], tmp_path / f"o.{kind}", pad=1.5)
    seconds = timespot.probe(out).duration if kind == "mp4" else read_timeline(out, 25).duration().to_seconds()
    assert seconds == pytest.approx(3.5, abs=0.04)
    assert all(words in caplog.text for words in ("gone.mp4 does not exist", "bad.mp4 is not", "ends before"))
    with pytest.raises(TimespotError, match=r"nothing to export.*gone\.mp4"):
        export(lost, out)


@pytest.mark.parametrize("kind", [*TIMELINES, "srt", "vtt", "mp4"])
def test_no_results_make_only_a_table(tmp_path, kind):
    with pytest.raises(TimespotError, match="nothing to export"):
        export([], tmp_path / f"o.{kind}")
    assert not list(tmp_path.iterdir()) and len(rows(export([], tmp_path / "o.csv"))) == 1


@pytest.mark.parametrize("kind", ["csv", "srt", "edl", "mp4"])
def test_only_an_unchanged_export_is_replaced_without_force(tmp_path, plain, kind):
    out = export([moment(plain, 0, 1)], tmp_path / f"o.{kind}")
    first = out.read_bytes()
    assert export([moment(plain, 1, 3)], out).read_bytes() != first
    out.write_bytes(corrected := out.read_bytes() + b"a correction")
    with pytest.raises(TimespotError, match="--force"):
        export([moment(plain, 0, 1)], out)
    assert out.read_bytes() == corrected
    assert export([moment(plain, 0, 1)], out, force=True).read_bytes() != corrected


def test_a_source_is_never_replaced(tmp_path, plain):
    source = export([moment(plain, 0, 2)], tmp_path / "reel.mp4")
    (tmp_path / "link.mp4").hardlink_to(source)
    for out in (source, tmp_path / "link.mp4"):
        with pytest.raises(TimespotError, match="is an input"):
            export([moment(source, 0, 1)], out, force=True)


@pytest.mark.parametrize(
    ("name", "pad", "message"),
    [
        ("o.docx", 0, r"one of \.csv, \.otio"),
        ("o.csv", -1, "0 or more"),
        ("o.csv", float("nan"), "0 or more"),
        ("o.csv", "2", "0 or more"),
        ("folder.csv", 0, "is a folder"),
        ("file/o.csv", 0, "not a folder"),
    ],
)
def test_bad_arguments_are_refused_before_a_search(tmp_path, name, pad, message):
    (tmp_path / "folder.csv").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(TimespotError, match=message):
        check_export(tmp_path / name, pad)


def test_only_its_own_format_needs_opentimelineio(tmp_path, plain, monkeypatch):
    monkeypatch.setitem(sys.modules, "opentimelineio", None)
    with pytest.raises(TimespotError, match=r"\[editors\]"):
        check_export(tmp_path / "o.otio", 0)
    for kind in ("edl", "xml"):
        assert "plain.mp4" in export([moment(plain, 0, 1)], tmp_path / f"o.{kind}").read_text()


def test_cut_moves_the_timecode_and_the_creation_time(tmp_path):
    path = camera(tmp_path / "a.mov", NTSC_30, "00:00:59;00", creation_time="2026-03-01T10:20:30Z")
    with av.open(str(timespot.cut(path, 2.002, 3, tmp_path / "clip.mp4"))) as clip:
        assert (read_timecode(clip), clip.metadata["creation_time"][:19]) == ("00:01:01;02", "2026-03-01T10:20:32")


def test_cut_replaces_its_own_clips_but_not_footage(tmp_path, plain):
    other = camera(tmp_path / "other.mp4")
    with pytest.raises(TimespotError, match="--force"):
        timespot.cut(plain, 0, 1, other)
    timespot.cut(plain, 0, 1, other, force=True)
    assert timespot.probe(timespot.cut(plain, 0, 2, other)).duration == 2
