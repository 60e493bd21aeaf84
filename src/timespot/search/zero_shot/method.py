"""Zero-shot grounding: find the rows that a sentence fits best, then bound each of those peaks.

Every step looks only at nearby rows, so an excerpt gives the same moments as its whole video.
"""

import hashlib
import logging
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from timespot.core.encoder import Text
from timespot.core.errors import NoTextTower, TimespotError
from timespot.core.grounder import Answer, Calibration, Grounder, StepEvidence, row_curve, sigmoid
from timespot.core.rows import Features, unit
from timespot.core.spans import Span
from timespot.models.encoder.base import USUAL_TEMPERATURE
from timespot.models.encoder.registry import encoder_named
from timespot.models.encoder.text import tower
from timespot.search.english.descriptions import as_description
from timespot.search.steps import untaught
from timespot.search.steps.placing import uncalibrated
from timespot.search.zero_shot import bounds, confidence, keyrows
from timespot.search.zero_shot.rows import blur_within_shots, change_across, moving_mean, scene_starts
from timespot.search.zero_shot.things import name_in, things_in

log = logging.getLogger(__name__)

BACKGROUND = Path(__file__).with_name("background.txt")
"""Everyday sentences, against which a picture's cosine to a query is measured."""
NOUNS = Path(__file__).with_name("nouns.txt")
"""Everyday things, against which its cosine to a thing is measured."""


@dataclass(frozen=True)
class Scoring:
    blur: float = 2.0
    """Seconds over which a row is averaged with those that look like it."""
    same_shot: float = 0.2
    """The loss of cosine at which a neighbour's weight in that falls to 1/e."""
    same_scene: float = 0.9
    """The cosine to a scene's mean below which another scene begins."""
    rivals: int = 8
    """Everyday sentences that fit a row best. Its bar is the average of two means: of those, and of them all."""
    surroundings: float = 60.0
    """Seconds on each side. Half of a row's bar is theirs: a busy picture fits everything, but also shows more."""
    generic: float = 0.3
    """The share of what a query has in common with the nearest everyday sentences that is taken out of it."""
    margin: float = 0.03
    """The cosine above the bar that is a fit of 0. A name's bar is the mean cosine to the everyday things."""
    unit: float = 0.03
    """The cosine that is worth a fit of one."""
    cut: float = 0.2
    """The cosine lost at a cut, which ends a name's moment. An action may run over several shots."""
    flank: float = 12.0
    """Seconds from a better row within which a row is only on its flank, and so no new place to look for an action."""
    on_flank: float = 0.3
    """The fit that it loses by that. If the fit falls as far below it between the two, it is another occurrence."""


SCORING = Scoring()


class Prepared:
    """A video, and what follows from its rows alone."""

    def __init__(self, features: Features, background: np.ndarray | None = None) -> None:
        self.features, self._background = features, background

    @cached_property
    def rows(self) -> np.ndarray:
        """Of length 1, and blurred."""
        return blur_within_shots(unit(self.features.rows), SCORING.blur / self.features.stride, SCORING.same_shot)

    @cached_property
    def bars(self) -> np.ndarray:
        assert self._background is not None
        own = _bars(self.rows, self._background)
        return (own + moving_mean(own, round(SCORING.surroundings / self.features.stride))) / 2

    @cached_property
    def scene_starts(self) -> np.ndarray:
        return scene_starts(self.rows, SCORING.same_scene)

    @cached_property
    def changes(self) -> np.ndarray:
        """At each edge. It must show at once, and last: a hand that passes the lens counts for little."""
        rows, count = unit(self.features.rows), max(1, round(SCORING.blur / self.features.stride))
        return np.minimum(change_across(rows, 1), change_across(rows, count))

    def as_peaks(self, fits: np.ndarray) -> np.ndarray:
        """The fits, lowered on the flanks of better rows."""
        reach = round(SCORING.flank / self.features.stride)
        around = sliding_window_view(np.pad(fits, reach, "edge"), 2 * reach + 1) - fits[:, None]
        sides = np.stack([around[:, reach:], around[:, reach::-1]])
        is_joined = np.minimum.accumulate(sides, axis=2) > -SCORING.on_flank
        return fits - SCORING.on_flank * ((sides > 0) & is_joined).any((0, 2))

    def moments(self, fits: np.ndarray, top: int, *, ends_at_cuts: bool) -> list[tuple[Span, float]]:
        """The highest peaks of any (rows,) log-odds, each with its bounds. They do not overlap."""
        left, found = np.array(fits if ends_at_cuts else self.as_peaks(fits), float), list[tuple[Span, float]]()
        walls = (self.changes > SCORING.cut) & ends_at_cuts
        walls[-1] = True
        while len(found) < top and left[peak := int(left.argmax())] > -np.inf:
            room = range(np.flatnonzero(walls[: peak + 1]).max(initial=0), peak + 1 + walls[peak + 1 :].argmax())
            first, stop = bounds.span_around(fits, self.changes, peak, room, self.features.stride)
            found.append((Span(*self.features.seconds([first, stop]).tolist()), float(left[peak])))
            left[first:stop], walls[[first, stop]] = -np.inf, True
        return found


class Descriptions:
    """An encoder's text tower, given each question as a description."""

    def __init__(self, encoder: str) -> None:
        self.encoder = encoder

    def embed(self, sentences: Sequence[str], ids: Sequence[str] | None = None) -> list[Text]:
        return tower(self.encoder).embed([as_description(sentence) for sentence in sentences])


class ZeroShot(Grounder):
    reach = bounds.REACH

    def __init__(self, encoder: str) -> None:
        self._encoder, self.text = encoder, Descriptions(encoder)
        self._direction = lru_cache(1024)(self._query)  # a search asks for it in every video
        recipe = repr((encoder, BACKGROUND.read_text("utf-8"), SCORING, keyrows.RULE))
        self.identity = hashlib.sha256(recipe.encode()).hexdigest()

    @cached_property
    def _scale(self) -> float:
        """Of the sentences' vectors, which brings cosines to the scale of `SCORING`."""
        return USUAL_TEMPERATURE / encoder_named(self._encoder).temperature

    def _vector(self, sentence: str) -> np.ndarray:
        return self._scale * tower(self._encoder).embed([sentence])[0].vector

    @cached_property
    def _background(self) -> np.ndarray:
        return self._scale * tower(self._encoder).remembered_vectors(BACKGROUND.read_text("utf-8").splitlines())

    @cached_property
    def _any_thing(self) -> np.ndarray:
        return self._scale * tower(self._encoder).remembered_vectors(noun_captions()).mean(0)

    def load(self, width: int | None = None) -> np.ndarray:
        """The everyday sentences' vectors, if they suit rows of that width."""
        if width not in (None, own := self._background.shape[1]):
            raise TimespotError(f"These features have {width} numbers a row, but those of {self._encoder} have {own}.")
        return self._background

    def prepare(self, features: Features) -> Prepared:
        return Prepared(features, self.load(features.rows.shape[1]))

    def keys(self, features: Features) -> tuple[np.ndarray, np.ndarray]:
        video = self.prepare(features)
        chosen = keyrows.choose(video.rows, features.stride)
        return features.seconds(chosen + 0.5), np.column_stack([video.rows[chosen], -video.bars[chosen]]) / SCORING.unit

    def query_vector(self, text: Text) -> np.ndarray:
        """The last number says whether a picture's own bar applies."""
        return self._direction(text.sentence)

    def _query(self, sentence: str) -> np.ndarray:
        if name := name_in(sentence):
            return self._thing(name)
        return np.append(self._particular(sentence), np.float32(1))

    def _thing(self, name: str) -> np.ndarray:
        return np.append(self._vector(_caption(name)) - self._any_thing, np.float32(0))

    def _particular(self, sentence: str) -> np.ndarray:
        """The vector of a description, less some of what is generic in it, so that its particulars count for more."""
        vector, usual = self._vector(sentence), self._background
        nearest = usual[np.argsort(usual @ vector)[-SCORING.rivals :]]
        return vector - SCORING.generic * (nearest.mean(0) - usual.mean(0))

    def picture_fits(self, vectors: np.ndarray, text: Text) -> np.ndarray:
        """The fits of pictures taken one by one."""
        return _fits(unit(vectors), _bars(unit(vectors), self._background), self.query_vector(text))

    def row_fits(self, video: Prepared, text: Text) -> np.ndarray:
        """Each row against its own bar."""
        return _fits(video.rows, video.bars, self.query_vector(text))

    def fits(self, video: Prepared, text: Text) -> np.ndarray:
        """Each row's fit. The bars say how high a scene's best row is, and the plain cosine which row that is."""
        heights, starts = self.row_fits(video, text), video.scene_starts
        plain = heights + video.bars * self.query_vector(text)[-1] / SCORING.unit
        lifts = np.maximum.reduceat(heights, starts) - np.maximum.reduceat(plain, starts)
        return plain + lifts.repeat(np.diff(starts, append=len(plain)))

    def _things(self, texts: Sequence[Text]) -> list[list[np.ndarray]]:
        """For each sentence, the query vectors of the things that it names. They are embedded side by side."""
        names = [[name] if (name := name_in(text.sentence)) else things_in(text.sentence) for text in texts]
        tower(self._encoder).embed([_caption(name) for each in names for name in each])
        return [list(map(self._thing, each)) for each in names]

    def cues(self, fitted: dict[Prepared, np.ndarray], text: Text, seconds: float) -> confidence.Cues:
        things = [partial(_fits, bars=0, query=query) for query in self._things([text])[0]]
        return confidence.cues_of(fitted, things, seconds)

    def calibration(self, searched: Iterable[Prepared], text: Text, seconds: float) -> Calibration:
        with ThreadPoolExecutor(1) as pool:
            pool.submit(self._things, [text])  # on another core, while this one finds and reads the videos
            fitted = {video: self.fits(video, text) for video in searched}
        if not fitted:
            return Calibration()
        weights = confidence.THING if is_name(text) else confidence.ACTION
        cues, is_calibrated = self.cues(fitted, text, seconds), encoder_named(self._encoder).is_calibrated
        return confidence.Confidence(weights, cues, fitted, partial(self.fits, text=text), is_calibrated=is_calibrated)

    def ground(self, video: Prepared, texts: Sequence[Text], top: int) -> list[Answer]:
        def answer(text: Text) -> Answer:
            fits = self.fits(video, text)
            spans, log_odds = zip(*video.moments(fits, top, ends_at_cuts=is_name(text)), strict=True)
            return Answer(np.array(spans), sigmoid(log_odds), row_curve(video.features, sigmoid(fits)))

        return list(map(answer, texts))

    def step_evidence(self, features: Features, texts: Sequence[Text]) -> StepEvidence:
        video, named = self.prepare(features), self._things(texts)
        fits = _fits(video.rows, video.bars[:, None], np.stack([self.query_vector(text) for text in texts], 1)).T
        seen = iter(_fits(video.rows, 0, np.reshape([*chain(*named)], (-1, video.rows.shape[1] + 1)).T).max(0))
        things = [min(islice(seen, len(each)), default=0) for each in named]
        evidence = untaught.step_evidence(features, fits, np.stack([text.vector for text in texts]), np.array(things))
        return evidence if encoder_named(self._encoder).is_calibrated else uncalibrated(evidence)


def is_name(text: Text) -> bool:
    return name_in(text.sentence) is not None


def _caption(thing: str) -> str:
    return f"a photo of a {thing}."


def noun_captions() -> list[str]:
    return list(map(_caption, NOUNS.read_text("utf-8").splitlines()))


def _bars(rows: np.ndarray, background: np.ndarray) -> np.ndarray:
    """Some pictures resemble every sentence. The cosine that a query must clear is higher for those."""
    usual = rows @ background.T
    return (np.partition(usual, -SCORING.rivals, axis=1)[:, -SCORING.rivals :].mean(1) + usual.mean(1)) / 2


def _fits(rows: np.ndarray, bars: np.ndarray | float, query: np.ndarray) -> np.ndarray:
    """(rows,) for a query, or (rows, n) for n of them in columns."""
    return (rows @ query[:-1] - bars * query[-1] - SCORING.margin) / SCORING.unit


@cache
def zero_shot(encoder: str) -> ZeroShot:
    return ZeroShot(encoder)


@cache
def zero_shot_for(encoder: str, width: int) -> ZeroShot | None:
    """None for features that have no text tower; and, with a warning, if theirs is not to be had."""
    try:
        zero_shot(encoder).load(width)
    except NoTextTower:
        return None
    except TimespotError as error:
        log.warning("Going by notes and examples alone. %s", error)
        return None
    return zero_shot(encoder)
