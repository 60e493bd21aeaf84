"""The seam between the methods and everything that uses them. NumPy only."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from timespot.core.encoder import Text, TextSource
from timespot.core.errors import TimespotError
from timespot.core.rows import Features
from timespot.core.spans import Evidence, Span

MATCH = 0.7
"""The score from which a moment is likely enough to rely on."""
MATCH_ODDS = math.log(MATCH / (1 - MATCH))
ALMOST_A_MATCH = MATCH_ODDS - 0.05
DOUBTFUL = -0.8
"""The log-odds below which a moment is no reason to think that the thing happened."""
Verdict = Literal["found", "unsure", "absent"]
CURVE_SPANS = 20
"""Spans from which a curve is drawn, for a method that scores no rows."""


@dataclass(frozen=True)
class Answer:
    spans: np.ndarray
    """(n, 2) seconds, best first."""
    scores: np.ndarray
    """(n,) falling, in [0, 1]."""
    curve: np.ndarray | None = None
    """(m, 2) times and scores in [0, 1] across the video, from methods that score every row."""
    windows: np.ndarray | None = None
    """(k, 2) seconds: what the method's pre-filter let through, best first."""
    evidence: Sequence[tuple[Evidence, ...]] | None = None
    """For each span, from a method that may have more to go by than the sentence."""
    examples: Sequence[Span] = ()
    """The moments of this video that it was given to go by. They are no measure of how well another should fit."""

    def __post_init__(self) -> None:
        spans, scores = self.spans, self.scores
        are_arrays = isinstance(spans, np.ndarray) and isinstance(scores, np.ndarray)
        if not (are_arrays and spans.shape == (len(scores), 2)) or (scores < 0).any() or (scores > 1.001).any():
            raise TimespotError("A method's Answer needs NumPy arrays: (n, 2) spans, and n scores from 0 to 1.")

    def curve_over(self, times: np.ndarray, stride: float) -> np.ndarray:
        """`curve` or, from a method that scores only spans, each of `times` with its best span's score."""
        if self.curve is not None:
            return self.curve
        inside = (times[:, None] + stride > self.spans[:, 0]) & (times[:, None] < self.spans[:, 1])
        return np.column_stack([times, (inside * self.scores).max(1)])


class Calibration:
    """From a grounder's scores to probabilities, for one sentence in one search. This one takes them as they are."""

    present: float = -math.inf
    """The log-odds that the thing happened at all, from a method that may know that without knowing where."""

    def log_odds(self, video: Any, answer: Answer) -> np.ndarray:
        """For each span, that it overlaps a true occurrence."""
        return logit(answer.scores)

    def ceiling(self, video: Any) -> float:
        """Log-odds that no answer in a prepared video can exceed, if it can tell sooner than by answering."""
        return math.inf


@dataclass(frozen=True)
class StepEvidence:
    """A method's log-odds for a list of steps in one video."""

    features: Features
    """Gives the rows' times."""
    inside: np.ndarray
    """(steps, rows) that a row belongs to the step, against a pause."""
    begins: np.ndarray
    """(steps, rows + 1) that the step begins at an edge, against an ordinary edge."""
    ends: np.ndarray
    """(steps, rows + 1) likewise."""
    typical: np.ndarray
    """(steps,) the median of each step's length, in rows."""
    spread: float
    """The standard deviation of its logarithm."""
    skipped: np.ndarray
    """(steps,) that the step did not take place, before any row is seen."""
    pause: float
    """That a pause of up to a typical step's length comes before a step, against none."""
    plausible: float = 1.0
    """The probability that the list is about this video at all, before its order is considered."""
    rightness: np.ndarray | None = None
    """(steps, rows) that a step which is placed over a row is right. Where None or NaN, the odds above say that too."""
    is_calibrated: bool = True
    """If not, nothing is known of whether the list fits, and it is only placed."""
    moved: float = -10.0
    """That a step was done out of the list's order, at any one other place in it."""
    bounds: float = 1.0
    """The share of `begins` and `ends` that counts once the order is settled, which tells much of the same."""
    seen: np.ndarray | None = None
    """`inside` by the picture alone, if that also goes by where a step usually lies, which puts any list in order."""


class Grounder(ABC):
    text: TextSource
    identity: str
    """Changes whenever the answers could."""
    threshold: float = 0.5
    """The raw score that `answer` maps to 0.5."""
    reach: float = 600.0
    """Seconds of video to show it on each side of a candidate, when it is not shown the whole video."""
    enough_for_all: int = 0
    """The `top` from which no pre-filter keeps a part of the video from it."""
    reads_whole_videos: bool = False
    """Whether how it sees a part depends on all the rest. It is then given every row, and `Features.wanted`."""

    @abstractmethod
    def prepare(self, features: Features) -> Any:
        """Do all the work that does not depend on the sentence."""

    @abstractmethod
    def ground(self, video: Any, texts: Sequence[Text], top: int) -> list[Answer]:
        """Between one and `top` spans for each sentence, with raw scores."""

    def calibration(self, searched: Iterable[Any], text: Text, seconds: float) -> Calibration:
        """Given the prepared videos of a search, before any filter; or, of many seconds, the likeliest stretches."""
        return Calibration()

    def step_evidence(self, features: Features, texts: Sequence[Text]) -> StepEvidence:
        """Where the steps of a list may lie in a whole video. By default, judged by each one's own curve."""
        video, times = self.prepare(features), features.seconds(np.arange(len(features)))
        answers = (self.ground(video, [text], CURVE_SPANS)[0] for text in texts)
        return _from_curves(features, [answer.curve_over(times, features.stride) for answer in answers])

    def stand_in(self, sentence: str) -> "Grounder | None":
        """Another grounder that should answer this sentence in its place."""
        return None

    def answer(self, video: Any, texts: Sequence[Text], top: int) -> list[Answer]:
        """`ground`, with the odds of each score rescaled so that `threshold` becomes 0.5."""
        odds = self.threshold / (1 - self.threshold)
        return [
            replace(a, scores=a.scores / (a.scores + odds * (1 - a.scores))) for a in self.ground(video, texts, top)
        ]


def assign(grounder: Grounder, text: Text) -> tuple[Grounder, Text]:
    """The grounder that answers a sentence, and the sentence as that one reads it."""
    other = grounder.stand_in(text.sentence)
    return (other, other.text.embed([text.sentence])[0]) if other else (grounder, text)


@runtime_checkable
class Searchable(Protocol):
    """A grounder whose likely places can be found by inner product, and so kept in a vector index."""

    identity: str
    text: TextSource

    def keys(self, features: Features) -> tuple[np.ndarray, np.ndarray]:
        """Times (n,) and vectors (n, width) for a video."""

    def query_vector(self, text: Text) -> np.ndarray:
        """The (width,) vector to compare with the keys; or (n, width) for n different ways of looking."""


def sigmoid(values: ArrayLike) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(np.asarray(values, dtype=np.float64) / 2)


def logit(probabilities: ArrayLike) -> np.ndarray:
    """The inverse of `sigmoid`. Certainty becomes a large finite number, so that log-odds can be added."""
    return 2 * np.arctanh(np.clip(2 * np.asarray(probabilities, np.float64) - 1, -1 + 1e-16, 1 - 1e-16))


def row_curve(features: Features, scores: np.ndarray) -> np.ndarray:
    return np.stack([features.seconds(np.arange(len(features)) + 0.5), scores], axis=1)


def _from_curves(features: Features, curves: Sequence[np.ndarray]) -> StepEvidence:
    """For a method that says nothing about bounds: from each step's (n, 2) times and scores."""
    times = features.seconds(np.arange(len(features)) + 0.5)
    scores = np.stack([np.interp(times, *curve.T) for curve in curves])
    shares = np.log(scores / scores.max(1, keepdims=True).clip(1e-9) + 0.02)
    typical, no_cues = len(features) / len(curves), np.zeros((len(curves), len(features) + 1))
    return StepEvidence(
        features,
        inside=(shares - shares.mean(1, keepdims=True)) * 3 / typical,
        begins=no_cues,
        ends=no_cues,
        typical=np.full(len(curves), typical),
        spread=0.6,
        skipped=np.full(len(curves), -8.0),
        pause=0.0,
        rightness=logit(scores),
    )
