"""Placing steps in order, against a sum over every placement."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from timespot.search.steps import ordering
from timespot.search.steps.ordering import StepOdds, place


def random_odds(seed, steps, rows, scale=1.0):
    rng, lengths = np.random.default_rng(seed), np.array([1, 2, 4])
    inside, begins, ends, lasts = (scale * rng.normal(size=(steps, n)) for n in (rows, rows + 1, rows + 1, 3))
    return StepOdds(inside, begins, ends, lengths, lasts, scale * rng.normal(size=steps), rng.normal())


def every_placement(odds, step=0, edge=0):
    """Pairs of log-odds and each step's (first, stop) or None."""
    steps, rows = odds.inside.shape
    if step == steps:
        yield odds.pause * (edge < rows), ()
        return
    choices = [(odds.skipped[step], None)]
    for first in range(edge, rows):
        for length, lasts in zip(odds.lengths, odds.lasts[step], strict=True):
            if (stop := first + length) <= rows:
                own = odds.inside[step, first:stop].sum() + odds.begins[step, first] + odds.ends[step, stop] + lasts
                choices.append((own + odds.pause * (first > edge), (first, stop)))
    for own, span in choices:
        for rest, spans in every_placement(odds, step + 1, span[1] if span else edge):
            yield own + rest, (span, *spans)


@given(st.integers(0, 1000), st.integers(1, 3), st.integers(1, 6))
def test_the_probabilities_of_the_bounds_are_those_of_all_placements(seed, steps, rows):
    odds, expected, total = random_odds(seed, steps, rows), np.zeros((2, steps, rows + 1)), 0
    for log_odds, spans in every_placement(odds):
        total += np.exp(log_odds)
        for step, span in enumerate(spans):
            if span:
                expected[[0, 1], step, span] += np.exp(log_odds)
    assert np.array(ordering._bound_probabilities(odds)) == pytest.approx(expected / total, abs=1e-5)


def test_bands_that_leave_no_room_are_given_up():
    odds = random_odds(0, 3, 12)
    assert place(odds, np.tile([4, 6], (3, 1))).chances == pytest.approx(place(odds).chances)


@given(st.integers(0, 1000), st.integers(1, 12), st.integers(1, 40), st.sampled_from([0.1, 1, 300]))
def test_steps_stay_in_order_and_apart_whatever_the_evidence(seed, steps, rows, scale):
    edges, chances = place(random_odds(seed, steps, rows, scale))
    placed = edges[~np.isnan(edges).all(1)]
    assert (np.diff([0, *placed.ravel(), rows]) > -1e-4).all() and (np.diff(placed) >= 0.49).all()
    assert ((chances >= 0) & (chances <= 1)).all()
