"""Zero-shot grounding: find the rows that a sentence fits best, then bound each of those peaks.

Every step looks only at nearby rows, so an excerpt gives the same moments as its whole video.
"""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from timespot.core.errors import TimespotError
from timespot.core.grounder import Answer, Grounder, row_curve, sigmoid
from timespot.core.rows import Features, unit
from timespot.core.spans import Span
from timespot.models.encoder.text import Text, tower
from timespot.search.steps.placing import StepEvidence
from timespot.search.zero_shot import bounds, keyrows
from timespot.search.zero_shot.actions import Action, ActionKinds
from timespot.search.zero_shot.picture import blur_within_shots, changes, moving_mean, scene_starts
from timespot.search.zero_shot.searched import Searched
from timespot.search.zero_shot.wording import Descriptions

log = logging.getLogger(__name__)

_BACKGROUND = Path(__file__).with_name("background.txt")


@dataclass(frozen=True)
class Scoring:
    scene_blur: float = 2.0
    """Seconds over which a row is averaged with those that look like it, to choose between scenes."""
    detail_blur: float = 1.0
    """The same to choose within a scene, where actions may be brief."""
    same_scene: float = 0.9
    """The cosine to a scene's mean below which another scene begins."""
    rivals: int = 8
    """Everyday sentences that fit a scene best. Its bar lies halfway between their mean and that of all."""
    nearest: int = 10
    """Everyday sentences most like the query."""
    generic: float = 0.3
    """The share of what the query has in common with those that is taken out of it."""
    margin: float = 0.053
    """The cosine above the bar that counts as log-odds of 0, from which `Searched.line` is measured."""
    unit: float = 0.03
    """The cosine that is worth one in log-odds."""


@dataclass(frozen=True)
class Ranking:
    """What is decided for each sentence, and so is no part of the keys."""

    name_words: int = 2
    """A query this short names a thing. It fits every picture less well than a sentence does, busy ones most of all."""
    name_lift: float = 0.6
    """So it gains these log-odds."""
    name_relief: float = 0.5
    """And it is spared this share of the amount by which a row's bar exceeds its surroundings'."""
    surroundings: float = 60.0
    """Seconds on each side."""
    cut: float = 0.2
    """The cosine lost at a cut, which ends a name's moment. An action may run over several shots."""
    mean_share: float = 0.5
    """A moment's fit lies this far from its best row's to its mean row's. One row can be lucky."""
    length: float = 0.12
    """Log-odds for each unit of the logarithm of its length over `full_length`."""
    full_length: float = 30.0
    """Seconds beyond which more rows are no more evidence."""
    spare_peaks: int = 16
    """At most this many more peaks are bounded than moments are wanted."""


RANKING = Ranking()


@dataclass(frozen=True)
class Aim:
    """What bounding needs to know of the thing sought."""

    direction: np.ndarray
    """Its product with a unit row, over `Scoring.unit`, is in log-odds."""
    action: Action
    ends_at_cuts: bool


@dataclass(frozen=True)
class Prepared:
    stored: Features
    """As they were given."""
    features: Features
    """With unit rows, blurred for detail."""
    scene_starts: np.ndarray
    keys: np.ndarray
    """(rows, width + 1): their product with a query vector is the log-odds of a match."""
    bar_excess: np.ndarray
    """(rows,) in log-odds, over the mean of the surroundings."""

    @cached_property
    def changes(self) -> np.ndarray:
        """Needed only to bound a moment, and most stretches of a large library are just surveyed."""
        return changes(unit(self.stored.rows), self.stored.stride)


class ZeroShot(Grounder):
    def __init__(self, encoder: str, scoring: Scoring | None = None, weights: bounds.Weights = bounds.WEIGHTS) -> None:
        self._encoder, self.text = encoder, Descriptions(encoder)
        self.scoring, self.weights = scoring or Scoring(), weights
        self.reach = bounds.REACH + 2 * self.scoring.scene_blur
        recipe = repr((encoder, _BACKGROUND.read_text("utf-8"), self.scoring, keyrows.RULE))
        self.identity = hashlib.sha256(recipe.encode()).hexdigest()
        self._last_query: tuple[np.ndarray, np.ndarray] | None = None

    @cached_property
    def _background(self) -> np.ndarray:
        return tower(self._encoder).remembered_vectors(_BACKGROUND.read_text("utf-8").splitlines())

    @cached_property
    def actions(self) -> ActionKinds:
        return ActionKinds(self._encoder)

    def warm_up(self) -> None:
        """Do now what would otherwise delay the first search."""
        _ = self._background, self.actions

    def check_width(self, width: int) -> None:
        if width != (own := self._background.shape[1]):
            raise TimespotError(f"These features have {width} numbers a row, but those of {self._encoder} have {own}.")

    def _keys(self, rows: np.ndarray, stride: float) -> np.ndarray:
        self.check_width(rows.shape[1])
        return self._with_bars(blur_within_shots(rows, self.scoring.scene_blur / stride))

    def _with_bars(self, rows: np.ndarray) -> np.ndarray:
        """Some scenes resemble every sentence. The bar that a sentence must clear is higher for those."""
        scoring, usual = self.scoring, rows @ self._background.T
        best = np.partition(usual, -scoring.rivals, axis=1)[:, -scoring.rivals :]
        bar = (best.mean(1) + usual.mean(1)) / 2 + scoring.margin
        keys = np.empty((len(rows), rows.shape[1] + 1), rows.dtype)
        keys[:, :-1], keys[:, -1] = rows, -bar
        return np.divide(keys, scoring.unit, out=keys)

    def picture_fits(self, vectors: np.ndarray, text: Text) -> np.ndarray:
        """The log-odds of pictures taken one by one."""
        return self._with_bars(unit(vectors)) @ self.query_vector(text)

    def prepare(self, features: Features) -> Prepared:
        rows, stride = unit(features.rows), features.stride
        keys, detail = self._keys(rows, stride), blur_within_shots(rows, self.scoring.detail_blur / stride)
        starts = scene_starts(unit(keys[:, :-1]), self.scoring.same_scene)
        excess = moving_mean(keys[:, -1], round(RANKING.surroundings / stride)) - keys[:, -1]
        return Prepared(features, replace(features, rows=detail), starts, keys, excess)

    def keys(self, features: Features) -> tuple[np.ndarray, np.ndarray]:
        keys = self._keys(unit(features.rows), features.stride)
        chosen = keyrows.choose(unit(keys[:, :-1]), features.stride)
        return features.seconds(chosen + 0.5), keys[chosen]

    def best_fit(self, features: Features, text: Text) -> float:
        """The highest log-odds of a few rows, with nothing prepared. A name gets the benefit of the doubt."""
        heights = self._keys(unit(features.rows), features.stride) @ self.query_vector(text)
        return float(heights.max()) + 2 * RANKING.name_lift * _is_name(text)

    def query_vector(self, text: Text) -> np.ndarray:
        """Less some of what it shares with the nearest everyday sentences, so that its particulars count for more."""
        if (last := self._last_query) is None or last[0] is not text.vector:  # a search asks for it in every video
            nearest = self._background[np.argsort(self._background @ text.vector)[-self.scoring.nearest :]]
            shared = nearest.mean(0) - self._background.mean(0)
            last = self._last_query = text.vector, np.append(text.vector - self.scoring.generic * shared, np.float32(1))
        return last[1]

    def survey(self, video: Prepared, text: Text) -> tuple[float, Searched]:
        """The log-odds that no moment can exceed, before the line for a match is taken off; and what draws it."""
        fits = self.fits(video, text)
        return float(fits.max()), searched_in(video, fits)

    def fits(self, video: Prepared, text: Text) -> np.ndarray:
        """Each row's log-odds. The keys say how high a scene's best row is, and plain similarity which row that is."""
        query, starts = self.query_vector(text), video.scene_starts
        similarity = video.features.rows @ query[:-1] / self.scoring.unit
        heights = video.keys @ query
        if _is_name(text):
            heights = heights + RANKING.name_lift + RANKING.name_relief * video.bar_excess
        lifts = np.maximum.reduceat(heights, starts) - np.maximum.reduceat(similarity, starts)
        return similarity + lifts.repeat(np.diff(starts, append=len(similarity)))

    def aim(self, text: Text) -> Aim:
        return Aim(self.query_vector(text)[:-1], self.actions.of(text.vector), _is_name(text))

    def peak(self, video: Prepared, aim: Aim, row: int, free: np.ndarray) -> tuple[int, bounds.Peak]:
        """What bounding needs to know around a row, and the row from which that counts."""
        features, query = video.features, aim.direction
        reach, taken = max(1, round(bounds.REACH / features.stride)), np.flatnonzero(~free)
        low, high = max(0, row - reach), min(len(features), row + reach + 1)
        room = range(taken[taken < row].max(initial=low - 1) + 1 - low, taken[taken > row].min(initial=high) - low)
        if aim.ends_at_cuts:
            cuts = np.flatnonzero(video.changes[0, low : high + 1] > RANKING.cut)
            room = range(cuts[cuts <= row - low].max(initial=room.start), cuts[cuts > row - low].min(initial=room.stop))
        rows, picture = features.rows[low:high], video.keys[row, :-1]
        return low, bounds.Peak(
            row=row - low,
            similarity=rows @ query / self.scoring.unit,
            height=picture @ query,
            changes=video.changes[:, low : high + 1],
            room=room,
            stride=features.stride,
            action=aim.action,
        )

    def ground(self, video: Prepared, texts: Sequence[Text], top: int) -> list[Answer]:
        return [self.moments(video, self.aim(text), self.fits(video, text), top) for text in texts]

    def moments(self, video: Prepared, aim: Aim, fits: np.ndarray, top: int) -> Answer:
        """The best peaks of any (rows,) log-odds, bounded."""
        searched, features = searched_in(video, fits), video.features
        spans, span_fits = self._best_moments(video, aim, fits, top)
        curve = row_curve(features, sigmoid(fits - searched.line))
        return Answer(features.seconds(spans), sigmoid(span_fits - searched.line), curve, None, searched)

    def _best_moments(self, video: Prepared, aim: Aim, fits: np.ndarray, top: int) -> tuple[np.ndarray, np.ndarray]:
        """Spans in rows and their fits, best first. No moment fits better than its peak, which ends the search."""
        free, spans, span_fits = np.ones(len(fits), bool), list[np.ndarray](), list[float]()
        while len(spans) < top + RANKING.spare_peaks and free.any():
            row = int(np.where(free, fits, -np.inf).argmax())
            if len(spans) >= top and fits[row] <= sorted(span_fits)[-top]:
                break
            low, peak = self.peak(video, aim, row, free)
            spans.append(low + bounds.span_around(peak, self.weights))
            span_fits.append(moment_fit(video.features, fits, Span(*video.features.seconds(spans[-1]))))
            free[int(spans[-1][0]) : int(np.ceil(spans[-1][1]))] = False
        best = np.argsort(np.negative(span_fits), kind="stable")[:top]
        return np.array(spans)[best], np.array(span_fits)[best]

    def step_evidence(self, features: Features, texts: Sequence[Text]) -> StepEvidence:
        from timespot.search.steps.untaught import step_evidence  # loads SciPy, which a search never needs

        keys = self._keys(unit(features.rows), features.stride)
        fits = np.stack([self.query_vector(text) for text in texts]) @ keys.T
        scenes = len(scene_starts(unit(keys[:, :-1]), self.scoring.same_scene))
        fits += RANKING.name_lift * np.array([[_is_name(text)] for text in texts])
        clearances = fits.max(1) - [Searched(features.duration, scenes, usual).line for usual in np.median(fits, 1)]
        lasting = np.array([self.actions.of(text.vector).lasting for text in texts])
        return step_evidence(features, fits, clearances, np.stack([text.vector for text in texts]), lasting)


def searched_in(video: Prepared, fits: np.ndarray) -> Searched:
    return Searched(len(fits) * video.features.stride, len(video.scene_starts), float(np.median(fits)))


def _is_name(text: Text) -> bool:
    return len(text.sentence.split()) <= RANKING.name_words


def moment_fit(features: Features, fits: np.ndarray, span: Span) -> float:
    """A span's log-odds, from those of its rows."""
    inside = fits[features.rows_in(span)]
    brevity = np.log(min(1, max(span.length, features.stride) / RANKING.full_length))
    return float(inside.max() + RANKING.mean_share * (inside.mean() - inside.max()) + RANKING.length * brevity)


@cache
def zero_shot(encoder: str) -> ZeroShot:
    return ZeroShot(encoder)


@cache
def zero_shot_for(encoder: str, width: int) -> ZeroShot | None:
    """None, with a warning, for features whose text tower is not to be had."""
    try:
        zero_shot(encoder).check_width(width)
    except TimespotError as error:
        log.warning("Going by notes and examples alone. %s", error)
        return None
    return zero_shot(encoder)
