"""Which video a note is about, and where in it: names, frames and timecode."""

import itertools
import shutil
from fractions import Fraction

import pytest
from fastapi.testclient import TestClient

import timespot
from support.videos import flat, write_video
from timespot import TimespotError
from timespot.media.discovery.identity import Stamp, fingerprint
from timespot.notes.attach import placed_notes
from timespot.store.catalogue import Entry
from timespot.web.server import create_app

SRT = "1\n00:00:01,000 --> 00:00:03,000\na\n"


def entry(path, duration=20.0):
    if not path.exists():
        put(path, str(path))
    return Entry(0, str(path), fingerprint(path), duration, *Stamp.of(path), ready=True)


def put(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding=encoding)
    return path


def videos_of(file, *entries):
    return [note.video for note in placed_notes(file, list(entries))]


def naming(folder, name):
    return put(folder / "notes.csv", f"video,time,text\n{name},2,a\n")


@pytest.mark.parametrize("is_there", [True, False])
@pytest.mark.parametrize(
    ("indexed", "name"),
    [
        ("day1/C0001.MP4", "day2/C0001.MP4"), ("day1/C0001.MP4", "day2\\C0001"), ("day1/C0001.MP4", "./day2/c0001.mp4"),
        ("day1/C0001.MP4", "{root}/day2/C0001.MP4"), ("day1/C0001.MP4", "D:\\shoot\\day2\\C0001.MP4"),
        ("day1/C0001.MP4", "/Volumes/Card/beach/C0001.MP4"), ("day1/C0001.MP4", "\\\\nas\\day2\\C0001.MOV"),
        ("day1/M4ROOT/CLIP/C0001.MP4", "D:\\day2\\M4ROOT\\CLIP\\C0001.MP4"), ("day1/cam/a.mp4", "/x/day2/cam/a.mp4"),
        ("monday/walk.mp4", "D:\\tuesday\\walk.mp4"), ("park/walk.mp4", "beach/walk.mp4"),
        ("park/walk.mp4", "{root}/beach/walk.mp4"), ("trips/park/walk.mp4", "D:\\trips\\beach\\walk.mp4"),
    ],
)  # fmt: skip
def test_a_note_for_another_folders_namesake_is_reported_and_skipped(tmp_path, caplog, indexed, name, is_there):
    video = entry(tmp_path / indexed)
    for other in ("day2/C0001.MP4", "beach/walk.mp4") * is_there:
        put(tmp_path / other, "other footage")
    assert videos_of(naming(tmp_path, name.format(root=tmp_path)), video) == []
    assert "line 2: The video" in caplog.text and "is not in the library" in caplog.text


@pytest.mark.parametrize(
    "name",
    ["day1/C0001.MP4", "C0001", "DAY1\\c0001.mp4", "D:\\shoot\\day1\\C0001.MP4", "/Users/ann/Movies/day1/C0001.MP4",
     "../old/day1/C0001.MP4", "file:///Volumes/My%20Disk/day1/C0001.MP4", "day1/C0001.MOV", "E:\\C0001.MP4"],
)  # fmt: skip
def test_notes_from_another_machine_find_their_video(tmp_path, caplog, name):
    videos = [entry(tmp_path / "footage" / day / "C0001.MP4") for day in ("day1", "day2")[: 1 + ("1" in name[:-6])]]
    assert videos_of(naming(tmp_path / "notes", name), *videos) == videos[:1]
    assert not caplog.text


def test_a_match_by_the_name_alone_is_reported(tmp_path, caplog):
    video = entry(tmp_path / "footage" / "walk.mp4")
    assert videos_of(naming(tmp_path, "C:\\Users\\ann\\Videos\\walk.mp4"), video) == [video]
    assert "although its folder is another" in caplog.text


@pytest.mark.parametrize(
    ("name", "text"),
    [("C0001.srt", SRT), ("c0001.en.srt", SRT), ("C0001.MP4.srt", SRT), ("C0001_markers.csv", "time,text\n2,a\n"),
     ("C0001.txt", "0:02 a\n"), ("notes.csv", "video,time,text\nC0001,2,a\n"), ("notes.csv", "C0001.MP4,2,a\n")],
)  # fmt: skip
def test_a_file_is_about_the_video_that_it_lies_beside(tmp_path, caplog, name, text):
    first, second = entry(tmp_path / "day1" / "C0001.MP4"), entry(tmp_path / "beach" / "C0001.MP4")
    file = put(tmp_path / "beach" / name, text)
    assert videos_of(file, first, second) == [second] and not caplog.text
    assert videos_of(file, first) == [] and "is not in the library" in caplog.text
    assert videos_of(put(tmp_path / "day2" / name, text), first) == []
    assert videos_of(put(tmp_path / "subtitles" / name, text), first) == [first]
    shutil.copy(first.path, second.path)
    assert videos_of(file, first) == [first], "a copy is the same video"


def test_another_suffix_is_another_video_where_that_file_exists(tmp_path):
    video, file = entry(tmp_path / "footage" / "walk.mp4"), naming(tmp_path, "walk.mov")
    assert videos_of(file, video) == [video]
    put(tmp_path / "footage" / "walk.mov", "other footage")
    assert videos_of(file, video) == videos_of(put(tmp_path / "footage" / "walk.mov.srt", SRT), video) == []


def test_a_number_after_a_dot_is_part_of_the_name(tmp_path):
    assert videos_of(put(tmp_path / "take.2.srt", SRT), entry(tmp_path / "take.mp4")) == []


def times_of(file, video, **options):
    return [(round(n.start, 3), n.end and round(n.end, 3), n.text) for n in placed_notes(file, [video], **options)]


def test_whole_numbers_are_seconds_unless_only_milliseconds_fit(tmp_path, caplog):
    file = put(tmp_path / "walk.tsv", "start\tend\ttext\n0\t2000\ta\n2000\t4500\tb\n")
    assert times_of(file, entry(tmp_path / "walk.mp4", 5000)) == [(0, 2000, "a"), (2000, 4500, "b")]
    assert times_of(file, entry(tmp_path / "walk.mp4", 20)) == [(0, 2, "a"), (2, 4.5, "b")]
    assert times_of(file, entry(tmp_path / "walk.mp4", 1800)) == [(0, 2, "a"), (2, 4.5, "b")]
    assert "read as milliseconds" in caplog.text
    frames = put(tmp_path / "n.csv", "video,start,end,text\nwalk,0,200,a\nwalk,200,450,b\n")
    assert times_of(frames, entry(tmp_path / "walk.mp4")) == []
    assert "times up to 450 are not seconds" in caplog.text and "'start (frames)'" in caplog.text


def filmed(folder, fps=25, timecode=None, duration=20.0):
    """Only its rate and its timecode are read from the file, so it need not be as long as its entry says."""

    def tag(_, stream):
        stream.metadata.update({"timecode": timecode} if timecode else {})

    return entry(write_video(folder / "walk.mov", [flat(0)] * 10, fps=fps, tweak=tag), duration)


PREMIERE = "Marker Name\tDescription\tIn\tOut\tDuration\tMarker Type\t\n"
EDIT_INDEX = "#,Reel,V,C,Dur,Source In,Source Out,Record In,Record Out,Name,Source Start,Source FPS,Color,Notes\n"
MARKERS = {
    "walk.csv": PREMIERE + "Jig\tup\t00:00:05:02\t00:00:05:02\t00:00:00:00\tComment\t\n\tdown\t00:00:08:00\t00:00:10:00\t00:00:02:00\tComment\t\n",
    "walk.edl": "TITLE: Timeline 1\nFCM: NON-DROP FRAME\n\n001  001      V     C        01:00:05:02 01:00:05:03 01:00:05:02 01:00:05:03  \nup |C:ResolveColorBlue |M:Jig |D:1\n\n002  001      V     C        01:00:08:00 01:00:08:01 01:00:08:00 01:00:08:01  \ndown |C:ResolveColorRed |M:Marker 2 |D:50\n",
    "walk markers.csv": EDIT_INDEX + "1,,V1,,,07:00:00:00,07:00:00:01,01:00:05:02,01:00:05:03,Jig,07:00:00:00,25,Blue,up\n2,,V1,,,,,01:00:08:00,01:00:10:00,Marker 2,,25,Red,down\n",
    "walk.avid.txt": "Ann Lee\t01:00:05:02\tV1\tred\tJig: up\t1\nAnn Lee\t01:00:08:00\tTC1\tblue\tdown\t50\t\tblue\n",
    "walk.labels.txt": "5.080000\t5.080000\tJig: up\n\\\t100.000000\t900.000000\n8.000000\t10.000000\tdown\n",
    "walk.reaper.csv": "#,Name,Start,End,Length\nM1,Jig: up,0:05.080,,\nR1,down,0:08.000,0:10.000,0:02.000\n",
    "walk.audition.csv": "Name\tStart\tDuration\tTime Format\tType\tDescription\nJig\t0:05.080\t0:00.000\tdecimal\tCue\tup\nMarker 02\t0:08.000\t0:02.000\tdecimal\tCue\tdown\n",
    "walk.txt": "00:00:05:02 Jig: up\n00:00:08:00 - 00:00:10:00 down\n",
    "frames.csv": "video,start_frame,end_frame,text\nwalk,127,,Jig: up\nwalk,200,250,down\n",
}  # fmt: skip


@pytest.mark.parametrize("name", MARKERS)
def test_editors_markers(tmp_path, name):
    file = put(tmp_path / name, MARKERS[name], "utf-16" if name == "walk.csv" else "utf-8")
    assert times_of(file, filmed(tmp_path)) == [(5.08, None, "Jig: up"), (8, 10, "down")]


NTSC = Fraction(30000, 1001)


@pytest.mark.parametrize(
    ("fps", "own", "label", "seconds"),
    [
        (25, "10:20:30:10", "10:20:35:12", 5.08), (25, "10:20:30:10", "00:00:05:02", 5.08),
        (25, "10:20:30:10", "01:00:05:02", 5.08), (25, "23:59:58:00", "00:30:00:00", 1802),
        (NTSC, None, "00:10:00;00", 599.999), (NTSC, None, "00;10;00;00", 599.999), (NTSC, None, "00:10:00:00", 600.6),
        (NTSC, "14:00:00;00", "14:10:00:00", 599.999), (50, "01:00:00:00", "01:00:05:40", 5.8),
    ],
)  # fmt: skip
def test_timecode_counts_from_the_start_that_fits(tmp_path, fps, own, label, seconds):
    video = filmed(tmp_path, fps, own, duration=1900)
    options = {"timecode_start": own} if own == "23:59:58:00" else {}
    assert times_of(put(tmp_path / "walk.txt", f"{label} a\n"), video, **options) == [(seconds, None, "a")]


def test_timecode_that_fits_two_starts_is_not_guessed_at(tmp_path):
    video, file = filmed(tmp_path, duration=7200), put(tmp_path / "walk.txt", "01:10:00:00 a\n")
    with pytest.raises(TimespotError, match=r"begins at 00:00:00:00 or at 01:00:00:00.*--timecode-start"):
        times_of(file, video)
    assert times_of(file, video, timecode_start="01:00:00:00") == [(600, None, "a")]
    assert times_of(put(file, "00:10:00:00 a\n01:10:00:00 b\n"), video) == [(600, None, "a"), (4200, None, "b")]


def test_frames_that_cannot_be_counted_are_reported(tmp_path, caplog):
    video, file = filmed(tmp_path), put(tmp_path / "walk.txt", "00:00:05:40 a\n10:00:05:00 b\n00:00:01:00 c\n")
    assert times_of(file, video) == [(1, None, "c")]
    assert "line 1: 00:00:05:40 counts more than the video's 25 frames" in caplog.text
    assert "line 2: 10:00:05:00 is outside" in caplog.text
    (tmp_path / "walk.mov").unlink()
    assert times_of(file, video) == [] and "need the frame rate" in caplog.text


def test_a_frame_number_counts_at_the_files_own_rate(tmp_path):
    file = put(tmp_path / "walk.csv", "frame,text\n50,a\n")
    assert times_of(file, filmed(tmp_path, Fraction(25, 2))) == [(4, None, "a")]


def test_the_commands_take_timecode_and_a_video(library, tmp_path, cli, monkeypatch):
    file, where = put(tmp_path / "Timeline 1.txt", "10:00:05:02 a\n"), ("--library", library.path)
    assert "name one with --video" in cli("notes", "import", file, *where).err
    assert cli("notes", "import", file, "--video", "two", "--timecode-start", "10:00:00:00", *where).out == "1 added.\n"
    assert cli("notes", "add", "two", "00:00:06:01-0:09", "b", *where).status == 0
    assert [(note.start, note.end) for note in library.notes()] == [(5.4, None), (6.2, 9)]
    monkeypatch.chdir(put(tmp_path / "day2" / "two.mp4", "other footage").parent)
    assert "day2/two.mp4 is not in the library" in cli("notes", "add", "two.mp4", "5", "c", *where).err.replace(
        "\\", "/"
    )
    assert library.import_notes({"video": "two.mp4", "text": "c", "start": 5}) == []
    with pytest.raises(TimespotError, match="over 100,000 notes"):
        library.import_notes(itertools.repeat({}))


def test_exported_notes_are_not_taught_twice(library, tmp_path):
    texts = ['say "hi", then go', "=1+1", "'tis", "- dash", "# hash", "café; 醤油", "5", "video"]
    for number, text in enumerate(texts):
        library.add_note("day one", text, number * 10 / 3 + 0.0004, None if number % 2 else number * 10 / 3 + 1.23456)
    with TestClient(create_app(library), base_url="http://127.0.0.1") as client:
        (tmp_path / "notes.csv").write_bytes(client.get("/api/notes.csv").content)
    assert [note.text for note in placed_notes(tmp_path / "notes.csv", library._folder.catalogue.ready())] == texts
    assert library.import_notes(tmp_path / "notes.csv") == []
    assert timespot.teach(tmp_path / "notes.csv", tmp_path / "model", library=library).notes == len(texts)


def test_misplaced_notes_are_reported_with_their_lines(tmp_path, library, footage, caplog):
    (tmp_path / "n.csv").write_text("video,time,text\nDAY ONE,3,a\nnowhere,3,b\nD:\\x\\two.mp4,9,c\ntwo,1:00,d\n")
    (tmp_path / "two.en.srt").write_text("1\n00:00:01,000 --> 00:00:03,000\ne\n")
    placed = library.import_notes([tmp_path / "n.csv", tmp_path / "two.en.srt"])
    two = str(footage / "später" / "two.mp4")
    assert [(note.video, note.text) for note in placed] == [(str(footage / "day one.mp4"), "a"), (two, "c"), (two, "e")]
    assert "line 3: The video 'nowhere' is not in the library" in caplog.text
    assert "line 5: 60 s is past the end of two" in caplog.text
