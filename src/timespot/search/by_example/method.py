"""The grounder for one question that has examples: notes that say the same, photos, or moments pointed at.

Where the examples' template has a say, it finds and bounds moments. Elsewhere zero-shot does, as if there were none.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from timespot.core.errors import TimespotError
from timespot.core.grounder import Answer, Grounder, logit, row_curve, sigmoid
from timespot.core.rows import Features, unit
from timespot.core.spans import Evidence, Span, iou
from timespot.models.encoder.text import NoText, Text
from timespot.search.by_example.brief import Brief
from timespot.search.by_example.matching import CALIBRATION, best_matches
from timespot.search.by_example.notebook import Notebook
from timespot.search.by_example.spans import RELATED, WEIGHTS, Hints, SpanTerms, Weights
from timespot.search.by_example.template import centred
from timespot.search.zero_shot import bounds, keyrows
from timespot.search.zero_shot.method import Prepared, moment_fit, searched_in, zero_shot_for
from timespot.search.zero_shot.picture import moving_mean
from timespot.search.zero_shot.searched import Searched


@dataclass(frozen=True)
class Blending:
    least_say: float = 0.3
    """The `Brief.say` from which the template proposes moments."""
    overruled: float = 3.0
    """Log-odds that zero-shot's own moments lose where the template has the full say, and has not chosen them."""
    sentence: float = 0.5
    """The share of the sentence's log-odds that is added to the template's."""
    least_belief: float = 0.25
    """The share of them that the span model is given even where `Brief.trust` is 0."""
    something_else: float = 0.5
    """A note less like the sentence than this describes another moment, so its own footage is held back."""
    fringe: float = 3.0
    """Log-odds that a moment loses for adjoining a better one, whose run-up or aftermath it most likely is."""
    same_moment: float = 0.2
    """The IoU above which the template's span and zero-shot's are one moment."""


BLENDING = Blending()
_STEP = 0.01  # log-odds between one moment and the next, at least
_SCENE_SECONDS = 200.0  # footage that counts as one scene in `Searched`, where zero-shot is not there to count them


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
    searched: Searched
    untaught: list[tuple[Span, float]]
    """Zero-shot's moments and their log-odds, best first."""


class ByExample(Grounder):
    """It shares zero-shot's prepared videos and vector index; for features with no text tower it has plain ones."""

    text = NoText("")

    def __init__(self, brief: Brief, weights: Weights = WEIGHTS, related: Weights = RELATED) -> None:
        if not (brief.aim or brief.template):
            raise TimespotError("Neither the encoder nor any note's footage can be read. Index the videos again.")
        self.brief, self._weights = brief, related.towards(weights, brief.leads)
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
        seen, evidence = self._seen(video, top), self.brief.evidence(by_template=False)
        found, heights = [], seen.fits + seen.corrections
        for span, log_odds in seen.untaught:
            overruled = BLENDING.overruled * seen.say[seen.features.rows_in(span)].mean()
            found.append(_Found(log_odds - float(overruled), span, evidence))
        if seen.say.any():
            terms = self._terms(seen)
            found, heights = [*found, *self._by_template(terms, seen, top)], self._heights(terms, seen)
        odds, spans, reasons = zip(*_best_apart(found, top), strict=True)
        scores, curve = sigmoid(np.array(odds) - seen.searched.line), sigmoid(heights - seen.searched.line)
        answer = Answer(np.array(spans), scores, row_curve(seen.features, curve), None, seen.searched, reasons)
        return [answer] * len(texts)

    def span_terms(self, video: Prepared | Features) -> tuple[SpanTerms, Hints]:
        """What the span model is given for a video. It is fitted to these."""
        seen = self._seen(video, 1)
        return self._terms(seen), self._hints(seen)

    def _seen(self, video: Prepared | Features, top: int) -> _Seen:
        brief, features = self.brief, video.stored if isinstance(video, Prepared) else video
        corrections, say = brief.corrections(features), brief.say(features)
        say[say < BLENDING.least_say] = 0
        if not (isinstance(video, Prepared) and brief.zero_shot and brief.aim):
            seconds = len(features) * features.stride
            searched = Searched(seconds, seconds / _SCENE_SECONDS, 0.0)
            return _Seen(features, np.zeros(len(features)), corrections, say, searched, [])
        fits = brief.fits(video)
        answer = brief.zero_shot.moments(video, brief.aim, fits + corrections, top)
        log_odds = logit(answer.scores) + searched_in(video, fits + corrections).line
        untaught = [(Span(*span), odds) for span, odds in zip(answer.spans.tolist(), log_odds.tolist(), strict=True)]
        return _Seen(features, fits, corrections, say, searched_in(video, fits * brief.trust), untaught)

    def _terms(self, seen: _Seen) -> SpanTerms:
        assert self.brief.template
        return SpanTerms(seen.features, centred(seen.features, self.brief.usual), self.brief.template)

    def _hints(self, seen: _Seen) -> Hints:
        believed = BLENDING.least_belief + (1 - BLENDING.least_belief) * self.brief.trust
        opening, first = self.brief.aim.action.opening if self.brief.aim else 0, next(iter(seen.untaught), [None])[0]
        return Hints(believed * seen.fits + seen.corrections, opening, first)

    def _by_template(self, terms: SpanTerms, seen: _Seen, top: int) -> Iterator[_Found]:
        features, evidence = seen.features, self.brief.evidence(by_template=True)
        table, edges = terms.table(self._hints(seen), self._weights), np.arange(terms.count + 1) * terms.cell
        table[np.maximum.reduceat(seen.say, edges[:-1].astype(int).clip(0, len(features) - 1)) == 0] = -np.inf
        here = [cited for cited in self.brief.advice.cited if cited.note.content == features.content]
        taken = [cited.span for cited in here if cited.related.likeness < BLENDING.something_else]
        log_odds = np.inf
        for match in best_matches(terms, table, top, taken if self.brief.trust > 0.5 else ()):
            rows, fit = features.rows_in(match.span), moment_fit(features, seen.fits, match.span)
            own = self._blended(match.log_odds, fit, seen.say[rows].mean()) + seen.corrections[rows].mean()
            log_odds = min(float(own), log_odds - _STEP)  # within a video, the span model's order is the better one
            noted = [cited.related for cited in here if iou(cited.span, match.span) > BLENDING.same_moment]
            most = np.inf
            if noted and (self.brief.trust > 0.5 or not any(related.shares_rare_word for related in noted)):
                most = max(fit, seen.searched.line + max(each.log_odds for each in noted))  # it must resemble itself
            yield _Found(min(log_odds, most) - BLENDING.fringe * match.is_fringe, match.span, evidence)

    def _blended(self, by_template: np.ndarray | float, fit: np.ndarray | float, say: np.ndarray | float) -> np.ndarray:
        """Notes that are only related cannot tell whether the thing is there. Without an encoder, nothing can."""
        brief = self.brief
        share, doubt = (
            say * brief.leads,
            0 if brief.zero_shot else BLENDING.overruled * (1 - max(brief.advice.names, bool(brief.like))),
        )
        return np.asarray(share * (by_template + BLENDING.sentence * brief.trust * fit) + (1 - share) * fit - doubt)

    def _heights(self, terms: SpanTerms, seen: _Seen) -> np.ndarray:
        """(rows,) log-odds for a curve: those of a typical span around each row, going by its inside alone."""
        reach, weights = round(terms.typical * terms.cell / 4), self._weights
        odds = (weights.inside + weights.long_inside) * moving_mean(terms.likeness.inside, reach)
        own = CALIBRATION.base + CALIBRATION.odds * odds + CALIBRATION.cosine * moving_mean(terms.cosines, reach)
        return self._blended(own, seen.fits, seen.say) + seen.corrections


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
    advice = notebook.advice(sentence)
    if zero_shot and advice.support < BLENDING.least_say:  # the nearest notes are titles, or their footage is gone
        return zero_shot
    return ByExample(Brief(zero_shot, sentence, notebook.usual, advice), weights)
