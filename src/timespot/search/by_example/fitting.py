"""Fitting the span model's weights to moments whose bounds are known, by maximum likelihood."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from timespot.core.spans import Span, iou
from timespot.search.by_example.spans import WEIGHTS, Hints, SpanTerms, Weights

_KEPT = 1500  # of the spans that the usual weights find likeliest, which bounds memory on long videos
_SHARPNESS = 8.0  # a span is e times less right for each eighth of IoU that it loses


@dataclass(frozen=True)
class Trial:
    """One search whose answer is known."""

    terms: np.ndarray
    """(spans, terms)."""
    overlaps: np.ndarray
    """(spans,) IoU with the nearest right answer."""

    @classmethod
    def of(cls, spans: SpanTerms, hints: Hints, truths: Sequence[Span], usual: Weights = WEIGHTS) -> "Trial":
        terms, table = spans.terms(hints), spans.table(hints, usual)
        firsts, lengths = np.nonzero(table > -np.inf)
        times = spans.all_seconds[firsts, lengths]
        overlaps = np.max([iou(times, truth) for truth in truths], axis=0)
        kept = np.union1d(np.argsort(-table[firsts, lengths])[:_KEPT], np.argsort(-overlaps)[: _KEPT // 5])
        columns = [np.broadcast_to(terms[name], table.shape)[firsts[kept], lengths[kept]] for name in asdict(WEIGHTS)]
        return cls(np.column_stack(columns).astype(np.float32), overlaps[kept].astype(np.float32))


def fit_weights(trials: Sequence[Trial], inertia: float, start: Weights = WEIGHTS) -> Weights:
    """`inertia` is the cost in log-likelihood of moving a weight from `start` by one over its term's spread."""
    usual, spreads = start.vector(), np.mean([trial.terms.std(0) for trial in trials], axis=0) + 1e-3

    def cost(moves: np.ndarray) -> tuple[float, np.ndarray]:
        total, slopes = inertia * moves @ moves, 2 * inertia * moves
        for trial in trials:
            any_span = trial.terms @ (usual + moves / spreads).astype(np.float32)
            right_span = any_span + _SHARPNESS * (trial.overlaps - 1)
            total += logsumexp(any_span) - logsumexp(right_span)
            slopes += (softmax(any_span) - softmax(right_span)) @ trial.terms / spreads
        return total / len(trials), slopes / len(trials)

    moves = minimize(cost, np.zeros(len(usual)), jac=True, method="L-BFGS-B", options={"ftol": 1e-5}).x
    return Weights(*(usual + moves / spreads).round(2).tolist())
