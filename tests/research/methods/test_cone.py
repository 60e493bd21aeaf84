import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from support.training import built, narrated
from timespot.core.rows import sliding_windows
from timespot.research.methods.cone import negative_window, overlaps, positive_window, scaled_windows


@given(st.integers(1, 400), st.integers(2, 90), st.floats(0, 1), st.floats(0, 1))
def test_cones_training_windows(rows, length, a, b):
    span, rng = np.sort([a * rows, b * rows]), np.random.default_rng(0)
    for window in scaled_windows(rows, length, span, rng):
        assert 0 <= window[0] < window[1] <= rows
        assert overlaps(window[None], span[None]) >= min(np.diff(window), np.diff(span)) - 2
    apart = negative_window(rows, length, span[None], rng)
    assert apart is None or overlaps(apart[None], span[None]) <= 0
    shared = overlaps(sliding_windows(rows, length), span[None])
    assert apart is not None or (shared > 0).all()
    assert overlaps(positive_window(rows, length, span, rng)[None], span[None]) >= shared.max() / 2


def test_cone_reports_moments_longer_than_its_window(rng, caplog):
    built("cone", narrated([10, 20, 150], rng), window=30)
    assert "2 of 3 training moments are longer than the 30 s window" in caplog.text
