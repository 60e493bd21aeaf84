"""All that is known of what one question seeks, before any video is searched."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from timespot.core.rows import Features
from timespot.core.spans import Evidence
from timespot.models.encoder.text import Text
from timespot.search.by_example import resemblance
from timespot.search.by_example.notebook import Advice, Cited
from timespot.search.by_example.template import Example, Template, templates
from timespot.search.zero_shot.actions import Action
from timespot.search.zero_shot.method import Aim, Prepared, ZeroShot

_RECOGNISED = (-3.0, -1.0)  # the `Advice.recognised` at which the encoder begins to know it, and does
_COMMON_WORDS = 1.5  # added to that for a sentence of words that any encoder has seen
_ABOUT_IT = (0.55, 0.75)  # the likeness of a note from which that begins to say something of the sentence, and does
_BESIDE_A_SENTENCE = 0.5  # the share of a photo's log-odds that counts when there are words too
_BESIDE_A_MOMENT = 0.5  # the support that notes need to count when a moment is given too
_CITED = 3  # notes named as evidence


@dataclass(frozen=True)
class Shown:
    """The examples that a user pointed at, by their names."""

    moments: dict[str, Example] = field(default_factory=dict)
    photos: dict[str, np.ndarray] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.moments or self.photos)

    def pictures(self, width: int) -> np.ndarray:
        """(n, width) unit vectors of them all."""
        return np.reshape([*self.photos.values(), *(each.picture for each in self.moments.values())], (-1, width))


@dataclass(frozen=True, eq=False)
class Brief:
    zero_shot: ZeroShot | None
    """None for features that have no text tower here."""
    sentence: str
    """May be empty."""
    usual: np.ndarray
    """The mean row of ordinary footage."""
    advice: Advice = field(default_factory=Advice)
    like: Shown = field(default_factory=Shown)
    unlike: Shown = field(default_factory=Shown)

    @cached_property
    def text(self) -> Text | None:
        return self.zero_shot.text.embed([self.sentence])[0] if self.zero_shot and self.sentence else None

    @cached_property
    def examples(self) -> dict[Example, float]:
        """With their weights."""
        noted = {cited.example: cited.weight * max(0.1, self.advice.support) for cited in self._cited}
        return noted | dict.fromkeys(self.like.moments.values(), 1.0)

    @cached_property
    def template(self) -> Template | None:
        return templates([self.examples])[0] if self.examples else None

    @cached_property
    def settings(self) -> np.ndarray:
        """(examples, width), each one's mean picture."""
        return np.stack([example.picture for example in self.examples])

    @property
    def support(self) -> float:
        """How much the template says about what is sought, from 0 to 1."""
        return 1.0 if self.like.moments else self.advice.support

    @cached_property
    def trust(self) -> float:
        """How far `fits` can be believed, from 0 to 1. An encoder that misses a note's own footage has no idea."""
        if not (self.zero_shot and self.text):
            return float(bool(self.zero_shot and self.like.photos))
        if not self.advice.cited:
            return 1.0
        nearest = self.advice.cited[0].related
        if nearest.shares_rare_word:
            return float(np.interp(self.advice.recognised, _RECOGNISED, (0, 1)))
        about_it = np.interp(nearest.likeness, _ABOUT_IT, (0, 1))
        return float(1 - about_it * np.interp(self.advice.recognised + _COMMON_WORDS, _RECOGNISED, (1, 0)))

    @property
    def leads(self) -> float:
        """From 0 where the examples are only related to what is sought, to 1 where they show it or are all there is."""
        return 1.0 if self.like.moments else max(self.advice.names, 1 - self.trust)

    def say(self, features: Features) -> np.ndarray:
        """(rows,) from 0 to 1: how much the template counts. A note's says little of footage from another setting."""
        if not self.examples or self.like.moments or not self.zero_shot:
            return np.full(len(features), float(bool(self.examples)))
        return self.support * (1 - self.trust * (1 - resemblance.same_setting(features, self.settings)))

    @cached_property
    def aim(self) -> Aim | None:
        """Of the sentence and the photos together, if there are any."""
        if self.zero_shot is None:
            return None
        words = self.zero_shot.aim(self.text) if self.text else None
        if not self.like.photos:
            return words
        direction = (
            self._photo_share * self.zero_shot.scoring.unit * resemblance.picture_direction(self._photos, self.usual)
        )
        if words is None:
            return Aim(direction, Action(lasting=0, opening=0), ends_at_cuts=True)
        return Aim(words.direction + direction, words.action, words.ends_at_cuts)

    def fits(self, video: Prepared) -> np.ndarray:
        """(rows,) log-odds from the sentence and the photos."""
        fits = self.zero_shot.fits(video, self.text) if self.zero_shot and self.text else np.zeros(len(video.stored))
        if self.like.photos:
            return fits + self._photo_share * resemblance.picture_fits(video.features.rows, self._photos, self.usual)
        return fits

    def corrections(self, features: Features) -> np.ndarray:
        """(rows,) log-odds against being unlike examples that are all there is to go by, or like an unwanted one."""
        corrections, wanted = np.zeros(len(features)), self.like.pictures(len(self.usual))
        if self.like.moments and self.zero_shot:  # the cosines of unknown features have no known scale
            corrections += resemblance.same_kind(features, wanted)
        elif self.advice.cited and self.zero_shot and self.trust < 1:
            corrections += (1 - self.trust) * resemblance.same_kind(features, self.settings)
        if self.unlike:
            corrections -= resemblance.penalties(features, self.usual, wanted, self.unlike.pictures(len(self.usual)))
        return corrections

    def evidence(self, *, by_template: bool) -> tuple[Evidence, ...]:
        shown = [*(self.like.moments if by_template else ()), *self.like.photos]
        noted = list(dict.fromkeys(cited.note.text for cited in self._cited))[: _CITED * by_template]
        words = [self.sentence] if self.text else []
        kinds = ("picture", shown), ("notes", noted), ("picture", words)
        return tuple(Evidence(channel, text) for channel, texts in kinds for text in texts)

    @property
    def _cited(self) -> Sequence[Cited]:
        """Beside a moment that the user pointed at, only notes that are about the sentence count."""
        return () if self.like.moments and self.advice.support < _BESIDE_A_MOMENT else self.advice.cited

    @property
    def _photos(self) -> np.ndarray:
        return np.stack(list(self.like.photos.values()))

    @property
    def _photo_share(self) -> float:
        return _BESIDE_A_SENTENCE if self.text else 1.0
