import datetime

import openpyxl
import pytest

from timespot import TimespotError
from timespot.notes.files import read_notes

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


def read(path):
    return [(note.video, note.timestamp, " ".join(note.text.split())) for note in read_notes(path)]


@pytest.mark.parametrize("name", TYPED)
def test_notes_as_people_save_them(tmp_path, name):
    (tmp_path / name).write_bytes(TYPED[name].encode())
    assert read(tmp_path / name) == EXPECTED


def test_a_spreadsheet_is_read_as_it_is_shown(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Kitchen"], [], ["Video", "Time", "Note"], ["walk", datetime.time(0, 5), "stir, then wait"]):
        book.active.append(row)
    book.active.append(["walk", datetime.time(0, 1, 5, 500_000), "café"])
    book.active["B4"].number_format, book.active["B5"].number_format = "h:mm", "mm:ss.0"
    book.save(tmp_path / "n.xlsx")
    assert read(tmp_path / "n.xlsx") == EXPECTED


def test_a_table_may_give_spans(tmp_path):
    (tmp_path / "n.csv").write_text("video,start time,end time,text\nw,1,3,a\nw,0:04 - 0:06,,b\nw,8,,'=c\n")
    notes = [(note.spans, note.timestamp, note.text) for note in read_notes(tmp_path / "n.csv")]
    assert notes == [(((1, 3),), None, "a"), (((4, 6),), None, "b"), ((), 8, "=c")]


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


def test_misplaced_notes_are_reported_with_their_lines(tmp_path, library, footage, caplog):
    (tmp_path / "n.csv").write_text("video,time,text\nDAY ONE,3,a\nnowhere,3,b\nD:\\x\\two.mp4,9,c\ntwo,1:00,d\n")
    (tmp_path / "two.en.srt").write_text("1\n00:00:01,000 --> 00:00:03,000\ne\n")
    placed = library.import_notes([tmp_path / "n.csv", tmp_path / "two.en.srt"])
    two = str(footage / "später" / "two.mp4")
    assert [(note.video, note.text) for note in placed] == [(str(footage / "day one.mp4"), "a"), (two, "c"), (two, "e")]
    assert "line 3: The video 'nowhere' is not in the library" in caplog.text
    assert "line 5: 60 s is past the end of two" in caplog.text
