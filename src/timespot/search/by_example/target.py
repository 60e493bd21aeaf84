"""All that is known of what one question seeks, before any video is searched: words, photos, moments and notes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from timespot.core.encoder import Text
from timespot.core.rows import Features, unit
from timespot.core.spans import NOTES, PICTURE, Evidence, LikeNote, Span, covered
from timespot.search.by_example.photos import penalties, photo_fits
from timespot.search.by_example.template import Example, Template, templates
from timespot.search.zero_shot.method import Prepared, ZeroShot


@dataclass(frozen=True)
class Setting:
    """Cosines of a row to an example's picture. Examples say nothing of footage that is quite unlike theirs."""

    unrelated: float = 0.6
    """Up to this, it shows another kind of thing."""
    elsewhere: float = 0.84
    """Up to this, another place. There a sentence that the encoder understands is the better guide."""
    same: float = 0.88


SETTING = Setting()
LEAST_SAY = 0.05
"""Below this, examples are not worth comparing."""
_CITED = 3  # notes named as evidence


@dataclass(frozen=True)
class Shown:
    """What a user pointed at. The wanted ones go by their names, and a photo is a unit vector."""

    usual: np.ndarray
    """The library's mean row, against which they stand out."""
    moments: Mapping[str, Example] = field(default_factory=dict)
    photos: Mapping[str, np.ndarray] = field(default_factory=dict)
    unwanted: Sequence[np.ndarray] = ()


class Advice(NamedTuple):
    """What notes have to say about a sentence."""

    examples: Mapping[Example, float] = {}
    """Their footage, with weights."""
    notes: Mapping[Example, LikeNote] = {}
    """How each is cited, nearest first."""
    support: float = 0.0
    """The probability that they are about what the sentence describes."""
    trust: float = 1.0
    """How far zero-shot can be believed, from 0 to 1. An encoder that misses a note's own footage has no idea."""
    ceiling: float = 1.0
    """The lowest score of a note that says what was asked. What only looks like one stays below it."""
    otherwise: Mapping[str, Sequence[float]] = {}
    """By fingerprint, the times of the notes that say something else."""


@dataclass(frozen=True, eq=False)
class Target:
    zero_shot: ZeroShot | None
    """None for features that have no text tower here."""
    sentence: str
    """May be empty."""
    shown: Shown
    advice: Advice

    @cached_property
    def text(self) -> Text | None:
        return self.zero_shot.text.embed([self.sentence])[0] if self.zero_shot and self.sentence else None

    @cached_property
    def photos(self) -> np.ndarray:
        return np.reshape(list(self.shown.photos.values()), (-1, len(self.shown.usual)))

    @cached_property
    def examples(self) -> dict[Example, float]:
        """With their weights."""
        noted = {example: weight * self.advice.support for example, weight in self.advice.examples.items()}
        return noted | dict.fromkeys(self.shown.moments.values(), 1.0)

    @cached_property
    def template(self) -> Template | None:
        return templates([self.examples])[0] if self.examples else None

    @cached_property
    def settings(self) -> np.ndarray:
        """(examples, width), each one's mean picture."""
        return np.reshape([example.picture for example in self.examples], (-1, len(self.shown.usual)))

    @property
    def trust(self) -> float:
        """How far `fits` can be believed, from 0 to 1."""
        return 1.0 if self.shown.photos else self.advice.trust * bool(self.text)

    @property
    def is_plain(self) -> bool:
        """Whether there are words or photos to go by, which need no template."""
        return bool(self.text or self.shown.photos)

    def shortfall(self, picture: np.ndarray) -> float:
        """How much worse the sentence fits a picture than it fits the examples, as far as the encoder knows it."""
        if not (self.zero_shot and self.text):
            return 0.0
        return self.advice.trust * float(self._usual_fit - self.zero_shot.picture_fits(picture[None], self.text)[0])

    @cached_property
    def _usual_fit(self) -> float:
        assert self.zero_shot and self.text
        return self.zero_shot.picture_fits(self.settings, self.text).mean()

    def say(self, features: Features) -> np.ndarray:
        """(rows,) the probability that the examples know what to look for there."""
        support = 1.0 if self.shown.moments else self.advice.support
        if not (self.examples and self.zero_shot):  # the cosines of unknown features have no known scale
            return np.full(len(features), support)
        low = np.interp(0 if self.shown.moments else self.trust, (0, 1), (SETTING.unrelated, SETTING.elsewhere))
        return support * np.interp((unit(features.rows) @ self.settings.T).max(1), (low, SETTING.same), (0, 1))

    def fits(self, video: Prepared) -> np.ndarray:
        """(rows,) log-odds from the sentence and the photos. Beside a sentence, photos count half."""
        fits = self.zero_shot.fits(video, self.text) if self.zero_shot and self.text else np.zeros(len(video.features))
        if self.shown.photos:
            return fits + photo_fits(video.rows, self.photos, self.shown.usual) / (2 if self.text else 1)
        return fits

    def penalties(self, features: Features) -> np.ndarray:
        """(rows,) log-odds for resembling an unwanted example."""
        if not self.shown.unwanted:
            return np.zeros(len(features))
        wanted = np.vstack([self.photos, self.settings])
        return penalties(features, self.shown.usual, wanted, np.array(self.shown.unwanted))

    def evidence(self, found: tuple[str, Span] | None = None) -> tuple[Evidence, ...]:
        """For what the template has `found` in the video with a fingerprint; or else for the photos and the words."""
        shown = [*(self.shown.moments if found else ()), *self.shown.photos]
        own, others = list[Evidence](), dict[str, Evidence]()
        for example, note in self.advice.notes.items() if found else ():
            if found and found[0] == example.source[0] and covered(found[1], example.source[1]) > 0.5:
                own.append(Evidence(NOTES, note.text))
            others.setdefault(note.text, note)
        noted, words = (own or list(others.values()))[:_CITED], [Evidence(PICTURE, self.sentence)] * bool(self.text)
        return *(Evidence(PICTURE, name) for name in shown), *noted, *words
