"""ELAN's documents and its delimited text."""
# ruff: noqa: E501

import pytest

from support.notes import entry, read, saved, times_of
from timespot import TimespotError
from timespot.notes.files import read_notes

MEDIA = '"#file:///{} -- offset: {}, duration: 00:00:20.000 / 20.000 / 20000, ms per sample: 40.0"\n'
TIMES = [
    "00:00:01.500|1.5|00:00:04.000|4.0|00:00:02.500|2.5",
    "00:00:01.500|1.5|1500|00:00:01:12|00:00:04.000|4.0|4000|00:00:04:00",
    "00:00:01.500|00:00:04.000|00:00:02.500",
    "1.5|4.0|2.5",
    "1500|4000|2500",
    "1.5|4.0",
]


@pytest.mark.parametrize("times", TIMES)
def test_a_row_for_each_annotation(tmp_path, times):
    text = f'action||{times}|start\nhands|Ann|{times}|"dig\nhands|Ann|{times}|\ngrip|Ann|{times}|2\n'
    expected = [(1.5, 4, "start"), (1.5, 4, '"dig'), (1.5, 4, "grip: 2")]
    assert read(tmp_path, "walk.txt", text.replace("|", "\t")) == expected


@pytest.mark.parametrize("row", ['"hands",{},"dig, fast"', '{},"dig, fast"', '"hands","",{},"dig, fast","a hole"'])
def test_columns_that_may_be_left_out_or_added(tmp_path, row):
    assert read(tmp_path, "walk.csv", row.format(TIMES[0].replace("|", ","))) == [(1.5, 4, "dig, fast")]


@pytest.mark.parametrize(
    ("headings", "times"),
    [
        ("Begin Time - hh:mm:ss.ms|Begin Time - ss.msec|End Time - hh:mm:ss.ms|End Time - ss.msec|Duration - hh:mm:ss.ms|Duration - ss.msec", TIMES[0]),
        ("Temps de départ - msec|Temps de départ - PAL|temps de fin - msec|temps de fin - PAL", "1500|00:00:01:12|4000|00:00:04:00"),
    ],
)  # fmt: skip
def test_a_column_for_each_tier(tmp_path, headings, times):
    text = MEDIA.format(tmp_path / "walk.mp4", 0) + f"{headings}|hands|notes\n{times}|dig|\n{times}|pat|again\n"
    found = times_of(saved(tmp_path / "day 1.txt", text.replace("|", "\t")), entry(tmp_path / "walk.mp4"))
    assert found == [(1.5, 4, "dig"), (1.5, 4, "pat"), (1.5, 4, "again")]


def test_a_participant_tells_an_export_that_has_no_durations(tmp_path):
    assert read(tmp_path, "walk.txt", "hands\tAnn\t00:00:01.500\t00:00:04.000\tdig\n") == [(1.5, 4, "dig")]


def test_a_video_is_not_taken_for_a_tier(tmp_path):
    with pytest.raises(TimespotError, match="no notes in a form"):
        read(tmp_path, "walk.csv", "run.mp4,1.5,4.0,2.5,dig\n")


def test_an_export_of_many_files_names_each(tmp_path):
    text = "".join(f"hands\t\t1.5\t4.0\t2.5\tdig\t{name}.eaf\tC:/x/{name}.eaf\n" for name in ("walk", "run"))
    assert [(n.video, n.text) for n in read_notes(saved(tmp_path / "n.txt", text))] == [("walk", "dig"), ("run", "dig")]


def aligned(name, first, last, value):
    slots = f'TIME_SLOT_REF1="t{first}" TIME_SLOT_REF2="t{last}"'
    return f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="{name}" {slots}><ANNOTATION_VALUE>{value}</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>'


def referring(name, parent, value):
    return f'<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="{name}" ANNOTATION_REF="{parent}"><ANNOTATION_VALUE>{value}</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION>'


EAF = f"""<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT FORMAT="3.0"><HEADER MEDIA_FILE="" TIME_UNITS="milliseconds">
<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/ann/x.wav" MIME_TYPE="audio/x-wav"/>
<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/ann/my walk.mp4" MIME_TYPE="video/mp4" RELATIVE_MEDIA_URL="./my%20walk.mp4" TIME_ORIGIN="500"/>
</HEADER><TIME_ORDER><TIME_SLOT TIME_SLOT_ID="t1" TIME_VALUE="0"/><TIME_SLOT TIME_SLOT_ID="t2"/>
<TIME_SLOT TIME_SLOT_ID="t3" TIME_VALUE="3500"/><TIME_SLOT TIME_SLOT_ID="t4" TIME_VALUE="5000"/></TIME_ORDER>
<TIER TIER_ID="gloss">{referring("a6", "a5", "dig")}{referring("a7", "a5", "deep")}</TIER>
<TIER TIER_ID="said">{aligned("a1", 1, 3, "tiens, ça &amp; là")}{aligned("a2", 3, 4, "")}</TIER>
<TIER TIER_ID="words">{aligned("a3", 1, 2, "tiens")}{aligned("a4", 2, 3, "ça")}</TIER>
<TIER TIER_ID="grip">{referring("a5", "a2", "2")}</TIER>
</ANNOTATION_DOCUMENT>"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_document(tmp_path, encoding):
    found = times_of(saved(tmp_path / "day 1.eaf", EAF, encoding), entry(tmp_path / "my walk.mp4"))
    assert found == [(4, 5.5, "dig deep"), (0.5, 4, "tiens, ça & là"), (0.5, 4, "tiens ça"), (4, 5.5, "grip: 2")]


def test_a_document_that_was_moved_away_from_its_video(tmp_path):
    video = entry(tmp_path / "card" / "my walk.mp4")
    text = EAF.replace("file:///C:/ann/my walk.mp4", f"file://{video.path}").replace("./my", "../lost/my")
    assert len(times_of(saved(tmp_path / "notes" / "a.eaf", text), video)) == 4


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("n.eaf", EAF.replace("<ANNOTATION_D", '<!DOCTYPE a [<!ENTITY b "c">]><ANNOTATION_D'), "DOCTYPE"),
        ("n.eaf", EAF[:-30], "damaged.*line"),
        ("n.eaf", EAF.replace('REF="a2"', 'REF="a6"'), "damaged"),
        ("n.eaf", EAF.replace('REF2="t4"', 'REF2="t9"'), "damaged.*t9"),
        ("n.eaf", "<ANNOTATION_VALUE/>" * 100_001, "over 100,000 notes"),
        ("n.txt", MEDIA.format("walk.mp4", 500) + "hands\t\t1.5\t4.0\tdig\n", r"offset.*Import the \.eaf"),
        ("n.txt", "hands\t\t1.5\t4.0\tdig\nhands\t\t9.5\t1.0\tpat\n", "line 2: .*begin time and the end time"),
    ],
    ids=lambda value: value[:12],
)
def test_a_doubtful_file_is_refused_by_name(tmp_path, name, text, message):
    with pytest.raises(TimespotError, match=message):
        read(tmp_path, name, text)
