"""Files of notes as people, spreadsheets, editors and transcribers write them."""

import codecs
import datetime
import json
import zipfile

import openpyxl
import pytest
from PIL import Image

from timespot import TimespotError
from timespot.core.files import read_json, read_text
from timespot.media.decode import photo
from timespot.notes import files as notes
from timespot.notes import subtitles, workbooks, written
from timespot.notes.files import read_notes
from timespot.notes.subtitles import as_speech, read_cues, subtitles_beside
from timespot.notes.written import Frames
from timespot.research.training.recipe import load_recipe


def saved(folder, name, text, encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def read(folder, name, text, encoding="utf-8"):
    """Each note's times and text."""
    found = read_notes(saved(folder, name, text, encoding))
    return [(*(n.in_frames or (n.spans[0] if n.spans else [n.timestamp])), n.text) for n in found]


WESTERN = ["crème brûlée", "cœur", "Tür öffnen", "Straße", "¿añadir azúcar?", "don’t", "the “jig” – 5 €", "½ cup, 180°"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_short_file_keeps_its_letters_in_every_encoding(tmp_path, encoding):
    for text in WESTERN + ["मुझे पानी चाहिए", "醤油を入れる", "+AGE- ~{x~} 🔥"] * (encoding != "cp1252"):
        assert read(tmp_path, "n.csv", f"sep=;\r\nvideo;time;text\r\nw;5;{text}\r\n", encoding) == [(5, text)]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_one_accent_at_the_end_of_a_long_file_counts(tmp_path, encoding, caplog):
    assert read_text(saved(tmp_path, "a.txt", "stir\n" * 100_000 + "café\n", encoding)).endswith("café\n")
    assert ("read as Windows-1252" in caplog.text) == (encoding == "cp1252")


def test_a_terminals_colours_and_the_end_of_a_dos_file_are_no_part_of_a_note(tmp_path):
    assert read(tmp_path, "w.txt", "\x1b[32m0:05 a\x1b[0m\r\n0:06 b\x1a") == [(5, "a"), (6, "b")]


def test_a_recipe_may_be_utf16_but_a_stored_file_may_not(tmp_path):
    recipe = saved(tmp_path, "r.toml", 'extends = "vslnet"\r\n[train]\r\nepochs = 3 # é\r\n', "utf-16")
    assert load_recipe(recipe).train.epochs == 3
    with pytest.raises(TimespotError, match=r"library\.json is damaged"):
        read_json(saved(tmp_path, "library.json", '{"a": "é"}', "cp1252"))
    (tmp_path / "cut.txt").write_bytes(codecs.BOM_UTF8 + "café".encode()[:-1])
    with pytest.raises(TimespotError, match=r"cut\.txt is damaged"):
        read_text(tmp_path / "cut.txt")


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


def test_a_unit_counts_wherever_it_is_written(tmp_path, caplog):
    assert read(tmp_path, "n.csv", "video,time,text\n,(min),\nw,2,a\n") == [(120, "a")]
    assert read(tmp_path, "n.csv", "Aufnahme,Stelle in Minuten,Inhalt\nw,2,a\n") == [(120, "a")]
    assert read(tmp_path, "n.jsonl", '{"video": "w", "text": "a", "start_ms": 500, "end_ms": 900}') == [(0.5, 0.9, "a")]
    assert not caplog.text
    assert read(tmp_path, "n.csv", "Aufnahme,Stelle,Inhalt\nw,2,a\n") == [(2, "a")]
    assert "under 'Stelle' are taken for seconds" in caplog.text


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
    assert [note.timestamp for note in read_notes(tmp_path / "n.xlsx")] == [65, 3605, 1530, 90]
    assert "the sheet 'Totals' has no notes" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("video,start (samples),text\nw,48000,a\n", r"line 2: 'start \(samples\)' is in no unit"),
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
    assert [note.video for note in read_notes(tmp_path / "walk.txt")][:2] == ["walk", "day two.mp4"]
    assert "line 1: there is no time" in caplog.text


def test_other_columns_beside_a_video_are_passed_over(tmp_path):
    assert read(tmp_path, "n.csv", "Video(s),start,duration,marker,text\nw,5,600,red,a\n") == [(5, "a")]
    assert [note.video for note in read_notes(saved(tmp_path, "n.csv", "Take,Offset,Title\nw,5,a\n"))] == ["w"]


def test_tables_without_headings_may_give_spans(tmp_path):
    assert read(tmp_path, "n.csv", "w,5,9,a\n") == read(tmp_path, "w.csv", "0:05,0:09,a,,\n") == [(5, 9, "a")]
    assert [note.video for note in read_notes(saved(tmp_path, "n.csv", "0001,5,a\n"))] == ["0001"]


def test_json_that_whisper_and_notes_list_write(tmp_path):
    segments = {"text": " a", "segments": [{"id": 0, "seek": 0, "start": 1.0, "end": 2.5, "text": " a", "tokens": [1]}]}
    listed = {"notes": [{"id": 1, "video": "/v/w.mp4", "text": "b", "start": 3.0, "end": None, "indexed": True}]}
    assert read(tmp_path, "w.json", json.dumps(segments)) == [(1, 2.5, "a")]
    assert read(tmp_path, "n.json", json.dumps(listed, indent=2)) == [(3, "b")]


CUES = {
    "blank first line": "WEBVTT\n\n00:01.000 --> 00:03.000\n \none<00:00:01.500><c> two</c>\n\n00:05.000 --> 00:07.000\n\n3 & 4\n",
    "tags": "WEBVTT\n\n00:01.000 --> 00:03.000 line:0\n<v.loud Ann Lee><c.red>one</c></v><v Bo>two\n\n00:05.000 --> 00:07.000\n{\\an8}3&nbsp;&amp; <ruby>4<rt>four</rt></ruby>\n",
    "blocks": "WEBVTT\n\nSTYLE\n::cue { color: red }\n\nintro\n00:01.000 --> 00:03.000\none two\n\nNOTE a\nb\n\n2\n00:05.000 --> 00:07.000\n3 & 4\n\nNOTE end\n",
    "rolling": "WEBVTT\n\n00:01.000 --> 00:03.000\n \none<00:00:02.000><c> two</c>\n\n00:03.000 --> 00:03.010\none two\n \n\n00:03.010 --> 00:05.000\none two\n3 & 4\n",
    "no gaps": "1\n00:00:01,000 --> 00:00:03,000\none<br>two\n2\n00:00:05.000-->00:00:07.000\n3 & 4",
    "double spaced": "1\r\r\n00:00:01,000 --> 00:00:03,000\r\r\none\r\r\ntwo\r\r\n\r\r\n2\r\r\n00:00:05 --> 00:00:07\r\r\n3 & 4\r\r\n",
    "joined": "\ufeff1\n00:00:01,000 --> 00:00:03,000\none two\n\n\ufeff1\n00:00:05,000 --> 00:00:07,000\n3 & 4\n",
}  # fmt: skip


@pytest.mark.parametrize("quirk", CUES)
def test_a_cue_gives_its_words_once(tmp_path, quirk):
    path = saved(tmp_path, "w.vtt" if "VTT" in CUES[quirk] else "w.srt", CUES[quirk])
    said = as_speech([cue for _, cue in read_cues(path)])
    assert [each.text for each in said] == [note.text for note in read_notes(path)] == ["one two", "3 & 4"]
    assert (said[0].start, said[0].end) == (1, 3)


def test_words_that_look_like_a_cues_number_or_times_are_kept(tmp_path):
    text = "1\n00:00:01,000 --> 00:00:03,000\ncount to\n42\n\n2\n00:00:05,000 --> 00:00:07,000\n2 eggs --> bowl\n"
    assert read(tmp_path, "w.txt", text) == [(2, "count to 42"), (6, "2 eggs --> bowl")]


@pytest.mark.parametrize(
    ("other", "name"), [("a.mov", "a.mov.srt"), ("a.cam.mp4", "a.cam.srt"), ("a.de.MP4", "a.de.srt")]
)
def test_a_namesakes_subtitles_are_not_this_videos(tmp_path, other, name):
    video, cues = saved(tmp_path, "a.mp4", ""), saved(tmp_path, name, "")
    assert subtitles_beside(video) == cues
    assert subtitles_beside(saved(tmp_path, other, "")) == cues and subtitles_beside(video) is None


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
