"""The grounder for one question that has examples: notes that say the same, photos, or moments pointed at.

It is a mixture: as far as the examples have a say, their template finds moments, and for the rest zero-shot does.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache, partial

import numpy as np

from timespot.core.encoder import NoText, Text
from timespot.core.errors import TimespotError
from timespot.core.grounder import Answer, Calibration, Grounder, row_curve, sigmoid
from timespot.core.rows import Features, unit
from timespot.core.spans import nms
from timespot.search.by_example.confidence import Compared, Confidence
from timespot.search.by_example.photos import photo_direction
from timespot.search.by_example.target import LEAST_SAY, Target
from timespot.search.by_example.template import centred
from timespot.search.zero_shot import bounds, keyrows
from timespot.search.zero_shot.method import Prepared, is_name
from timespot.search.zero_shot.rows import moving_mean

_FEWEST = 3  # spans that are weighed, however few are wanted
_SAME_MOMENT = 0.2  # the IoU above which the template's span and zero-shot's are one
_CURVE = 6.0  # log-odds of a row for each unit of its cosine to the template


class ByExample(Grounder):
    """It shares zero-shot's prepared videos and vector index; for features with no text tower it has plain ones."""

    text = NoText()

    def __init__(self, target: Target) -> None:
        if not (target.is_plain or target.template):
            raise TimespotError("Neither the encoder nor any note's footage can be read. Index the videos again.")
        self.target, self._compared = target, lru_cache(2)(partial(Compared, target))
        self.identity = target.zero_shot.identity if target.zero_shot else f"pictures {keyrows.RULE}"
        self.reach = max(bounds.REACH, 6 * target.template.seconds if target.template else 0)

    def prepare(self, features: Features) -> Prepared:
        return self.target.zero_shot.prepare(features) if self.target.zero_shot else Prepared(features)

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

    def calibration(self, searched: Iterable[Prepared], text: Text, seconds: float) -> Calibration:
        return Confidence(self.target, list(searched), seconds, self._compared)

    def ground(self, video: Prepared, texts: Sequence[Text], top: int) -> list[Answer]:
        """The target says what is sought, so the texts are not read."""
        target, seen, features = self.target, self._compared(video), video.features
        fits, at_cuts = seen.fits - seen.penalties, not target.text or is_name(target.text)
        plain = video.moments(fits, top * target.is_plain, ends_at_cuts=at_cuts)
        liked, curve = seen.spans(max(top, _FEWEST)), sigmoid(fits) * target.is_plain
        spans = np.array([*liked, *(span for span, _ in plain)])
        if not seen.terms:
            scores, reasons = sigmoid([fit for _, fit in plain]), [target.evidence()] * len(plain)
            return [Answer(spans, scores, row_curve(features, curve), None, reasons)] * len(texts)
        calibration = self.calibration([video], texts[0], features.duration)
        odds = calibration.log_odds(video, Answer(spans, np.zeros(len(spans))))
        leads = [2 * seen.say[features.rows_in(span)].mean() - 1 for span in liked]  # whose bounds are the better ones
        kept = nms(spans, odds + np.pad(leads, (0, len(plain))), _SAME_MOMENT, len(odds))
        kept = kept[np.argsort(-odds[kept], kind="stable")[:top]]
        reasons = [target.evidence((features.content, liked[n]) if n < len(liked) else None) for n in kept]
        cosines = moving_mean(seen.terms.cosines, round(seen.terms.typical * seen.terms.cell / 4))
        curve += seen.say * (sigmoid(_CURVE * cosines + target.trust * seen.fits / 2 - seen.penalties - 1) - curve)
        curve, own = row_curve(features, curve.clip(LEAST_SAY**2)), seen.terms.template.own_spans(features.content)
        return [Answer(spans[kept], sigmoid(odds[kept]), curve, None, reasons, own)] * len(texts)
