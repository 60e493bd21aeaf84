"""How far zero-shot's answers can be believed: the chance that the thing happened, times that of having found it.

Both are logistic models of a few cues about the best place in all that was searched. Other places score less by how
much worse they fit, so that the scores keep the order of the fits.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from timespot.core.grounder import ALMOST_A_MATCH, DOUBTFUL, Answer, Calibration, logit
from timespot.core.spans import Span

if TYPE_CHECKING:
    from timespot.search.zero_shot.method import Prepared


class Cues(NamedTuple):
    """About the row that fits best."""

    fit: float
    things: float
    """The fit of the least visible thing that the sentence names, around that row."""
    minutes: float
    """The logarithm of one more than the minutes searched. The more footage, the better something fits by chance."""
    lead: float
    """The logarithm of its second's share in a softmax of all the fits."""
    near: float
    """The log-odds of the share that the seconds around it have, in a sharper softmax."""
    distinct: float
    """The log-odds of its moment's share of the nearby footage that looks like it. In one setting it is low."""


@dataclass(frozen=True)
class Weights:
    """Log-odds for each unit of a cue or other term, as `benchmarks/fitting/verdicts.py` fits them."""

    present: Mapping[str, float]
    """That it happened at all."""
    right: Mapping[str, float]
    """If so, that a moment overlaps it."""


ACTION = Weights(
    present={"base": 2.82, "fit": 1.02, "things": 0.82, "minutes": -0.35},
    right={"base": 2.06, "lead": 0.52, "near": 0.39, "distinct": 0.17, "root_gap": -2.51},
)
THING = Weights(
    present={"base": 1.55, "fit": 2.08, "minutes": -0.58},
    right={"base": 1.24, "own_fit": 1.34, "gap": -0.75, "minutes": -0.64},
)
"""Things recur, so one loses nothing by being seen elsewhere too."""


@dataclass(frozen=True)
class Believing:
    near: float = 8.0
    """Seconds: the standard deviation of what counts as around a row."""
    surroundings: float = 120.0
    """Seconds on each side, in which footage may look like it."""
    alike: float = 0.08
    """The loss of cosine at which it does so e times less."""
    vague: float = 3.0
    """Seconds beyond a moment's bounds at which a row belongs to it e times less."""
    sure: float = 1.6
    """The log-odds of having happened that a match needs, whatever its odds of being in the right place."""
    unlikely: float = 0.7
    """Below these it is called absent. Most of what is asked for did happen, so they mean much evidence against."""


BELIEVING = Believing()
_AN_HOUR = math.log(61)

Fits = Callable[["Prepared"], np.ndarray]
"""Each row's fit to one sentence."""


def cues_of(fitted: Mapping[Prepared, np.ndarray], things: Sequence[Callable], seconds: float) -> Cues:
    """From the fits of what was searched, or of its likeliest parts. Each of `things` gives its fits to some rows."""
    video = max(fitted, key=lambda video: fitted[video].max())
    fits, features = fitted[video], video.features
    peak, times = int(fits.argmax()), features.seconds(np.arange(len(fits)) + 0.5)
    apart, every = np.abs(times - times[peak]), np.concatenate(list(fitted.values())) - fits[peak]
    around, nearby = np.exp(-((apart / BELIEVING.near) ** 2) / 2), apart <= BELIEVING.surroundings
    (((start, end), _),) = video.moments(fits, 1, ends_at_cuts=False)
    inside = np.exp(-np.maximum(start - times, times - end).clip(0) / BELIEVING.vague)
    alike = np.exp((video.rows[nearby] @ video.rows[peak] - 1) / BELIEVING.alike)
    seen = [float(thing(video.rows[apart <= BELIEVING.near / 2]).max()) for thing in things]
    return Cues(
        fit=float(fits[peak]),
        things=min(seen, default=0.0),
        minutes=math.log1p(seconds / 60),
        lead=-math.log(np.exp(2 * every).sum() * features.stride),
        near=_share(np.exp(3 * (fits - fits[peak])) @ around, np.exp(3 * every).sum()),
        distinct=_share(alike @ inside[nearby], alike.sum()),
    )


def _share(part: float, whole: float) -> float:
    return float(logit(np.clip(part / whole, 1e-4, 0.99)))


def terms_for(cues: Cues, fits: np.ndarray | float) -> dict[str, np.ndarray | float]:
    """For moments that fit so well. Not being the best at all may cost much, hence the root."""
    gaps = cues.fit - fits
    return cues._asdict() | {"base": 1, "own_fit": fits, "gap": gaps, "root_gap": np.sqrt(np.maximum(gaps, 0))}


def _summed(weights: Mapping[str, float], cues: Cues, fits: np.ndarray | float = 0.0) -> np.ndarray:
    terms = terms_for(cues, fits)
    return np.asarray(sum(weight * terms[name] for name, weight in weights.items()))


class Confidence(Calibration):
    """For one sentence in one search."""

    def __init__(
        self,
        weights: Weights,
        cues: Cues,
        fitted: Mapping[Prepared, np.ndarray],
        fits: Fits,
        *,
        is_calibrated: bool = True,
    ) -> None:
        """Where the weights are not for the encoder, the scores only rank, and say neither yes nor no."""
        self._weights, self._cues, self._fitted, self._fits = weights, cues, fitted, fits
        self._happened = float(_summed(weights.present, cues))
        self.present = self._happened - BELIEVING.unlikely
        # In a short clip any guess is likely to overlap what did happen, which is no reason to say that it happened.
        is_sure = _summed(weights.present, cues._replace(minutes=max(cues.minutes, _AN_HOUR))) >= BELIEVING.sure
        most = np.inf if is_sure else ALMOST_A_MATCH if self.present >= 0 else DOUBTFUL - 0.05
        if not is_calibrated:
            self.present, most = 0.0, 0.0
        self._held_back = max(0.0, float(self._believed(np.array(cues.fit))) - most)

    def of_fits(self, fits: np.ndarray) -> np.ndarray:
        """The log-odds of moments whose best rows fit so well."""
        return self._believed(fits) - self._held_back

    def _believed(self, fits: np.ndarray) -> np.ndarray:
        right = _summed(self._weights.right, self._cues, fits)
        log_chance = -np.logaddexp(0, -self._happened) - np.logaddexp(0, -right)
        return log_chance - np.log(np.maximum(-np.expm1(log_chance), 1e-300))

    def log_odds(self, video: Prepared, answer: Answer) -> np.ndarray:
        return self._of_spans(video, map(Span._make, answer.spans))

    def ceiling(self, video: Prepared) -> float:
        return float(self._of_spans(video, [video.features.span])[0])

    def _of_spans(self, video: Prepared, spans: Iterable[Span]) -> np.ndarray:
        """An excerpt is judged as part of its video, so that its moments score the same with a filter and without."""
        whole = next((whole for whole in self._fitted if whole.features.holds(video.features)), video)
        fits = self._fitted[whole] if whole in self._fitted else self._fits(video)
        fits = fits if self._weights is THING else whole.as_peaks(fits)
        return self.of_fits(np.array([fits[whole.features.rows_in(span)].max() for span in spans], float))
