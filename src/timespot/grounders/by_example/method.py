"""The grounder for one question that has examples: notes that say the same, photos, or moments pointed at.

Where the examples' template has a say, it finds and bounds moments. Elsewhere zero-shot does, as if there were none.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from timespot.common.errors import TimespotError
from timespot.encoders.text import NoText, Text
from timespot.grounders.base import Answer, Grounder, logit, row_curve, sigmoid
from timespot.grounders.by_example.brief import Brief
from timespot.grounders.by_example.matching import CALIBRATION, best_matches, weighted
from timespot.grounders.by_example.notebook import Notebook
from timespot.grounders.by_example.spans import WEIGHTS, SpanTerms, Weights
from timespot.grounders.by_example.template import centred
from timespot.grounders.searched import Searched
from timespot.grounders.zero_shot import bounds, keyrows
from timespot.grounders.zero_shot.method import Prepared, moment_fit, searched_in, zero_shot_for
from timespot.grounders.zero_shot.picture import moving_mean
from timespot.timeline.rows import Features, unit
from timespot.timeline.spans import Evidence, Span, iou


@dataclass(frozen=True)
class Blending:
    least_say: float = 0.3
    """The `Brief.say` from which the template proposes moments."""
    overruled: float = 3.0
    """Log-odds that zero-shot's own moments lose where the template has the full say, and has not chosen them."""
    sentence: float = 0.5
    """The share of the sentence's log-odds that is added to the template's."""
    something_else: float = 0.45
    """A note less like the sentence than this describes another moment, so its own footage is held back."""
    spare: int = 3
    """More spans are judged than are wanted, since a match depends on more than the span model."""
    same_moment: float = 0.2
    """The IoU above which the template's span and zero-shot's are one moment."""


BLENDING = Blending()
_SCENE_SECONDS = 30.0  # taken as the length of a scene where zero-shot does not count them


class _Found(NamedTuple):
    log_odds: float
    span: Span
    evidence: tuple[Evidence, ...]


class _Seen(NamedTuple):
    """One video against the brief. The arrays are (rows,)."""

    features: Features
    fits: np.ndarray
    corrections: np.ndarray
    say: np.ndarray


class ByExample(Grounder):
    """It shares zero-shot's prepared videos and vector index; for features with no text tower it has plain ones."""

    text = NoText("")

    def __init__(self, brief: Brief, weights: Weights = WEIGHTS) -> None:
        self.brief, self._weights = brief, weighted(weights, max(brief.support, not brief.zero_shot), brief.trust)
        if not (brief.aim or brief.template):
            raise TimespotError("Neither the encoder nor any note's footage can be read. Index the videos again.")
        self.identity = brief.zero_shot.identity if brief.zero_shot else f"pictures {keyrows.RULE}"
        self.reach = max(bounds.REACH, 6 * brief.template.seconds if brief.template else 0)

    def prepare(self, features: Features) -> Prepared | Features:
        return self.brief.zero_shot.prepare(features) if self.brief.zero_shot else features

    def keys(self, features: Features) -> tuple[np.ndarray, np.ndarray]:
        if self.brief.zero_shot:
            return self.brief.zero_shot.keys(features)
        rows = centred(features, np.zeros_like(self.brief.usual))
        chosen = keyrows.choose(unit(rows), features.stride)
        return features.seconds(chosen + 0.5), np.pad(rows[chosen], ((0, 0), (0, 1)))

    def query_vector(self, text: Text) -> np.ndarray:
        """One for the sentence and the photos, and two for the template: in any setting, and in its own."""
        brief = self.brief
        ways = [np.append(brief.aim.direction, brief.text is not None)] if brief.aim else []
        if brief.template:
            direction, setting = brief.template.directions[0], unit(brief.settings.mean(0))
            ways += [np.append(direction + share * setting, 0) for share in ((0.3, 1) if brief.zero_shot else (0,))]
        return np.array(ways, np.float32)

    def ground(self, video: Prepared | Features, texts: Sequence[Text], top: int) -> list[Answer]:
        """The brief says what is sought, so the texts are not read."""
        features = video.stored if isinstance(video, Prepared) else video
        if isinstance(video, Prepared) and self.brief.aim:
            fits = self.brief.fits(video)
            searched = searched_in(video, fits * self.brief.trust)
        else:
            fits, seconds = np.zeros(len(features)), len(features) * features.stride
            searched = Searched(seconds, seconds / _SCENE_SECONDS, 0.0)
        seen = _Seen(features, fits, self.brief.corrections(features), self.brief.say(features))
        found, heights = list(self._by_zero_shot(video, seen, top)), fits + seen.corrections
        if self.brief.template and (seen.say >= BLENDING.least_say).any():
            terms = SpanTerms(features, centred(features, self.brief.usual), self.brief.template)
            found, heights = found + list(self._by_template(terms, seen, top)), self._heights(terms, seen)
        log_odds, spans, evidence = zip(*_best_apart(found, top), strict=True)
        scores, curve = sigmoid(np.array(log_odds) - searched.line), sigmoid(heights - searched.line)
        return [Answer(np.array(spans), scores, row_curve(features, curve), None, searched, evidence)] * len(texts)

    def span_terms(self, video: Prepared | Features) -> tuple[SpanTerms, np.ndarray]:
        """With the sentence's fits as the span model weighs them. For fitting that model."""
        assert self.brief.template
        features = video.stored if isinstance(video, Prepared) else video
        fits = self.brief.fits(video) if isinstance(video, Prepared) else np.zeros(len(features))
        terms = SpanTerms(features, centred(features, self.brief.usual), self.brief.template)
        return terms, fits * weighted(replace(WEIGHTS, sentence=1), 1, self.brief.trust).sentence

    def _by_zero_shot(self, video: Prepared | Features, seen: _Seen, top: int) -> Iterator[_Found]:
        zero_shot, aim, evidence = self.brief.zero_shot, self.brief.aim, self.brief.evidence(by_template=False)
        if zero_shot and aim and isinstance(video, Prepared):
            overruled = BLENDING.overruled * seen.say * (seen.say >= BLENDING.least_say)
            answer = zero_shot.moments(video, aim, seen.fits + seen.corrections - overruled, top)
            line = answer.searched.line if answer.searched else 0.0
            for span, log_odds in zip(answer.spans.tolist(), logit(answer.scores).tolist(), strict=True):
                yield _Found(log_odds + line, Span(*span), evidence)

    def _by_template(self, terms: SpanTerms, seen: _Seen, top: int) -> Iterator[_Found]:
        features, evidence = seen.features, self.brief.evidence(by_template=True)
        table = terms.table(seen.fits + seen.corrections * self._correction_gain, self._weights)
        middles = ((np.arange(terms.count) + terms.typical / 2) * terms.cell).astype(int).clip(0, len(features) - 1)
        table[seen.say[middles] < BLENDING.least_say] = -np.inf
        here = (cited for cited in self.brief.advice.cited if cited.note.content == features.content)
        taken = [cited.span for cited in here if cited.likeness < BLENDING.something_else]
        for match in best_matches(terms, table, top + BLENDING.spare, taken):
            rows, fit = features.rows_in(match.span), moment_fit(features, seen.fits, match.span)
            blended = self._blended(match.log_odds, fit, seen.say[rows].mean())
            yield _Found(float(blended + seen.corrections[rows].mean()), match.span, evidence)

    @property
    def _correction_gain(self) -> float:
        """Corrections count in full, however little the sentence does."""
        return WEIGHTS.sentence / max(self._weights.sentence, 0.1)

    def _blended(self, by_template: np.ndarray | float, fit: np.ndarray | float, say: np.ndarray | float) -> np.ndarray:
        """With no encoder to turn to, notes that say little about the sentence give only weak moments."""
        doubt = 0 if self.brief.zero_shot else BLENDING.overruled * (1 - self.brief.support)
        return np.asarray(say * (by_template + BLENDING.sentence * self.brief.trust * fit) + (1 - say) * fit - doubt)

    def _heights(self, terms: SpanTerms, seen: _Seen) -> np.ndarray:
        """(rows,) log-odds for a curve: those of a typical span around each row, going by its inside alone."""
        reach, weights = round(terms.typical * terms.cell / 4), self._weights
        odds = (weights.inside + weights.long_inside) * moving_mean(terms.likeness.inside, reach)
        own = CALIBRATION.base + CALIBRATION.odds * odds + CALIBRATION.cosine * moving_mean(terms.cosines, reach)
        return self._blended(own, seen.fits, seen.say * (seen.say >= BLENDING.least_say)) + seen.corrections


def _best_apart(found: list[_Found], top: int) -> list[_Found]:
    kept, spans = list[_Found](), np.empty((0, 2))
    for each in sorted(found, key=lambda each: -each.log_odds):
        if len(kept) < top and not (iou(each.span, spans) > BLENDING.same_moment).any():
            kept, spans = [*kept, each], np.vstack([spans, each.span])
    return kept


def grounder_with_notes(encoder: str, notebook: Notebook, sentence: str, weights: Weights) -> Grounder:
    """Plain zero-shot, unless the notes have something to say about the sentence or there is nothing else."""
    zero_shot = zero_shot_for(encoder, len(notebook.usual))
    if zero_shot and notebook.support(sentence) < BLENDING.least_say:
        return zero_shot
    return ByExample(Brief(zero_shot, sentence, notebook.usual, notebook.advice(sentence)), weights)
