"""Tables of notes as people type them."""

import pytest

from support.notes import read, saved
from timespot import TimespotError
from timespot.notes.files import read_notes
from timespot.notes.tables import as_text_cell


def test_a_table_may_give_spans(tmp_path):
    (tmp_path / "n.csv").write_text("video,start time,end time,text\nw,1,3,a\nw,0:04 - 0:06,,b\nw,8,,'=c\n")
    notes = [(note.start, note.end, note.text) for note in read_notes(tmp_path / "n.csv")]
    assert notes == [(1, 3, "a"), (4, 6, "b"), (8, None, "=c")]


def test_tables_without_headings_may_give_spans(tmp_path):
    assert read(tmp_path, "n.csv", "w,5,9,a\n") == read(tmp_path, "w.csv", "0:05,0:09,a,,\n") == [(5, 9, "a")]
    assert [note.video for note in read_notes(saved(tmp_path / "n.csv", "0001,5,a\n"))] == ["0001"]


def test_a_markdown_table(tmp_path):
    assert read(tmp_path, "n.md", "# Notes\n| video | time | text |\n|---|:-:|---|\n| w | 5 | a |\n") == [(5, "a")]


def test_quotation_marks_that_are_in_order_are_kept(tmp_path):
    table = 'video,time,text\nw,1,"a,\nb ""c"""\nw,2,a 2" nail\nw,3,"d" \n'
    assert read(tmp_path, "n.csv", table) == [(1, 'a,\nb "c"'), (2, 'a 2" nail'), (3, "d")]
    assert read(tmp_path, "w.tsv", 'start\tend\ttext\n0\t9\t"Well\n9\t12\tno\n') == [(0, 9, '"Well'), (9, 12, "no")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("video,start (samples),text\nw,48000,a\n", r"line 2: 'start \(samples\)' is in no unit"),
        ("Aufnahme,Stelle,Inhalt\nw,2,a\n", "line 2: .*Stelle.* is in no unit"),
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


@pytest.mark.parametrize(
    ("text", "cell"),
    [("=1+1", "'=1+1"), ("x;=1+1;", "x;'=1+1;"), ("a\n @b", "a\n' @b"), ("'tis", "''tis"), ("1+1; a-b", "1+1; a-b")],
)
def test_no_part_of_a_cell_is_a_formula_and_it_reads_back_the_same(tmp_path, text, cell):
    assert as_text_cell(text) == cell
    assert read(tmp_path, "n.csv", f'time,text\n5,"{cell}"\n') == [(5, text)]


def test_a_fingerprint_belongs_to_its_own_row(tmp_path):
    table = saved(tmp_path / "n.csv", "video,start,text,fingerprint\nw,1,a,0e12\n,2,b,\n")
    rows = saved(tmp_path / "n.jsonl", '{"video": "w", "start": 1, "text": "a", "fingerprint": "0e12"}')
    assert [note.fingerprint for note in read_notes(table) + read_notes(rows)] == ["0e12", "", "0e12"]


def test_a_carriage_return_starts_no_formula():
    assert as_text_cell("a\r=1") == "a\r'=1"
