"""Whatever is typed, each of our parsers gives a result or a `TimespotError`.

The runs are seeded and brief. For a long one: TIMESPOT_FUZZ_EXAMPLES=20000 pytest tests/notes/test_fuzz.py
"""

import io
import json
import math
import os
import string
import zipfile
from contextlib import suppress
from datetime import datetime

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support.videos import flat, write_video
from timespot import TimespotError
from timespot.cli.research import parse_override
from timespot.core.clock import format_time, parse_time, parse_times
from timespot.media.discovery.identity import Stamp, fingerprint
from timespot.media.metadata.dates import parse_offset, parse_time_tag
from timespot.notes.attach import placed_notes
from timespot.notes.step_lists import as_steps
from timespot.notes.subtitles import as_speech, read_cues
from timespot.research.datasets.annotations import read_annotations
from timespot.research.training.recipe import load_recipe
from timespot.search.by_example.pointers import pointed_at
from timespot.search.english.dates import period_between
from timespot.search.english.reading import read
from timespot.store.catalogue import Entry

fuzz = settings(max_examples=int(os.environ.get("TIMESPOT_FUZZ_EXAMPLES", 25)), suppress_health_check=list(HealthCheck))

NOW = datetime(2026, 3, 4, 15, 30)
DURATION = 100.0
ODD = [
    "",
    " ",
    "\t",
    "\0",
    "\ufeff",
    "²",
    "٣",
    "５",
    "İ",
    "ſ",
    "K",
    "\u2028",
    "\U000f0000",
    "9" * 400,
    "9" * 5000,
    '"',
    "\\",
]
TIMES = (
    "0|5|59|75|1000|4000|1.5|1,500|0.0007|1e400|5E-05|-1|nan|0:05|1:02:03|00:00:05:02|01:00:05;02|99:99:99:999".split(
        "|"
    )
)
TIME_PARTS = [*TIMES, *": ; . , - – h m s ms min ' to -->".split()]
HEADINGS = (
    "video|name|time|start|end|text|duration|fps|frame|min|sec|start_ms|time (h:mm)|time (mm:ss:ff)|time (%)|end_frame"
    "|Marker Name|In|Out|Record In|Source In|Clip Name|Marker Type|#|video_id|narration_timestamp|narration|clip_id"
).split("|")
NAMES = ["walk", "walk.mp4", "day2/walk.mp4", "D:\\a\\walk.mov", "/", "..", "a/", ".mp4", "file://%00/x", "~/x/walk"]
DATE_WORDS = (
    "yesterday|today|tonight|last|this|past|the|night|morning|evening|weekend|week|month|year|years|days|hour|ago|monday"
    "|march|feb|may|sept|of|on|at|in|from|to|between|and|since|until|after|before|around|noon|3 pm|13 pm|0 am|25:00|9.30 a.m."
    "|0|1|2|29|31|31st|99|999|a|few|couple of|twelve|1900|2024|2099|2026-03-01|2026-13|2026-02-30|3/4/2026|31.12.2099|,|'s video"
).split("|")
QUESTION_WORDS = (
    "what did I do|when did I|where was|the mug|it|first|time|how many times|every time|right|prior to|then|next|she|say"
    "|opening the jar|happened|?|.|\"|'|“|”|not|while I|thing|finished|once"
).split("|")


def pieces(*words, glue="", most=8):
    """Text from a format's own words, and now and then from odd ones."""
    usual = st.sampled_from([word for group in words for word in group])
    return st.lists(
        st.one_of(
            *[usual] * 2, usual.map(str.upper), st.sampled_from(ODD), st.text(string.printable + "é中🔥", max_size=3)
        ),
        max_size=most,
    ).map(glue.join)


def lines(line, most=6):
    return st.lists(line, max_size=most).map("\n".join)


@st.composite
def tables(draw):
    headings = [*draw(st.sampled_from([[], ["time", "text"], ["start", "end", "text"], ["video", "start", "text"]]))]
    headings += draw(st.lists(st.sampled_from(HEADINGS), max_size=3))
    cell = st.one_of(
        st.sampled_from(TIMES), st.sampled_from(TIMES[:7]), st.sampled_from(NAMES), pieces(TIME_PARTS, most=3)
    )
    rows = draw(st.lists(st.lists(cell, min_size=len(headings), max_size=len(headings) + 1), max_size=4))
    return "\n".join(map(draw(st.sampled_from(",;\t|")).join, [headings, *rows]))


MARKS = ["\tV1\tred\t", "001 A V C 01:00:05:02 01:00:05:02 01:00:05:02 01:00:05:02\n", " |C:R |M:a |D:5", "1.000000\t"]
timed_lines = lines(pieces(TIME_PARTS, NAMES, MARKS, [*"[]()*#\t ", "FCM: DROP", " text"]))
STAMPS = ["00:00:01,000 --> 00:00:02,000\n", "00:01.000 --> 99:99.000\n", "-1:00:00 --> 0:00:00\n", "1 --> 2\n"]
STAMPS += ["\n[Events]\nDialogue: 0,0:00:01.00,0:00:02.00,a,,0,0,0,,"]
cues = pieces(STAMPS * 4, "\n|\n\n|1|WEBVTT|NOTE|<v a>|<|>|{\\p1}|{|}|\\N|&#|&amp;|;|words|<rt>".split("|"), most=14)

scalars = st.one_of(
    st.none(), st.booleans(), st.floats(), st.sampled_from([0, 1, 5, -1, 10**400, *TIMES, *NAMES, "\ud800"])
)
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("a"), inner), max_leaves=4
)
NLQ_CLIP = {"clip_uid": "walk", "video_start_sec": 0, "video_end_sec": 9}
DOCUMENTS = [
    {"id": 1, "video": "walk", "text": "a", "start": 1, "end": 2, "split": "val", "duration": 9, "verbs": [1], "source_video": "v"},
    {"video": "walk", "text": "a", "spans": [[1, 2]], "timestamp": 1, "template": "t", "track": "t"},
    {"qid": 1, "query": "a", "vid": "walk", "duration": 9, "relevant_windows": [[1, 2]]},
    {"query_id": "a", "query": "a", "video_id": "v", "clip_id": "walk", "timestamps": [1, 2], "clip_video_start_end": [0, 9]},
    {"videos": [{"video_uid": "v", "split": "val", "clips": [NLQ_CLIP | {"annotations": [{"annotation_uid": "a", "language_queries": [{"query": "a"}]}]}]}]},
    {"walk": {"status": "ok", "narration_pass_1": {"narrations": [{"timestamp_sec": 1, "narration_text": "a"}]}}},
    {"walk": {"timestamps": [[1, 2]], "sentences": ["a"], "fps": 25, "num_frames": 99}},
    {"1": {"movie": "walk", "movie_duration": 9, "sentence": "a", "timestamps": [1, 2]}},
    {"text": "a", "segments": [{"start": 1, "end": 2, "text": "a"}]},
]  # fmt: skip


@st.composite
def altered(draw, value):
    """With one value, at any depth, replaced by another."""
    if not isinstance(value, dict | list) or not draw(st.integers(0, 9)):
        return draw(values)
    copy, key = value.copy(), draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy[key] = draw(altered(value[key]))
    return copy


documents = lines(st.sampled_from(DOCUMENTS).flatmap(altered).map(json.dumps), most=2)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = write_video(tmp_path_factory.mktemp("fuzz") / "walk.mp4", [flat(0)] * 5, fps=25)
    return Entry(1, str(path), fingerprint(path), DURATION, *Stamp.of(path), ready=True)


@pytest.fixture(scope="module")
def saved(video, tmp_path_factory):
    folder = tmp_path_factory.mktemp("typed")

    def save(name, content):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode(errors="replace"))
        return folder / name

    return save


def check_notes(path, video):
    with suppress(TimespotError):
        for note in placed_notes(path, [video]):
            assert note.text.strip() and 0 <= note.start <= DURATION
            assert note.end is None or note.start < note.end <= DURATION


@fuzz
@given(pieces(TIME_PARTS, most=5))
def test_times(text):
    with suppress(TimespotError):
        start, end = parse_times(text)
        assert 0 <= start < math.inf and (end is None or 0 <= end < math.inf)
        assert start > 1e9 or parse_time(format_time(start)) == pytest.approx(start, abs=0.051)


@fuzz
@given(
    pieces(DATE_WORDS, glue=" ", most=5) | pieces(DATE_WORDS, [*"T:+-Z ", "14:30", "+23:59", "W01"], most=5),
    st.booleans(),
)
def test_dates(text, is_both):
    with suppress(TimespotError):
        assert period_between(text, text if is_both else None, NOW).since


@fuzz
@given(
    pieces(["2026", "0000", "9999", "03", "01", "24", "60", "UTC", "+14", "Sun Mar  1 10:20:30 ", *"T:-+Z. "], most=12)
)
def test_dates_in_tags(text):
    assert (found := parse_time_tag(text)) is None or found.year > 1970
    assert (zone := parse_offset(text)) is None or abs(zone.utcoffset(None).total_seconds()) < 15 * 3600


@fuzz
@given(pieces(DATE_WORDS, QUESTION_WORDS, glue=" ", most=9))
def test_questions(text):
    with suppress(TimespotError):
        reading = read(text[:2000], NOW)
        assert reading.order in ("best", "first", "last") and set(reading.anchors) <= {"after", "before"}


@fuzz
@given(
    st.tuples(pieces(NAMES, ["@"], most=2), pieces(TIME_PARTS, most=3)).map("@".join)
    | st.tuples(st.just("a"), scalars, scalars)
)
def test_examples(pointer):
    with suppress(TimespotError):
        for each in pointed_at(pointer):
            assert each.name and (each.end is None or 0 <= each.start < each.end < math.inf)


@fuzz
@given(tables())
def test_tables(saved, video, text):
    check_notes(saved("walk.csv", text), video)


@fuzz
@given(timed_lines)
def test_timed_lines_and_markers(saved, video, text):
    check_notes(saved("walk.txt", text), video)


@fuzz
@given(st.binary(max_size=40), st.sampled_from([b"", b"\xff\xfe", b"\xef\xbb\xbf", b"0:05 ", b"0\0:\x000\x005\0 \0"]))
def test_any_bytes(saved, video, content, start):
    check_notes(saved("walk.txt", start + content), video)


@pytest.fixture(scope="module")
def workbook_parts():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["video", "time", "text"], ["walk", NOW.time(), "a"], ["walk", 5, "b"]):
        book.active.append(row)
    book.save(file)
    with zipfile.ZipFile(file) as archive:
        return {
            name: archive.read(name) for name in archive.namelist() if "theme" not in name and "docProps" not in name
        }


@fuzz
@given(st.data())
def test_damaged_workbooks(saved, video, workbook_parts, data):
    name, file = data.draw(st.sampled_from(sorted(workbook_parts))), io.BytesIO()
    words = workbook_parts[name].replace(b"<v>", b'<v>"').replace(b"</v>", b'"</v>').split(b'"')
    words[data.draw(st.integers(0, len(words) - 1))] = data.draw(
        st.sampled_from([b"", b"-1", b"x", b"1e400", b"99999999"])
    )
    damaged = b'"'.join(words).replace(b'<v>"', b"<v>").replace(b'"</v>', b"</v>")
    with zipfile.ZipFile(file, "w") as archive:
        for part, content in (workbook_parts | {name: damaged}).items():
            archive.writestr(part, content)
    check_notes(saved("n.xlsx", file.getvalue()), video)


@fuzz
@given(cues)
def test_subtitles(saved, video, text):
    check_notes(path := saved("walk.srt", text), video)
    with suppress(TimespotError):
        assert all(said.text and 0 <= said.start <= said.end for said in as_speech(read_cues(path)))


@fuzz
@given(documents)
def test_annotations(saved, video, text):
    check_notes(path := saved("walk.jsonl", text), video)
    with suppress(TimespotError):
        assert all(query.text and json.dumps(query.to_json()) for query in read_annotations(path).queries)


@fuzz
@given(lines(pieces("1.|2)|Step |- |[x] |iv. |#|:|,|;|Stir|sep=;|12 ".split("|"))), st.sampled_from(["s.txt", "s.csv"]))
def test_steps(saved, text, name):
    with suppress(TimespotError):
        assert all(step and step == step.strip() for step in as_steps(saved(name, text)))


KEYS = "extends|method|train|model|data|train.epochs|model.width|epochs".split("|")
SETTINGS = st.tuples(
    st.sampled_from(KEYS), pieces('"vslnet"|"r.toml"|5|-1|[|]|{a=1}|true|"\\u0000"|nan'.split("|"), most=2)
).map("=".join)


@fuzz
@given(
    st.sampled_from(["", 'extends="vslnet"\n', 'method="vslnet"\n']),
    lines(SETTINGS, most=2),
    st.lists(SETTINGS, max_size=1),
)
def test_recipes(saved, start, text, overrides):
    with suppress(TimespotError):
        assert load_recipe(saved("r.toml", start + text), dict(map(parse_override, overrides))).train.epochs > 0
