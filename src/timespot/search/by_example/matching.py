"""A template's best moments in one video, and how likely each is to be what was sought."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from timespot.core.spans import Span, iou
from timespot.search.by_example.spans import SpanTerms
from timespot.search.decoding import safest_spans


@dataclass(frozen=True)
class Calibration:
    """In log-odds of a match, measured like zero-shot's from `Searched.line`."""

    base: float = -3.6
    odds: float = 0.3
    """For each unit of the span model's log-odds, summed over the spans that are nearly the moment."""
    cosine: float = 2.0
    """For each unit of the mean cosine of its rows to the template."""
    copy: tuple[float, float] = 0.5, 8.0
    """Beyond the first of these cosines, footage nearly repeats the examples, and each unit adds the second as well."""
    most: float = 3.0
    """What no moment reaches by likeness. One whose note holds the very words does."""


CALIBRATION = Calibration()
_STARTS = 1024  # cells that may begin a span, besides those for each moment wanted
_STARTS_PER_MOMENT = 32
_NEARLY = 0.3  # the IoU above which two spans are nearly one moment
_BEHIND = 2.0  # log-odds by which a span that is known to be something else trails the best of the others


class Match(NamedTuple):
    span: Span
    odds: float
    cosine: float
    is_fringe: bool
    """It lies next to a better one."""

    @property
    def log_odds(self) -> float:
        plain = CALIBRATION.base + CALIBRATION.odds * self.odds + CALIBRATION.cosine * self.cosine
        plain += CALIBRATION.copy[1] * max(0, self.cosine - CALIBRATION.copy[0])
        return min(plain, CALIBRATION.most * float(np.tanh(max(plain, 0) / CALIBRATION.most)))


def best_matches(terms: SpanTerms, table: np.ndarray, top: int, taken: Sequence[Span] = ()) -> list[Match]:
    """Up to `top` that do not overlap. Those that `taken` spans overlap resemble only themselves, and are held back."""
    table = _held_back(terms, table, taken) if taken else table
    starts = np.argsort(-table.max(1), kind="stable")[: _STARTS + _STARTS_PER_MOMENT * top]
    table, matches = table[starts], list[Match]()
    cells = np.stack(np.broadcast_arrays(starts[:, None], starts[:, None] + terms.lengths), axis=-1)
    for chosen in safest_spans(table, starts, terms.lengths, top):
        span, near = Span(*terms.seconds(chosen).tolist()), table[iou(cells, chosen) > _NEARLY]
        odds = near.max() + np.log(np.exp(near - near.max()).sum() / terms.typical)
        cosine = terms.cosines[terms.features.rows_in(span)].mean()
        is_free, reach = (
            all(iou(span, other) == 0 for other in taken),
            terms.typical * terms.cell * terms.features.stride / 2,
        )
        is_fringe = any(iou((span.start - reach, span.end + reach), better.span) > 0 for better in matches)
        matches.append(Match(span, float(odds), float(cosine) * is_free, is_fringe))
    return matches


def _held_back(terms: SpanTerms, table: np.ndarray, taken: Sequence[Span]) -> np.ndarray:
    overlapping = np.any([iou(terms.all_seconds, span) > 0.1 for span in taken], axis=0)
    best_other = table[~overlapping].max(initial=-np.inf)
    return np.where(overlapping, np.minimum(table, best_other - _BEHIND), table) if best_other > -np.inf else table
