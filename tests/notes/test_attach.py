"""Which video a note is about, and what becomes of one that fits none."""

import itertools
import shutil

import pytest

import timespot
from support.notes import entry, saved
from support.serving import client_of
from timespot import TimespotError
from timespot.notes.attach import placed_notes

SRT = "1\n00:00:01,000 --> 00:00:03,000\na\n"


def videos_of(file, *entries):
    return [note.video for note in placed_notes(file, list(entries))]


def naming(folder, name):
    return saved(folder / "notes.csv", f"video,time,text\n{name},2,a\n")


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
        saved(tmp_path / other, "other footage")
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


def test_a_match_by_the_name_alone_is_refused_with_the_likely_video(tmp_path, caplog):
    video = entry(tmp_path / "footage" / "walk.mp4")
    assert videos_of(naming(tmp_path, "C:\\Users\\ann\\Videos\\walk.mp4"), video) == []
    assert f"If {video.path} is meant, name it so." in caplog.text


@pytest.mark.parametrize(
    ("name", "text"),
    [("C0001.srt", SRT), ("c0001.en.srt", SRT), ("C0001.MP4.srt", SRT), ("C0001_markers.csv", "time,text\n2,a\n"),
     ("C0001.txt", "0:02 a\n"), ("notes.csv", "video,time,text\nC0001,2,a\n"), ("notes.csv", "C0001.MP4,2,a\n")],
)  # fmt: skip
def test_a_file_is_about_the_video_that_it_lies_beside(tmp_path, caplog, name, text):
    first, second = entry(tmp_path / "day1" / "C0001.MP4"), entry(tmp_path / "beach" / "C0001.MP4")
    file = saved(tmp_path / "beach" / name, text)
    assert videos_of(file, first, second) == [second] and not caplog.text
    assert videos_of(file, first) == [] and "is not in the library" in caplog.text
    assert videos_of(saved(tmp_path / "day2" / name, text), first) == []
    assert videos_of(saved(tmp_path / "subtitles" / name, text), first) == [first]
    shutil.copy(first.path, second.path)
    assert videos_of(file, first) == [first], "a copy is the same video"


def test_another_suffix_is_another_video_where_that_file_exists(tmp_path):
    video, file = entry(tmp_path / "footage" / "walk.mp4"), naming(tmp_path, "walk.mov")
    assert videos_of(file, video) == [video]
    saved(tmp_path / "footage" / "walk.mov", "other footage")
    assert videos_of(file, video) == videos_of(saved(tmp_path / "footage" / "walk.mov.srt", SRT), video) == []


def test_a_number_after_a_dot_is_part_of_the_name(tmp_path):
    assert videos_of(saved(tmp_path / "take.2.srt", SRT), entry(tmp_path / "take.mp4")) == []


def test_the_commands_take_timecode_and_a_video(library, tmp_path, cli, monkeypatch):
    file, where = saved(tmp_path / "Timeline 1.txt", "10:00:05:02 a\n"), ("--library", library.path)
    assert "name one with --video" in cli("notes", "import", file, *where).err
    assert cli("notes", "import", file, "--video", "two", "--timecode-start", "10:00:00:00", *where).out == "1 added.\n"
    assert cli("notes", "add", "two", "00:00:06:01-0:09", "b", *where).status == 0
    assert [(note.start, note.end) for note in library.notes()] == [(5.4, None), (6.2, 9)]
    monkeypatch.chdir(saved(tmp_path / "day2" / "two.mp4", "other footage").parent)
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
    with client_of(library) as client:
        (tmp_path / "notes.csv").write_bytes(client.get("/api/notes.csv").content)
    assert [note.text for note in placed_notes(tmp_path / "notes.csv", library._folder.catalogue.ready())] == texts
    assert library.import_notes(tmp_path / "notes.csv") == []
    assert timespot.teach(tmp_path / "notes.csv", tmp_path / "model", library=library).notes == len(texts)


def test_misplaced_notes_are_reported_with_their_lines(tmp_path, library, footage, caplog):
    (tmp_path / "n.csv").write_text("video,time,text\nDAY ONE,3,a\nnowhere,3,b\nD:\\two.mp4,9,c\ntwo,1:00,d\n")
    (tmp_path / "two.en.srt").write_text("1\n00:00:01,000 --> 00:00:03,000\ne\n")
    placed = library.import_notes([tmp_path / "n.csv", tmp_path / "two.en.srt"])
    two = str(footage / "später" / "two.mp4")
    assert [(note.video, note.text) for note in placed] == [(str(footage / "day one.mp4"), "a"), (two, "c"), (two, "e")]
    assert "line 3: The video 'nowhere' is not in the library" in caplog.text
    assert "line 5: 60 s is past the end of two" in caplog.text


def test_a_column_that_may_be_the_video_is_not_guessed_at(tmp_path, caplog):
    video = entry(tmp_path / "walk.mp4")
    assert videos_of(saved(tmp_path / "n.csv", "Take,Offset,Title\nwalk,5,a\n"), video) == []
    assert "give it a column headed 'video'" in caplog.text
    assert videos_of(saved(tmp_path / "walk.csv", "Rating,Offset,Title\ngood,5,a\n"), video) == [video]
