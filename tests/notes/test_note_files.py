"""Files of notes as people, spreadsheets, editors and transcribers write them."""

import datetime
import json
import zipfile
from pathlib import Path

import openpyxl
import pytest
from PIL import Image

from timespot import TimespotError
from timespot.media.decode import photo
from timespot.notes import files as notes
from timespot.notes import subtitles, workbooks, written
from timespot.notes.files import read_notes
from timespot.notes.subtitles import read_cues
from timespot.notes.written import Frames


def saved(folder, name, text, encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def read(folder, name, text, encoding="utf-8"):
    """Each note's times and text."""
    found = read_notes(saved(folder, name, text, encoding))
    return [(n.start, n.text) if n.end is None else (n.start, n.end, n.text) for n in found]


TYPED = {
    "plain.csv": 'video,time,text\nwalk,5,"stir, then wait"\nwalk,65.5,café\n',
    "european.csv": "\ufeffMy notes;;\r\n\r\nFile Name;Time (s);Description\r\nwalk;0:05;stir, then wait\r\n;;\r\nwalk;00:01:05,5;café\r\n",
    "tabs.txt": "What happens\tWhen\tClip\nstir, then wait\t5s\twalk\ncafé\t1:05.5\t\n",
    "bare.csv": "walk;5;stir, then wait\nwalk;65,5;café",
    "extra.csv": 'id,videoName,notes,Text,timestamp\n1,walk,,"stir, then wait",5\n2,walk,later,café,65.5\n',
    "walk.csv": "time;text\n5;stir, then wait\n65.5;café\n",
    "walk.srt": "1\r\n00:00:04,000 --> 00:00:06,000\r\n<i>stir,</i>\r\nthen wait\r\n\r\n2\r\n00:01:05,000 --> 00:01:06,000\r\ncafé\r\n",
    "walk.vtt": "WEBVTT\n\nfirst\n00:04.000 --> 00:06.000 align:start\n<v Me>stir, then wait\n\nNOTE no\n\n01:05.000 --> 01:06.000\ncaf&eacute;\n",
    "notes.jsonl": '{"video": "walk", "text": "stir, then wait", "timestamp": 5}\n{"video": "walk", "text": "café", "timestamp": 65.5}',
}  # fmt: skip
EXPECTED = [("walk", 5, "stir, then wait"), ("walk", 65.5, "café")]


def with_videos(path):
    return [(Path(note.video).stem, note.start, " ".join(note.text.split())) for note in read_notes(path)]


@pytest.mark.parametrize("name", TYPED)
def test_notes_as_people_save_them(tmp_path, name):
    (tmp_path / name).write_bytes(TYPED[name].encode())
    assert with_videos(tmp_path / name) == EXPECTED


def test_a_spreadsheet_is_read_as_it_is_shown(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Kitchen"], [], ["Video", "Time", "Note"], ["walk", datetime.time(0, 5), "stir, then wait"]):
        book.active.append(row)
    book.active.append(["walk", datetime.time(0, 1, 5, 500_000), "café"])
    book.active["B4"].number_format, book.active["B5"].number_format = "h:mm", "mm:ss.0"
    book.save(tmp_path / "n.xlsx")
    assert with_videos(tmp_path / "n.xlsx") == EXPECTED


def test_a_table_may_give_spans(tmp_path):
    (tmp_path / "n.csv").write_text("video,start time,end time,text\nw,1,3,a\nw,0:04 - 0:06,,b\nw,8,,'=c\n")
    notes = [(note.start, note.end, note.text) for note in read_notes(tmp_path / "n.csv")]
    assert notes == [(1, 3, "a"), (4, 6, "b"), (8, None, "=c")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("n.csv", "video,time,text\nw,1,a\nw,soon,b\n", "line 3: 'soon' is not a time"),
        ("n.csv", "video,time,text\nw,65,5,stir\n", "line 2: 4 cells"),
        ("n.csv", "apples,pears\nmany,few\n", "video, time, text"),
        ("n.csv", "video,start,end\nw,1,3\n", "video, time, text"),
        ("n.srt", "1\n0:04 --> 0:06\nstir\n", "line 2: the times"),
        ("n.xlsx", "not a workbook", "not a readable"),
    ],
)
def test_a_doubtful_file_is_not_guessed_at(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(TimespotError, match=message):
        read_notes(tmp_path / name)


def test_a_terminals_colours_and_the_end_of_a_dos_file_are_no_part_of_a_note(tmp_path):
    assert read(tmp_path, "w.txt", "\x1b[32m0:05 a\x1b[0m\r\n0:06 b\x1a") == [(5, "a"), (6, "b")]


@pytest.mark.parametrize(
    ("headings", "cells", "times"),
    [
        ("time (min)", "1,5", (90,)), ("Time [Minutes]", "1:30", (90,)), ("minutes", "1.5", (90,)),
        ("time in minutes", "2", (120,)), ("time (m)", "2", (120,)), ("Zeit (Min.)", "2", (120,)),
        ("hours", "0.5", (1800,)), ("time (h)", "1:05", (3900,)), ("time (hh:mm)", "1:05", (3900,)),
        ("time (mm:ss)", "1:05", (65,)), ("time (h:mm:ss)", "65", (65,)), ("time (min)", "90s", (90,)),
        ("start_ms;end_ms", "1500;2500", (1.5, 2.5)), ("Start [ms];End", "1,500;2 500", (1.5, 2.5)),
        ("startMs;durationMs", "1500;1000", (1.5, 2.5)), ("timestamp_us", "1500000", (1.5,)),
        ("time (days)", "0.0625", (5400,)), ("min;sec", "1;5", (65,)), ("minutes;seconds", "1.5;90", (90,)),
        ("start_min;start_sec;end_min;end_sec", "1;5;2;0", (65, 120)), ("time (min)", "1-2", (60, 120)),
        ("frame", "50", (Frames(50),)), ("Frame #", "50", (Frames(50),)), ("frame;fps", "50;25", (2,)),
        ("start_frame;stop_frame", "50;75", (Frames(50), Frames(75))), ("frame;time", "50;2", (2,)),
        ("time (mm:ss:ff)", "1:05:12", (Frames(0, "00:01:05:12"),)), ("time (m:s:ms)", "1:05:20", (65.02,)),
        ("time", "1m30s", (90,)), ("time", "1m30", (90,)), ("time", "1.5 min", (90,)), ("time", "1'30", (90,)),
        ("time", "500ms", (0.5,)), ("time", "1.200,5", (1200.5,)), ("time", "6.5E+01", (65,)),
        ("time", "１：０５", (65,)), ("time", "2-3 min", (120, 180)), ("Time (approx)", "5", (5,)),
    ],
)  # fmt: skip
def test_a_time_is_converted_from_its_unit(tmp_path, headings, cells, times):
    assert read(tmp_path, "n.csv", f"video;{headings};text\nw;{cells};a\n") == [(*times, "a")]


def test_a_unit_counts_wherever_it_is_written(tmp_path):
    assert read(tmp_path, "n.csv", "Aufnahme,Stelle in Minuten,Inhalt\nw,2,a\n") == [(120, "a")]
    assert read(tmp_path, "n.jsonl", '{"video": "w", "text": "a", "start_ms": 500, "end_ms": 900}') == [(0.5, 0.9, "a")]
    assert read(tmp_path, "n.csv", "video,time,unit,text\nw,2,min,a\nw,2,Alpha 3,b\n") == [(120, "a"), (2, "b")]
    assert read(tmp_path, "n.csv", "视频,时间,内容\nw,0:02,a\n") == [(2, "a")]


def test_a_spreadsheets_time_cell_is_not_scaled_by_its_heading(tmp_path, caplog):
    book = openpyxl.Workbook()
    cells = {
        "h:mm": datetime.time(1, 5),
        "h:mm:ss": datetime.time(1, 0, 5),
        "[h]:mm:ss": datetime.timedelta(hours=25.5),
    }
    book.active.append(["video", "time (min)", "text"])
    for row, (form, value) in enumerate({**cells, "General": 1.5}.items(), start=2):
        book.active.append(["w", value, "a"])
        book.active.cell(row, 2).number_format = form
    book.create_sheet("Totals").append(["many"])
    book.save(tmp_path / "n.xlsx")
    assert [note.start for note in read_notes(tmp_path / "n.xlsx")] == [65, 3605, 1530, 90]
    assert "the sheet 'Totals' has no notes" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("video,start (samples),text\nw,48000,a\n", r"line 2: 'start \(samples\)' is in no unit"),
        ("Aufnahme,Stelle,Inhalt\nw,2,a\n", "line 2: .*Stelle.* is in no unit"),
        ("Take,Offset,Title\nw,5,a\n", "line 1: is 'Take' the video"),
        ("video,time,text\n,(min),\nw,2,a\n", r"line 2: '\(min\)' is not a time"),
        ("w,0:O5,a\nw,0:06,b\n", "line 1: '0:O5' is not a time"),
        ("video,time (jiffies),text\nw,5,a\n", "jiffies"),
        ("video,time %,text\nw,5,a\n", "'time %' is in no unit"),
        ("video,time (mm.ss),text\nw,1.05,a\n", "two ways"),
        ("video,time (ms),text\nw,1.500,a\n", "thousands"),
        ("video,time,text\nw,0.000752315,a\nw,5.78704E-05,b\n", "0.000752315 look like .* fractions of a day"),
        ("video;time;text\nw;5,5;a\nw;1.210;b\n", "line 3: '1.210' could hold a thousands mark"),
        ("video,time,time,text\nw,1,2,a\n", "two columns"),
        ('video,time,text\nw,1,a\n\nw,2,"b\nw,3,c\n', "line 4: a quotation mark"),
        ('video,time,text\nw,1,"a\nw,2,"b, c"\nw,3,d\n', "line 2: a quotation mark"),
        ('video,time,text\nw,1,"a\nw,2,a nail of 2"\n', "line 2: a quotation mark"),
        ('video\ttime\ttext\nw\t1\ta\nw\t2\t"b', "line 3: a quotation mark"),
        ('w;1;"a\nw;2;b\n', "line 1: a quotation mark"),
        ('video,time,text\nw,1,"a\n' + "w,2,b\n" * 30_000, "line 2: a quotation mark"),
        ("0:05 a\n0:75 b\n", "line 2: '0:75' is not a time"),
        ("001  AX V C 00:00:01:00 00:00:02:00 01:00:00:00 01:00:01:00\n", "cuts and no markers"),
    ],
    ids=lambda value: value[:40],
)
def test_a_doubtful_file_is_refused_by_name(tmp_path, content, message):
    with pytest.raises(TimespotError, match=message):
        read(tmp_path, "n.csv", content)


def test_quotation_marks_that_are_in_order_are_kept(tmp_path):
    table = 'video,time,text\nw,1,"a,\nb ""c"""\nw,2,a 2" nail\nw,3,"d" \n'
    assert read(tmp_path, "n.csv", table) == [(1, 'a,\nb "c"'), (2, 'a 2" nail'), (3, "d")]
    assert read(tmp_path, "w.tsv", 'start\tend\ttext\n0\t9\t"Well\n9\t12\tno\n') == [(0, 9, '"Well'), (9, 12, "no")]


@pytest.mark.parametrize(
    "form",
    ["{} {}", "[{}] {}", "({}) {}", "- {} – {}", "{}: {}", "* **{}** {}", "1. {} - {}", "{}\t{}", "{}\n{}", "{} | {}",
     "[{}](https://example.com/?t=5) {}", "{1} - {0}", "• {1} ({0})", "walk.mp4 {} {}", "{}, {}"],
)  # fmt: skip
def test_timed_lines(tmp_path, form):
    lines = [("0:05", "I pick it up"), ("1:02:03", "2 eggs go in"), ("01:10.5", "café")]
    text = "".join(form.format(*line) + "\r\n" for line in lines)
    assert read(tmp_path, "walk.txt", text) == [(5, "I pick it up"), (3723, "2 eggs go in"), (70.5, "café")]


def test_timed_lines_with_spans_commas_and_headings(tmp_path, caplog):
    text = "My walk\n\n0:05-0:09 take 1, 2, go\n  and on\n## day two.mp4\n[00:10.000 --> 00:12.000]  b\n1m30s c\n"
    text += "0:20 - 10 eggs\n00:00:05;02 d\n00:00:07,500 e\n"
    expected = [(5, 9, "take 1, 2, go and on"), (10, 12, "b"), (90, "c"), (20, "10 eggs")]
    assert read(tmp_path, "walk.txt", text) == [*expected, (Frames(0, "00:00:05;02"), "d"), (7.5, "e")]
    assert [note.video for note in read_notes(tmp_path / "walk.txt")][:2] == [tmp_path / "walk.txt", "day two.mp4"]
    assert "line 1: there is no time" in caplog.text


def test_other_columns_beside_a_video_are_passed_over(tmp_path):
    assert read(tmp_path, "n.csv", "Video(s),start,duration,marker,text\nw,5,600,red,a\n") == [(5, "a")]


def test_tables_without_headings_may_give_spans(tmp_path):
    assert read(tmp_path, "n.csv", "w,5,9,a\n") == read(tmp_path, "w.csv", "0:05,0:09,a,,\n") == [(5, 9, "a")]
    assert [note.video for note in read_notes(saved(tmp_path, "n.csv", "0001,5,a\n"))] == ["0001"]


def test_a_markdown_table(tmp_path):
    assert read(tmp_path, "n.md", "# Notes\n| video | time | text |\n|---|:-:|---|\n| w | 5 | a |\n") == [(5, "a")]


def test_annotations_give_a_note_for_each_span(tmp_path):
    row = {"qid": 1, "query": "a", "vid": "w", "duration": 9, "relevant_windows": [[1, 2], [4, 6]]}
    assert read(tmp_path, "n.jsonl", json.dumps(row)) == [(1, 2, "a"), (4, 6, "a")]
    assert read(tmp_path, "n.txt", "w 1.5 3##a\n") == [(1.5, 3, "a")]


def test_json_that_whisper_and_notes_list_write(tmp_path):
    segments = {"text": " a", "segments": [{"id": 0, "seek": 0, "start": 1.0, "end": 2.5, "text": " a", "tokens": [1]}]}
    listed = {"notes": [{"id": 1, "video": "/v/w.mp4", "text": "b", "start": 3.0, "end": None, "indexed": True}]}
    assert read(tmp_path, "w.json", json.dumps(segments)) == [(1, 2.5, "a")]
    assert read(tmp_path, "n.json", json.dumps(listed, indent=2)) == [(3, "b")]


@pytest.mark.parametrize(
    ("name", "limit", "reader"),
    [
        ("n.csv", notes.MAX_BYTES, read_notes),
        ("n.xlsx", notes.MAX_BYTES, read_notes),
        ("n.srt", subtitles.MAX_BYTES, read_cues),
        ("n.png", photo.MAX_BYTES, photo.read_photo),
    ],
)
def test_a_file_past_the_limit_is_refused_for_its_size(tmp_path, name, limit, reader):
    with (tmp_path / name).open("wb") as file:
        file.truncate(limit + 1)
    with pytest.raises(TimespotError, match=f"over {limit >> 20} MiB"):
        reader(tmp_path / name)


@pytest.mark.parametrize(("name", "row"), [("n.csv", "w,x,a\n"), ("n.jsonl", "{\n"), ("n.srt", "1 --> 2\n")])
def test_too_many_notes_are_refused_before_any_is_parsed(tmp_path, name, row):
    with pytest.raises(TimespotError, match="over 100,000 notes"):
        read(tmp_path, name, row * (written.MAX_NOTES + 100))


def test_a_workbook_that_unpacks_hugely_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "n.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(workbooks.MAX_UNPACKED_BYTES + 1))
    with pytest.raises(TimespotError, match="unpacks to over 64 MiB"):
        read_notes(tmp_path / "n.xlsx")


@pytest.mark.parametrize("pillows_limit", [Image.MAX_IMAGE_PIXELS, None])
def test_a_picture_of_too_many_pixels_is_refused_from_its_header(tmp_path, monkeypatch, pillows_limit):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", pillows_limit)
    Image.new("1", (1, 1)).save(tmp_path / "a.bmp")
    header = (tmp_path / "a.bmp").read_bytes()
    (tmp_path / "a.bmp").write_bytes(header[:18] + (20_000).to_bytes(4, "little") * 2 + header[26:])
    with pytest.raises(TimespotError, match="over 178 million pixels"):
        photo.read_photo(tmp_path / "a.bmp")
