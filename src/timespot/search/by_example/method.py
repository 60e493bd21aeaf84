"""The grounder for one question that has examples: notes that say the same, photos, or moments pointed at.

It is a mixture: as far as the examples have a say, their template finds moments, and for the rest zero-shot does.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from timespot.core.encoder import NoText, Text
from timespot.core.errors import TimespotError
from timespot.core.grounder import MATCH, Answer, Grounder, row_curve, sigmoid
from timespot.core.rows import Features, unit
from timespot.core.spans import Evidence, Span, iou
from timespot.search.by_example.photos import photo_direction
from timespot.search.by_example.spans import SpanTerms
from timespot.search.by_example.target import LEAST_SAY, Target
from timespot.search.by_example.template import centred
from timespot.search.decoding import safest_spans
from timespot.search.zero_shot import bounds, keyrows
from timespot.search.zero_shot.method import Prepared, is_name, luck
from timespot.search.zero_shot.rows import moving_mean


@dataclass(frozen=True)
class Calibration:
    """The log-odds that footage is what a template seeks, on the scale of zero-shot's."""

    level: float = 0.07
    """The mean cosine to the template that counts as 0."""
    cosine: float = 6.0
    """For each unit above that."""
    sentence: float = 0.5
    """The share of the sentence's own log-odds that is added."""
    fringe: float = 3.0
    """Lost by a moment that adjoins a better one, whose run-up or aftermath it most likely is. It is no match."""


CALIBRATION = Calibration()
_STARTS, _STARTS_PER_MOMENT = 1024, 32  # the likeliest cells, at which a span may begin
_SAME_MOMENT = 0.2  # the IoU above which the template's span and zero-shot's are one


class _Found(NamedTuple):
    chance: float
    span: Span
    evidence: tuple[Evidence, ...]


class ByExample(Grounder):
    """It shares zero-shot's prepared videos and vector index; for features with no text tower it has plain ones."""

    text = NoText()

    def __init__(self, target: Target) -> None:
        if not (target.text or target.shown.photos or target.template):
            raise TimespotError("Neither the encoder nor any note's footage can be read. Index the videos again.")
        self.target = target
        self.identity = target.zero_shot.identity if target.zero_shot else f"pictures {keyrows.RULE}"
        self.reach = max(bounds.REACH, 6 * target.template.seconds if target.template else 0)

    def prepare(self, features: Features) -> Prepared:
        return self.target.zero_shot.prepare(features) if self.target.zero_shot else Prepared(features)

    def luck(self, seconds: float) -> float:
        return luck(seconds)

    def keys(self, features: Features) -> tuple[np.ndarray, np.ndarray]:
        if self.target.zero_shot:
            return self.target.zero_shot.keys(features)
        rows = centred(features, np.zeros_like(self.target.shown.usual))
        chosen = keyrows.choose(unit(rows), features.stride)
        return features.seconds(chosen + 0.5), np.pad(rows[chosen], ((0, 0), (0, 1)))

    def query_vector(self, text: Text) -> np.ndarray:
        """One for the sentence, one for the photos, and two for the template: in any setting, and in its own."""
        target = self.target
        ways = [photo_direction(target.photos, target.shown.usual)] if target.shown.photos else []
        if target.template:
            shares = (0.3, 1) if target.zero_shot else (0,)
            ways += [target.template.directions[0] + share * unit(target.settings.mean(0)) for share in shares]
        words = [target.zero_shot.query_vector(target.text)] if target.zero_shot and target.text else []
        return np.array([*words, *(np.append(way, 0) for way in ways)], np.float32)

    def ground(self, video: Prepared, texts: Sequence[Text], top: int) -> list[Answer]:
        """The target says what is sought, so the texts are not read."""
        target, features, line = self.target, video.features, luck(video.features.duration)
        fits, penalties, say = target.fits(video), target.penalties(features), target.say(features)
        found, curve = list[_Found](), np.zeros(len(features))
        if target.text or target.shown.photos:
            rest, why = 1 - say * (1 - LEAST_SAY), target.evidence(by_template=False)
            curve = rest * sigmoid(fits - penalties - line)
            for span, fit in video.moments(fits - penalties, top, ends_at_cuts=not target.text or is_name(target.text)):
                found.append(_Found(float(rest[features.rows_in(span)].mean() * sigmoid(fit - line)), span, why))
        if target.template and (say.max() >= LEAST_SAY or not found):
            hints = target.trust * fits - penalties + np.log(say + LEAST_SAY)
            terms = SpanTerms(features, centred(features, target.shown.usual), target.template, hints)
            say = say.clip(LEAST_SAY**2)
            others = CALIBRATION.sentence * target.trust * fits - penalties - line
            found += self._by_template(terms, say, others, top)
            curve += say * _chance(moving_mean(terms.cosines, round(terms.typical * terms.cell / 4)), others)
        chances, spans, reasons = zip(*_best_apart(found, top), strict=True)
        own = target.template.own_spans(features.content) if target.template else ()
        return [Answer(np.array(spans), np.array(chances), row_curve(features, curve), None, reasons, own)] * len(texts)

    def _by_template(self, terms: SpanTerms, say: np.ndarray, others: np.ndarray, top: int) -> Iterator[_Found]:
        """Within a video, the span model's order is the better one, so no moment scores above an earlier one."""
        table, why = terms.table(), self.target.evidence(by_template=True)
        starts = np.argsort(-table.max(1), kind="stable")[: _STARTS + _STARTS_PER_MOMENT * top]
        spans, most = terms.seconds(safest_spans(table[starts], starts, terms.lengths, top)), 1.0
        for rank, span in enumerate(map(Span._make, spans.tolist())):
            rows, reach = terms.features.rows_in(span), terms.template.seconds / 2
            is_fringe = iou((span.start - reach, span.end + reach), spans[:rank]).any()
            rest = others[rows].mean() - CALIBRATION.fringe * is_fringe
            chance = say[rows].mean() * _chance(terms.cosines[rows].mean(), rest)
            yield _Found(min(float(chance), most, 0.99 * MATCH if is_fringe else 1), span, why)
            most = most if is_fringe else 0.999 * min(float(chance), most)


def _chance(cosines: ArrayLike, others: ArrayLike) -> np.ndarray:
    return sigmoid(CALIBRATION.cosine * (np.asarray(cosines) - CALIBRATION.level) + np.asarray(others))


def _best_apart(found: list[_Found], top: int) -> list[_Found]:
    kept, spans = list[_Found](), np.empty((0, 2))
    for each in sorted(found, key=lambda each: -each.chance):
        if len(kept) < top and not (iou(each.span, spans) > _SAME_MOMENT).any():
            kept, spans = [*kept, each], np.vstack([spans, each.span])
    return kept
