"""Which reader a file of notes goes to, and the limits on its size."""

import json
from pathlib import Path

import pytest
from PIL import Image

from support.notes import read
from timespot import TimespotError
from timespot.media.decode import photo
from timespot.notes import files as notes
from timespot.notes import subtitles, written
from timespot.notes.files import read_notes
from timespot.notes.subtitles import read_cues

TYPED = {
    "plain.csv": 'video,time,text\nwalk,5,"stir, then wait"\nwalk,65.5,café\n',
    "european.csv": "\ufeffMy notes;;\r\n\r\nFile Name;Time (s);Description\r\nwalk;0:05;stir, then wait\r\n;;\r\nwalk;00:01:05,5;café\r\n",
    "tabs.txt": "What happens\tWhen\tClip\nstir, then wait\t5s\twalk\ncafé\t1:05.5\t\n",
    "bare.csv": "walk;5;stir, then wait\nwalk;65,5;café",
    "extra.csv": 'id,videoName,notes,Text,timestamp\n1,walk,,"stir, then wait",5\n2,walk,later,café,65.5\n',
    "walk.csv": "time;text\n5;stir, then wait\n65.5;café\n",
    "walk.srt": "1\r\n00:00:04,000 --> 00:00:06,000\r\n<i>stir,</i>\r\nthen wait\r\n\r\n2\r\n00:01:05,000 --> 00:01:06,000\r\ncafé\r\n",
    "walk.vtt": "WEBVTT\n\nfirst\n00:04.000 --> 00:06.000 align:start\n<v Me>stir, then wait\n\nNOTE no\n\n01:05.000 --> 01:06.000\ncaf&eacute;\n",
    "chat.txt": '```json\n[{"video": "walk", "text": "stir, then wait", "time": 5}, {"video": "walk", "text": "café", "time": 65.5}]\n```\n',
    "notes.jsonl": '{"video": "walk", "text": "stir, then wait", "timestamp": 5}\n{"video": "walk", "text": "café", "timestamp": 65.5}',
}  # fmt: skip
EXPECTED = [("walk", 5, "stir, then wait"), ("walk", 65.5, "café")]


def with_videos(path):
    return [(Path(note.video).stem, note.start, " ".join(note.text.split())) for note in read_notes(path)]


@pytest.mark.parametrize("name", TYPED)
def test_notes_as_people_save_them(tmp_path, name):
    (tmp_path / name).write_bytes(TYPED[name].encode())
    assert with_videos(tmp_path / name) == EXPECTED


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("n.csv", "video,time,text\nw,1,a\nw,soon,b\n", "line 3: 'soon' is not a time"),
        ("n.csv", "video,time,text\nw,65,5,stir\n", "line 2: 4 cells"),
        ("n.csv", "apples,pears\nmany,few\n", "video, time, text"),
        ("n.csv", "video,start,end\nw,1,3\n", "video, time, text"),
        ("n.csv", "video,start,end,fingerprint\nw,1,3,abc\n", "video, time, text"),
        ("n.srt", "1\n0:04 --> 0:06\nstir\n", "line 2: the times"),
        ("n.jsonl", '{"video": "w", "start": 1}\n{"video": "w", "start": 2, "text": "a"}', "line 1: it has no 'text'"),
        ("n.xlsx", "not a workbook", "not a readable"),
    ],
)
def test_a_doubtful_file_is_not_guessed_at(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(TimespotError, match=message):
        read_notes(tmp_path / name)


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


@pytest.mark.parametrize("pillows_limit", [Image.MAX_IMAGE_PIXELS, None])
def test_a_picture_of_too_many_pixels_is_refused_from_its_header(tmp_path, monkeypatch, pillows_limit):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", pillows_limit)
    Image.new("1", (1, 1)).save(tmp_path / "a.bmp")
    header = (tmp_path / "a.bmp").read_bytes()
    (tmp_path / "a.bmp").write_bytes(header[:18] + (20_000).to_bytes(4, "little") * 2 + header[26:])
    with pytest.raises(TimespotError, match="over 178 million pixels"):
        photo.read_photo(tmp_path / "a.bmp")
