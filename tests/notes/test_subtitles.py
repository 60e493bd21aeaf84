"""Files of subtitles, as speech and as notes."""

# ruff: noqa: E501  (one sample file to a line)

import pytest

from support.notes import saved
from timespot import TimespotError
from timespot.core.words import Utterance
from timespot.notes.files import read_notes
from timespot.notes.subtitles import as_speech, read_cues

ASS = """[Script Info]
ScriptType: v4.00+

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Comment: 0,0:00:00.00,0:00:03.00,Default,,0,0,0,,check this
Dialogue: 0,0:00:01.00,0:00:03.00,Default,Ann,0,0,0,,{\\blur3}one\\Ntwo
Dialogue: 1,0:00:01.00,0:00:03.00,Default,Ann,0,0,0,,{\\i1}one\\Ntwo
Dialogue: 0,0:00:02.00,0:00:04.00,Sign,,0,0,0,,{\\p1}m 0 0 l 100 0 100 100{\\p0}
Dialogue: 0,0:00:05.00,0:00:07.00,Default,,0,0,0,,3 & 4
"""
CUES = {
    "ass": ASS,
    "ssa": ASS.replace("v4.00+", "v4.00").replace(": 0,", ": Marked=0,"),
    "sbv": "0:00:01.000,0:00:03.000\none two\n\n0:00:05.000,0:00:07.000\n3 & 4\n",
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
    path = saved(tmp_path / ("w.vtt" if "VTT" in CUES[quirk] else "w.ass" if quirk == "ass" else "w.srt"), CUES[quirk])
    said = as_speech(read_cues(path))
    assert [each.text for each in said] == [note.text for note in read_notes(path)] == ["one two", "3 & 4"]
    assert (said[0].start, said[0].end) == (1, 3)


def test_words_that_look_like_a_cues_number_or_times_are_kept(tmp_path):
    text = "1\n00:00:01,000 --> 00:00:03,000\ncount to\n42\n\n2\n00:00:05,000 --> 00:00:07,000\n2 eggs --> bowl\n"
    text += "\n3\n00:00:08,000 --> 00:00:10,000\nfrom 0:00:01.0 to 0:00:02.0, room\n101\n"
    notes = [(note.line, note.start, note.text) for note in read_notes(saved(tmp_path / "w.txt", text))]
    assert notes == [(2, 2, "count to 42"), (7, 6, "2 eggs --> bowl"), (11, 9, "from 0:00:01.0 to 0:00:02.0, room 101")]


@pytest.mark.parametrize(
    "times",
    ["00:00:O5,000 --> 00:00:07,000", "00:00:05,000 --> 00:07", "00:00:65,000 --> 00:01:07,000",
     "00:00:05,000 -- 00:00:07,000", "00:00:05,000 --> 00:00:O7,000", "O0:00:05,000 --> 00:00:07,000"],
)  # fmt: skip
def test_a_mistyped_time_is_named_and_costs_speech_only_its_cue(tmp_path, caplog, times):
    text = f"1\n00:00:01,000 --> 00:00:03,000\na\n\n2\n{times}\nb\n\n3\n00:00:08,000 --> 00:00:09,000\nc\n"
    assert [cue.text for cue in read_cues(saved(tmp_path / "w.srt", text))] == ["a", "c"]
    assert "w.srt, line 6: " in caplog.text
    with pytest.raises(TimespotError, match=r"w\.srt, line 6: "):
        read_notes(tmp_path / "w.srt")


def test_a_mistyped_time_in_substation_is_named(tmp_path):
    with pytest.raises(TimespotError, match=r"w\.ass, line 7: .*0:0O"):
        read_notes(saved(tmp_path / "w.ass", ASS.replace("0:00:01", "0:0O:01")))


@pytest.mark.parametrize(
    ("wording", "is_speech"),
    [("{0}km/h N51.50{0} W0.12{0} EV 0.{0}", False), ("[iso: {0}00] [shutter: 1/60]", False), ("Lap {0} of 9", True)],
)
def test_a_cameras_log_is_not_speech(wording, is_speech):
    assert len(as_speech([Utterance(n, n + 1, wording.format(n)) for n in range(5)])) == 5 * is_speech


def test_a_track_inside_a_video_loses_its_layers_and_drawings():
    line, drawing = Utterance(1, 3, "from 1990 - 2000"), Utterance(2, 4, "m 0 0 l 100 0 b 100 100 0 100 0 0")
    assert as_speech([line, line, drawing]) == [line]


def test_layers_a_little_apart_and_words_beside_a_drawing_are_given_once():
    cues = [
        Utterance(1, 3, "m 0 0 l 9 0 9 9Exit"),
        Utterance(4, 6, "No."),
        Utterance(4.1, 6.1, "No."),
        Utterance(6.1, 7, "No."),
    ]
    assert as_speech(cues) == [Utterance(1, 3, "Exit"), Utterance(4, 6.1, "No."), Utterance(6.1, 7, "No.")]


def test_live_captions_that_grow_word_by_word_are_one_line():
    cues = [Utterance(n, n + 1, text) for n, text in enumerate(["open", "open the", "open the door", "♪", "thanks"])]
    assert as_speech(cues) == [Utterance(0, 3, "open the door"), Utterance(4, 5, "thanks")]


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.sub", "{25}{75}one|two\n"), ("a.sub", "{1}{1}10\n{10}{30}one two\n"),
     ("a.smi", "<SAMI><BODY><SYNC Start=1000><P Class=ENCC>one<br>two<SYNC Start=3000><P>&nbsp;</BODY></SAMI>"),
     ("a.ttml", '<?xml version="1.0"?><tt xmlns="http://www.w3.org/ns/ttml"><body><div><p begin="1s" end="3s">one<br/>two</p></div></body></tt>')],
)  # fmt: skip
def test_the_rarer_formats_are_read_too(tmp_path, name, text):
    assert [(cue.start, cue.text) for cue in as_speech(read_cues(saved(tmp_path / name, text), 25))] == [(1, "one two")]


def test_a_broken_file_of_a_rarer_format_is_named(tmp_path):
    with pytest.raises(TimespotError, match=r"a\.ttml cannot be read as TTML"):
        read_cues(saved(tmp_path / "a.ttml", "<tt><body>"))


@pytest.mark.parametrize(
    ("encoding", "line"),
    [("cp1251", "Привет, мир"), ("cp1253", "Καλημέρα"), ("gbk", "你好"), ("big5", "我打開門"), ("koi8_r", "Я открываю дверь"),
     ("iso8859_2", "Otwieram drzwi, są już święta"), ("iso8859_7", "Άνοιξε την πόρτα"), ("cp1252", "Très bien, à demain")],
)  # fmt: skip
def test_one_cue_in_a_legacy_encoding_is_not_outweighed_by_times_and_english(tmp_path, encoding, line):
    text = "".join(f"1\r\n00:00:01,000 --> 00:00:03,000\r\n{each}\r\n\r\n" for each in [*["Good morning"] * 20, line])
    assert read_cues(saved(tmp_path / "a.srt", text, encoding))[-1].text == line
