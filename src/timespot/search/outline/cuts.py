"""Where chapters begin: the partition that best explains the rows by each chapter's mean, at a cost for each cut."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from timespot.core.rows import Features, unit
from timespot.core.words import Utterance
from timespot.search.outline.speech import passages, term_vectors
from timespot.search.zero_shot.rows import change_across


@dataclass(frozen=True)
class Cutting:
    """Costs are in units of the vectors' variance. See `benchmarks/suites/steps.py`."""

    cost: float = 0.18
    """Of a cut, for each root of a second that is outlined. So more footage has longer chapters, as well as more."""
    least_variance: float = 0.08
    """About that of a head camera in one room. A still scene has less, and its flicker is not magnified."""
    shortest: float = 3.0
    """Seconds."""
    topic: float = 1.45
    """The cost of a cut between passages of speech. One passage alone explains 1."""
    passage: float = 0.25
    """The least seconds of a passage, for each root of a second."""


CUTTING = Cutting()
_MOST_EDGES = 2000  # at which a cut is considered
_PASSAGES = 3  # in a topic, at least


def cuts(features: Features, said: Sequence[Utterance], seconds: float) -> list[float]:
    """Of one video's part in an outline of so many `seconds`. A new topic counts unless the picture has a cut near."""
    rows, stride = unit(features.rows), features.stride
    cost = CUTTING.cost * seconds**0.5 / stride * max(_variance(rows), CUTTING.least_variance)
    seen = features.seconds(_partition(rows, _likely_edges(rows), cost, CUTTING.shortest / stride))
    if len(spoken := passages(said, length := CUTTING.passage * seconds**0.5)) < 2 * _PASSAGES:
        return seen.tolist()
    topics = term_vectors([each.text for each in spoken])
    firsts = _partition(topics, _likely_edges(topics), CUTTING.topic * _variance(topics), _PASSAGES)
    taken, near = np.append(seen, features.span), max(2 * length, CUTTING.shortest)
    return sorted([*seen.tolist(), *(spoken[n].start for n in firsts if abs(taken - spoken[n].start).min() >= near)])


def _variance(vectors: np.ndarray) -> float:
    return float(vectors.var(0).sum())


def _likely_edges(rows: np.ndarray) -> np.ndarray:
    """Both ends, and at most one edge in each of so many stretches: that with the most change."""
    change = change_across(rows, 2)[1:-1]
    stretches = np.array_split(np.arange(len(change)), min(len(change), _MOST_EDGES)) if len(change) else []
    return np.array([0, *(1 + each[change[each].argmax()] for each in stretches), len(rows)])


def _partition(rows: np.ndarray, edges: np.ndarray, cost: float, shortest: float) -> list[int]:
    """The inner ones of the edges that are chosen. A part explains its length times its mean's square."""
    sums = np.add.reduceat(rows - rows.mean(0), edges[:-1], dtype=float).cumsum(0)
    sums = np.vstack([np.zeros(rows.shape[1]), sums])
    products, best, before = sums @ sums.T, np.zeros(len(edges)), np.zeros(len(edges), int)
    for end in range(1, len(edges)):
        lengths = edges[end] - edges[:end]
        explained = (products.diagonal()[:end] + products[end, end] - 2 * products[end, :end]) / lengths
        totals = np.where(lengths >= shortest, best[:end] + explained, -np.inf)
        before[end], best[end] = totals.argmax(), totals.max() - max(cost, 1e-6)
    chosen = [before[-1]]
    while chosen[-1]:
        chosen.append(before[chosen[-1]])
    return edges[chosen[-2::-1]].tolist() if len(chosen) > 1 else []
