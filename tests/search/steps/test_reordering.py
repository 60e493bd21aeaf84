"""The order in which steps were really done."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from timespot.core.rows import Features
from timespot.search.steps.placing import blank_evidence, place_steps
from timespot.search.steps.reordering import displaced

ROWS = 6


def evidence(done, strength, **changes):
    """Each step has `strength` in its own rows, and as much against it elsewhere."""
    blank = blank_evidence(Features(np.zeros((ROWS * len(done), 0)), 1.0, ROWS * len(done)), len(done))
    inside = np.where(np.repeat(done, ROWS) == np.arange(len(done))[:, None], strength, -strength) / ROWS
    return type(blank)(**vars(blank) | {"inside": inside, **changes})


@pytest.mark.parametrize("done", [[0, 6, 2, 3, 4, 5, 1, 7], [1, 2, 3, 4, 0], [0, 2, 1, 3], [3, 0, 1, 2], [2, 1, 0]])
def test_clear_steps_are_placed_in_any_order(done):
    spans, _ = place_steps(evidence(done, 30))
    assert spans[done, 0] == pytest.approx(ROWS * np.arange(len(done)), abs=0.6)


def test_a_sure_step_moves_past_those_that_it_would_squeeze_out():
    faint = evidence([1, 2, 3, 4, 0], 1.0)
    faint.inside[0] *= 60
    assert place_steps(faint)[0][[1, 2, 3, 4, 0], 0] == pytest.approx(ROWS * np.arange(5), abs=2)


@pytest.mark.parametrize(("strength", "changes"), [(2, {}), (30, {"moved": -np.inf})])
def test_the_list_holds_against_weak_evidence_or_if_it_must(strength, changes):
    starts = place_steps(evidence([0, 6, 2, 3, 4, 5, 1, 7], strength, **changes))[0][:, 0]
    assert (np.diff(starts[np.isfinite(starts)]) > 0).all()


def test_bands_change_nothing_in_a_long_list(monkeypatch, rng):
    given = evidence([*range(10), 30, *range(10, 30), *range(31, 50)], 30)
    given.inside[:] += rng.normal(size=given.inside.shape)
    given.inside[40] = -5
    spans, chances = place_steps(given)
    assert spans[30, 0] == pytest.approx(10 * ROWS, abs=1) and np.isnan(spans[40, 0])
    monkeypatch.setattr("timespot.search.steps.reordering._FEW", 50)
    for banded, free in zip((spans, chances), place_steps(given), strict=True):
        assert banded == pytest.approx(free, abs=1e-4, nan_ok=True)


@given(st.permutations(range(7)))
def test_no_fewer_steps_could_be_called_displaced(order):
    longest = {}
    for step in order:
        longest[step] = 1 + max((length for other, length in longest.items() if other < step), default=0)
    rest = [step for step in order if step not in displaced(order)]
    assert rest == sorted(rest) and len(rest) == max(longest.values())
