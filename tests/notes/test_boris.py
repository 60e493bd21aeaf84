"""BORIS's events, under the headings of its several versions."""
# ruff: noqa: E501

import csv

import openpyxl
import pytest

from support.notes import entry, read, saved, times_of
from timespot import TimespotError
from timespot.notes.files import read_notes

OBSERVATION = "Observation id,Description,Source,Time offset (s),Media duration (s),FPS (frame/s),Location"
AGGREGATED = f"{OBSERVATION},Subject,Behavior,Behavioral category,Modifier #1,Behavior type,Start (s),Stop (s),Duration (s),Media file name,Comment start,Comment stop\n"
TABULAR = f"{OBSERVATION},Subject,Behavior,Behavioral category,Modifier #1,Behavior type,Time,Media file name,Image index,Comment\n"
OLDER = "Time,Media file path,Total length,FPS,Subject,Behavior,Behavioral category,Modifier 1,Comment,Status\n"
DAY = "day 1,sunny,player #1:walk.mp4,100.0,20.000,25.000,yard"
EVENTS = [
    (101.5, "Rex", "dig", "fast", "", "START"), (102, "Fay", "dig", "None", "", "START"), (103, "", "bark", "", "", "POINT"),
    (104, "Fay", "dig", "None", "", "STOP"), (106, "Rex", "dig", "fast", "tired", "STOP"),
]  # fmt: skip
FORMS = {
    "aggregated": AGGREGATED
    + f"{DAY},Rex,dig,play,fast,STATE,101.500,106.000,4.500,walk.mp4,,tired\n"
    + f"{DAY},Fay,dig,play,None,STATE,102.000,104.000,2.000,walk.mp4,,\n"
    + f"{DAY},No focal subject,bark,Not defined,,POINT,103.000,103.000,NA,walk.mp4,,\n",
    "tabular": TABULAR + "".join(f"{DAY},{s},{b},play,{m},{k},{t:.3f},walk.mp4,NA,{c}\n" for t, s, b, m, c, k in EVENTS),
    "older": "Observation id,day 1\nMedia file(s)\nPlayer #1,walk.mp4\nDescription,sunny\nTime offset (s),100.0\n\n"
    + "".join(f"variable {n},{n}\n" for n in range(25))
    + OLDER
    + "".join(f"{t:.3f},walk.mp4,20,25,{s},{b},play,{m},{c},{k}\n" for t, s, b, m, c, k in EVENTS),
    "trimmed": "Time,Subject,Behavior,Modifiers,Comment,Status\n"
    + "".join(f"{t - 100},{s},{b},{m},{c},{k}\n" for t, s, b, m, c, k in EVENTS),
}  # fmt: skip


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
@pytest.mark.parametrize("form", FORMS)
def test_each_behaviour_is_a_note_in_its_videos_own_time(tmp_path, form, suffix):
    file = saved(tmp_path / f"walk{suffix}", FORMS[form].replace(",", "\t" if suffix == ".tsv" else ","))
    if suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in csv.reader(FORMS[form].splitlines()):
            book.active.append(row)
        book.save(file)
    expected = [(1.5, 6, "Rex: dig (fast, tired)"), (2, 4, "Fay: dig"), (3, None, "bark")]
    assert times_of(file, entry(tmp_path / "walk.mp4")) == expected


def test_events_that_a_spreadsheet_saved_again(tmp_path):
    text = FORMS["aggregated"].replace(",", ";").replace(".500", ",500").replace("(s)", "\uff08s\uff09")
    assert [note[:2] for note in read(tmp_path, "n.csv", text)] == [(1.5, 6), (2, 4), (3, "bark")]


def test_times_that_run_through_several_files_are_split_among_them(tmp_path):
    day = "day 1,,player #1:C:/a.mp4;C:/b.mp4|player #2:C:/c.mp4,0,20.000;30.000|50.000,25;25|25,yard"
    rows = [f"{day},,dig,,,STATE,{start},{stop},,C:/a.mp4,,\n" for start, stop in [(1, 2), (18, 23), (25, 25)]]
    found = [(n.video, n.start, n.end) for n in read_notes(saved(tmp_path / "n.csv", AGGREGATED + "".join(rows)))]
    assert found == [("C:/a.mp4", 1, 2), ("C:/a.mp4", 18, 23), ("C:/b.mp4", 0, 3), ("C:/b.mp4", 5, None)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (OLDER + "1.0,a.mp4,50,25,,dig,,,,POINT\n25.0,b.mp4,50,25,,dig,,,,POINT\n", "several videos"),
        ("Player #1,a.mp4\nPlayer #1,b.mp4\n" + OLDER + "25.0,b.mp4,50,25,,dig,,,,POINT\n", "several videos"),
        (OLDER + "1.0,a.mp4,50,25,,dig,,,,START\nsoon,a.mp4,50,25,,dig,,,,STOP\n", "line 3: 'soon' is not a time"),
        (OLDER + "NA,a.mp4,50,25,,dig,,,,POINT\n", "line 2: 'NA' is not a time"),
    ],
)
def test_times_that_cannot_be_placed_are_refused(tmp_path, text, message):
    with pytest.raises(TimespotError, match=message):
        read(tmp_path, "n.csv", text)


def test_videos_of_separate_observations_keep_their_own_times(tmp_path):
    text = OLDER + "1.0,a.mp4,20,25,,dig,,,,POINT\n2.0,b.mp4,30,25,,dig,,,,POINT\n"
    assert [(n.video, n.start) for n in read_notes(saved(tmp_path / "n.csv", text))] == [("a.mp4", 1), ("b.mp4", 2)]


def test_a_behaviour_is_the_text_of_any_table(tmp_path):
    assert read(tmp_path, "n.csv", "video,start,end,comment,behaviour\nw,1,2,sunny,dig\n") == [(1, 2, "dig")]


@pytest.mark.parametrize("heading", ["behavior", "annotation"])
def test_a_typed_tables_own_column_of_notes_comes_first(tmp_path, heading):
    assert read(tmp_path, "n.csv", f"video,time,{heading},status,note\nw,1,A,ok,he sits\n") == [(1, "he sits")]
