"""The time in a file's name."""

from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.cameras import in_new_york
from timespot.media.metadata.dates import time_in_name


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("VID_20260301_102030", "2026-03-01T10:20:30-05:00"),
        ("VID20260701102030", "2026-07-01T10:20:30-04:00"),
        ("PXL_20260301_102030123.TS", "2026-03-01T10:20:30+00:00"),
        ("DJI_20260301102030_0001_D", "2026-03-01T10:20:30-05:00"),
        ("20260301102030_000123", "2026-03-01T10:20:30-05:00"),
        ("2026-03-01 10-20-30", "2026-03-01T10:20:30-05:00"),
        ("2026-03-01_10-20-30-front", "2026-03-01T10:20:30-05:00"),
        ("door 2026-03-01T10-20-30Z", "2026-03-01T10:20:30+00:00"),
        ("door 2026-03-01 - 10.20.30+0100", "2026-03-01T10:20:30+01:00"),
        ("Screen Recording 2026-03-01 at 1.20.30\u202fPM", "2026-03-01T13:20:30-05:00"),
        ("Screen Recording 2026-03-01 at 12.20.30 AM", "2026-03-01T00:20:30-05:00"),
        ("2026-03-01 10.20.30 Amsterdam", "2026-03-01T10:20:30-05:00"),
        ("2026_0301_102030_001F", "2026-03-01T10:20:30-05:00"),
        ("GMT20260301-102030_Recording_1920x1080", "2026-03-01T10:20:30+00:00"),
        ("VID_20260101_000500", "2026-01-01T00:05:00-05:00"),
        ("VID_20251102_013000", "2025-11-02T01:30:00-04:00"),
    ],
)
@in_new_york
def test_a_name_gives_its_time(name, expected):
    recorded = time_in_name(name)
    assert (recorded.at(0), recorded.source, recorded.has_time_of_day) == (expected, "name", True)


@in_new_york
def test_an_hour_that_the_clocks_skip_keeps_its_digits():
    assert time_in_name("VID_20260308_023000").wall_clock == datetime(2026, 3, 8, 2, 30)


@pytest.mark.parametrize("name", ["VID-20260301-WA0001", "party 2026.03.01", "20260301_0001", "2026-03-01 25-61-00"])
@in_new_york
def test_a_name_may_give_only_a_date(name):
    recorded = time_in_name(name)
    assert (recorded.at(0), recorded.has_time_of_day) == ("2026-03-01T00:00:00-05:00", False)


@pytest.mark.parametrize(
    "name",
    [
        *("03-04-2026", "GH010001", "IMG_2026", "IMG_2012_0304", "1920x1080", "2026-02-30", "2026-03_01"),
        *("SN20260301", "serial-20260301", "120260301", "2026030112", "a20260301f", "20260301abcdef0123456789"),
        *("20260301-1020-4abc-8def-0123456789ab", "VID_19700101_000012", "2016_0101_000130", "VID_20990301_102030"),
    ],
)
def test_other_digits_are_no_date(name):
    assert time_in_name(name) is None


@given(st.datetimes(datetime(2002, 1, 1), datetime(2025, 12, 31)))
def test_any_time_comes_back_from_a_name(when):
    for pattern in ("VID_%Y%m%d_%H%M%S", "Screen Recording %Y-%m-%d at %I.%M.%S %p"):
        assert time_in_name(when.strftime(pattern)).wall_clock == when.replace(microsecond=0)
