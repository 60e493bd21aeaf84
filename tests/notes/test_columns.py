"""Headings of tables, and the units that they name."""

import pytest

from support.notes import read
from timespot.notes.written import Frames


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


def test_other_columns_beside_a_video_are_passed_over(tmp_path):
    assert read(tmp_path, "n.csv", "Video(s),start,duration,marker,text\nw,5,600,red,a\n") == [(5, "a")]
