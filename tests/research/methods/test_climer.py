import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from support.training import narrated
from timespot.research.methods.climer import FIRST, SECOND, ClimerSettings, Merger, natural_counts, threshold_runs


@given(st.integers(1, 80), st.integers(1, 80), st.integers(8, 40), st.integers(0, 99))
def test_merged_clips_fit_their_segment(first, second, size, seed):
    counts = natural_counts(first, second, size, np.random.default_rng(seed))
    assert sum(counts) == min(size, first + second) and 1 <= counts[0] <= first and 1 <= counts[1] <= second


@given(st.sampled_from(["natural", "stretch"]), st.integers(0, 999), st.sampled_from([3, 17]))
def test_a_merged_segment_labels_each_row_with_its_own_clip(merging, seed, spacing):
    rng = np.random.default_rng(seed)
    data = narrated(np.arange(1, 12) * spacing, rng)
    merger, first = Merger(data, ClimerSettings(merging=merging, bounds="full"), rng), data.examples[0]
    second = merger.other([first])
    negative = merger.other([first, second])
    rows, owners = merger.segment(first, second, negative)
    assert len(rows) == 20 and second.position >= 4 and negative.position not in (0, second.position)
    assert np.ptp(np.flatnonzero(owners == FIRST)) == (owners == FIRST).sum() - 1
    for owner, example in ((FIRST, first), (SECOND, second)):
        assert all(example.between.start <= row + 0.5 <= example.between.end for row in rows[owners == owner, 0])


def test_climer_ranks_runs_by_their_peak():
    found, peaks = threshold_runs(np.array([0.1, 0.2, 0.8, 0.9, 0.75, 0.3, 0.85, 0.1]), 0.8)
    assert found.tolist() == [[2, 5], [6, 7]] and peaks.tolist() == [0.9, 0.85]
    assert threshold_runs(np.ones(3), 0.8)[0].tolist() == [[0, 3]]
