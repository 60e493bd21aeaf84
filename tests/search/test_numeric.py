import numpy as np
import pytest
from scipy import optimize, special

from timespot.search.numeric import logsumexp, minimise, softmax


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("axis", [None, 0, 1])
def test_sums_of_exponentials_are_scipys(rng, axis):
    values = rng.normal(1000, 5, (4, 5))
    values[0, 0] = -np.inf
    assert np.allclose(softmax(values, axis), special.softmax(values, axis))
    values[1] = -np.inf
    assert np.allclose(logsumexp(values, axis), special.logsumexp(values, axis))


def test_the_floor_of_a_curved_valley_is_found():
    found = minimise(lambda point: (optimize.rosen(point), optimize.rosen_der(point)), np.zeros(8), 1e-10)
    assert np.allclose(found, 1, atol=1e-3)


def test_a_likelihood_in_float32_is_maximised_as_by_scipy(rng):
    terms = (rng.normal(size=(500, 12)) @ rng.normal(size=(12, 12))).astype(np.float32)

    def cost(weights):
        scores = terms @ weights.astype(np.float32)
        value = logsumexp(scores) - logsumexp(scores[:20]) + 0.1 * weights @ weights
        return value, softmax(scores) @ terms - softmax(scores[:20]) @ terms[:20] + 0.2 * weights

    theirs = optimize.minimize(cost, np.zeros(12), jac=True, method="L-BFGS-B")
    assert cost(minimise(cost, np.zeros(12), 1e-6))[0] == pytest.approx(theirs.fun, abs=1e-3)
