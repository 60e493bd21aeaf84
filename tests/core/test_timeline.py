import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from timespot import TimespotError
from timespot.core.clock import format_time, parse_time
from timespot.core.rows import Features, row_count, sliding_windows
from timespot.core.spans import Span, iou, nms, runs
from timespot.search.decoding import safest_spans, span_lengths

spans = st.tuples(st.integers(0, 200), st.integers(1, 60)).map(lambda pair: (pair[0], sum(pair)))


@given(spans, spans)
def test_iou_counts_shared_seconds(a, b):
    first, second = set(range(*a)), set(range(*b))
    assert iou(a, b) == iou(b, a) == pytest.approx(len(first & second) / len(first | second))


@given(st.lists(spans, min_size=1, max_size=30), st.floats(0, 0.9))
def test_nms_keeps_a_span_unless_a_better_kept_one_covers_it(boxes, threshold):
    boxes = np.array(boxes)
    kept = nms(boxes, -np.arange(len(boxes)), threshold, 100).tolist()
    for index, box in enumerate(boxes):
        assert (index in kept) == all(iou(box, boxes[better]) <= threshold for better in kept if better < index)


@given(st.lists(st.booleans(), min_size=1))
def test_runs_rebuild_their_mask(mask):
    found = runs(np.array(mask))
    assert [any(a <= row < b for a, b in found) for row in range(len(mask))] == mask
    assert (np.diff(found.ravel()) > 0).all()


@given(st.integers(1, 500), st.integers(2, 90))
def test_a_moment_of_half_a_window_fits_in_one(rows, length):
    windows = sliding_windows(rows, length)
    assert (np.diff(windows) == min(rows, length)).all()
    assert (windows.min(), windows.max()) == (0, rows)
    for first in range(rows):
        assert ((windows[:, 0] <= first) & (windows[:, 1] >= min(rows, first + length // 2))).any()


@given(st.integers(1, 300), st.sampled_from([0.2, 16 / 30, 1, 2]), st.floats(0, 1), st.floats(0, 1))
def test_rows_and_seconds_agree(count, stride, a, b):
    video = Features(np.arange(count)[:, None], stride, count * stride)
    assert row_count(video.duration, stride) == count
    assert video.edges(video.seconds(a * count)) == pytest.approx(a * count)
    part = video.excerpt(Span(*sorted([a * video.duration, b * video.duration])))
    assert len(part) >= 1
    assert part.seconds(np.arange(len(part))) == pytest.approx(video.seconds(part.rows[:, 0]))


@given(st.integers(0, 10**7))
def test_times_read_back_as_written(tenths):
    assert parse_time(format_time(tenths / 10)) == pytest.approx(tenths / 10)


@given(st.text("0123456789:.,hms -e", max_size=12))
def test_any_text_is_a_time_or_a_clear_error(text):
    try:
        assert 0 <= parse_time(text) < np.inf
    except TimespotError as error:
        assert repr(text) in str(error)


@pytest.mark.parametrize(
    ("text", "seconds"), [("65", 65), ("1:05", 65), ("00:01:05,5", 65.5), ("1m05s", 65), ("90:00", 5400)]
)
def test_times_as_people_type_them(text, seconds):
    assert parse_time(text) == seconds


@pytest.mark.parametrize("text", ["", "1:75", "1,234", "nan", "-3", "soon"])
def test_doubtful_times_are_refused(text):
    with pytest.raises(TimespotError):
        parse_time(text)


def test_the_safest_span_lies_between_likely_ones():
    lengths, table = np.arange(1, 21), np.full((30, 20), -np.inf)
    table[5, [3, 9, 19]] = np.log([0.36, 0.3, 0.34])
    table[20, 4] = -5
    assert safest_spans(table, np.arange(30), lengths, 5).tolist() == [[5, 15], [20, 25]]
    assert span_lengths(300)[-1] >= 300 and len(span_lengths(300)) < 50
