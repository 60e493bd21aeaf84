import numpy as np
import pytest

from timespot.core.rows import unit
from timespot.search.zero_shot.keyrows import choose


def test_every_shot_has_a_key_however_brief(rng):
    shots = np.repeat(np.arange(60), rng.choice([1, 2, 40], 60))
    chosen = choose(unit(rng.normal(size=(60, 32)))[shots], 1)
    assert set(shots[chosen]) == set(shots)
    assert len(chosen) < len(shots) / 8


def test_a_still_picture_has_keys_all_along():
    chosen = choose(unit(np.ones((500, 8))), 1)
    assert np.abs(np.arange(500)[:, None] - chosen).min(1).max() == 10


@pytest.mark.parametrize(("rows", "stride", "most"), [(1, 1, 1), (1000, 1, 400), (1000, 0.25, 100), (20, 30, 20)])
def test_restless_footage_stays_within_the_budget(rng, rows, stride, most):
    assert most * 0.8 < len(choose(unit(rng.normal(size=(rows, 32))), stride)) <= most
