"""How far a likeness can be believed. Where examples have a say it sets the score, and elsewhere the sentence does."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from timespot.core.grounder import MATCH, MATCH_ODDS, Answer, Calibration, logit, sigmoid
from timespot.core.spans import Span, iou
from timespot.search.by_example.spans import SpanTerms
from timespot.search.by_example.target import LEAST_SAY, Target
from timespot.search.by_example.template import centred, mean_picture
from timespot.search.decoding import safest_spans
from timespot.search.zero_shot.method import Prepared, is_name


class Cues(NamedTuple):
    """About a span, and the template's log-odds for it."""

    likeness: float
    """Minus the log of the cosine lost to the nearest example, each less its surroundings. Unlike lengths lose too."""
    lead: float
    """Over the best other place in its video, apart from the examples themselves."""
    behind: float
    """The same, where that is negative."""
    shortfall: float
    """How much worse the sentence fits it than it fits the examples. The same move with another thing falls short."""
    explained: float
    """Whether it has a note on something else, or is the run-up or aftermath of a better span. It is then no match."""


class Weights(NamedTuple):
    """Log-odds that a span overlaps a true occurrence, as `benchmarks/fitting/likeness.py` fits them."""

    base: float = -1.28
    cues: Cues = Cues(1.7, 0.45, 0.16, -0.62, -1.03)
    photo: tuple[float, ...] = -0.3, 0.7, -1.83
    """For a photo: the base, and the weights of its fit and of the root of its gap to the best in its video."""
    among_many: float = -1.0
    """For a video that is one of many from the examples' setting. One that was asked about by name is likelier."""


WEIGHTS = Weights()
_STARTS, _STARTS_PER_MOMENT = 1024, 32  # the likeliest cells, at which a span may begin


class Compared:
    """One video against all that is known of what is sought."""

    def __init__(self, target: Target, video: Prepared) -> None:
        self._target, self.features, self.say = target, video.features, target.say(video.features)
        self.fits, self.penalties = target.fits(video), target.penalties(video.features)
        self.terms: SpanTerms | None = None
        self._cues: dict[Span, Cues] = {}
        if target.template and (self.say.max() >= LEAST_SAY or not target.is_plain):
            self._rows = centred(self.features, target.shown.usual)
            hints = target.trust * self.fits - self.penalties + np.log(self.say + LEAST_SAY)
            self.terms = terms = SpanTerms(self.features, self._rows, target.template, hints)
            self._table, starts = terms.table(), np.arange(terms.count)[:, None]
            spans = terms.seconds(np.stack(np.broadcast_arrays(starts, starts + terms.lengths), axis=-1))
            own = target.template.own_spans(self.features.content)
            are_new = np.all([self._table > -np.inf, *(iou(spans, span) == 0 for span in own)], axis=0)
            lengths = np.column_stack([np.where(each, self._table, -np.inf).argmax(1) for each in (are_new, True)])
            self._spans, self._heights = spans[starts, lengths], self._table[starts, lengths]
            self._are_new = are_new[starts, lengths]
            """These are for two spans from each start: the likeliest that overlaps no example, and the likeliest."""

    def spans(self, top: int) -> list[Span]:
        """The template's."""
        if not self.terms:
            return []
        starts = np.argsort(-self._heights[:, 1], kind="stable")[: _STARTS + _STARTS_PER_MOMENT * top]
        cells = safest_spans(self._table[starts], starts, self.terms.lengths, top)
        return list(map(Span._make, self.terms.seconds(cells).tolist()))

    def cues(self, span: Span) -> Cues:
        """They are asked for twice: to choose among this video's spans, and to score those among all."""
        return self._cues.get(span) or self._cues.setdefault(span, self._cues_of(span))

    def _cues_of(self, span: Span) -> Cues:
        assert self.terms
        target, heights, overlaps = self._target, self._heights, iou(self._spans, span)
        are_same = overlaps >= min(0.3, overlaps.max())
        height = heights[are_same & self._are_new if (are_same & self._are_new).any() else are_same].max()
        lead = height - heights[(overlaps == 0) & self._are_new].max(initial=heights.min())
        is_near = iou(self._spans, np.add(span, np.array([-0.5, 0.5]) * self.terms.template.seconds)) > 0
        own = self._rows[self.features.rows_in(span)].mean(0)
        insides = np.array([example.parts[0] for example in target.examples])
        cosine = (insides @ own / np.maximum(np.vecdot(insides, insides), own @ own).clip(1e-9)).max()
        shortfall = np.clip(target.shortfall(mean_picture(self.features, span)), -0.5, 3)
        is_noted = any(span.start <= t <= span.end for t in target.advice.otherwise.get(self.features.content, ()))
        is_explained = is_noted or (heights[is_near & (overlaps == 0)] > height).any()
        leads = np.clip(lead, 0, 6), np.clip(lead, -5, 0)
        return Cues(-np.log(1.02 - cosine), *leads, shortfall, is_explained)


class Confidence(Calibration):
    """For one question in one search."""

    def __init__(
        self, target: Target, searched: Sequence[Prepared], seconds: float, compared: Callable[[Prepared], Compared]
    ) -> None:
        self._target, self._searched, self._compared, self._words = target, searched, compared, None
        if target.zero_shot and target.text and not target.shown.photos:
            self._words = target.zero_shot.calibration(searched, target.text, seconds)
        alike = len({video.features.content for video in searched if target.say(video.features).max() > 0.5})
        self._prior = WEIGHTS.base + WEIGHTS.among_many * (1 - 1 / max(1, alike))
        is_blind = not target.zero_shot  # it cannot look for what the examples do not show, so it never says no
        self.present = max(self._words.present if self._words else -np.inf, 0 if alike or is_blind else -np.inf)

    def log_odds(self, video: Prepared, answer: Answer) -> np.ndarray:
        """An excerpt is judged as part of its video. A thing that is plainly seen stays a match, however it looks."""
        seen = self._compared(next((each for each in self._searched if each.features.holds(video.features)), video))
        spans = list(map(Span._make, answer.spans.tolist()))
        rows = list(map(seen.features.rows_in, spans))
        penalties, say = (np.array([each[own].mean() for own in rows]) for each in (seen.penalties, seen.say))
        plain = self._words.log_odds(video, answer) - penalties if self._words else np.full(len(spans), -np.inf)
        if self._target.shown.photos:
            (base, fit, behind), best = WEIGHTS.photo, (seen.fits - seen.penalties).max()
            fits = np.array([(seen.fits - seen.penalties)[own].max() for own in rows])
            plain = base + fit * fits + behind * np.sqrt(best - fits)
        if not seen.terms:
            return plain
        cues = np.array(list(map(seen.cues, spans)))
        like = np.minimum(sigmoid(self._prior + cues @ WEIGHTS.cues - penalties), 1 - cues[:, -1] * (1.01 - MATCH))
        mixed = say.clip(LEAST_SAY**2) * like + (1 - say) * sigmoid(plain)
        is_thing = bool(self._target.text and is_name(self._target.text))
        scores = np.maximum(mixed, sigmoid(plain) * (is_thing & (plain >= MATCH_ODDS)))
        ceiling = 1 if self._target.shown.moments else MATCH + 0.99 * (self._target.advice.ceiling - MATCH)
        return logit(np.where(say < LEAST_SAY, scores, np.interp(scores, (0, MATCH, 1), (0, MATCH, ceiling))))
