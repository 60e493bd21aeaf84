"""Which noted sentences say what a query says, and how nearly."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from timespot.core.terms import stem
from timespot.models.sentence import phrasebook
from timespot.models.sentence.meaning import Meanings, SentenceModel
from timespot.search.zero_shot.wording import as_description


@dataclass(frozen=True)
class Comparing:
    """Each is on the scale of `Related.likeness`."""

    other_action: float = 0.8
    """The share that is lost where two sentences clearly name different actions."""
    same_action: float = 0.5
    """The least usefulness of a note that clearly names the same action."""
    unlisted_action: float = 0.4
    """The share of that which is left where only their vectors say so, and not their verbs."""
    phrase: float = 0.8
    """The least likeness of a note that holds the query word for word."""
    all_words: float = 0.7
    """And of one that holds all its words, in any order."""
    same_things: float = 0.85
    """The least likeness of the topics of two sentences that differ only in the words for their action."""
    rare_word: float = 0.7
    """The least likeness of the topics of two sentences that share a word which the sentence model lacks."""
    useful_rare_word: float = 0.5
    """The least usefulness of such a note, whatever its action."""
    other_rare_word: float = 0.5
    """The share that is lost where each has such a word that the other lacks."""
    other_code: float = 0.75
    """The same for numbers of three digits or more: "batch 4471" is not "batch 4472"."""
    match: float = 0.65
    """The likeness from which a noted moment is a match."""
    steepness: float = 24.0
    """Log-odds of that for each unit of likeness."""
    shortlist: int = 64
    """Sentences that are compared word by word: this many by meaning, and as many again by their words."""


COMPARING = Comparing()
_UNSPACED = "\u0e00-\u0eff\u2600-\u27bf\u3040-\u9fff\U0001f300-\U0001faff"  # letters and emoji that are each a word
_WORD = re.compile(rf"[{_UNSPACED}]|\d+|[^\W\d_{_UNSPACED}]+")
_CODE = re.compile(r"\d{3}")


class Related(NamedTuple):
    sentence: str
    likeness: float
    """1 for the same words, about 0.6 for the same thing in other words, and under 0.3 for something else."""
    usefulness: float
    """As an example. It is no less than `likeness`, since the same action on another thing teaches something too."""
    shares_rare_word: bool
    holds_the_words: bool
    """It has every word of the query."""

    @property
    def log_odds(self) -> float:
        """That the noted moment is itself the one asked for."""
        return COMPARING.steepness * (self.likeness - COMPARING.match)


class Word(NamedTuple):
    stem: str
    typed: str


@lru_cache(maxsize=1 << 17)
def words_of(sentence: str) -> tuple[Word, ...]:
    """In order, without case, accents, articles and pronouns."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", sentence.casefold()) if not unicodedata.combining(c))
    typed = _WORD.findall(plain)
    return tuple(Word(stem(w), w) for w in typed if w not in phrasebook.FILLERS) or tuple(Word(w, w) for w in typed)


class Wordings:
    """Distinct sentences. With no sentence model, they are compared by their words alone."""

    def __init__(self, sentences: Sequence[str], meanings: tuple[SentenceModel, Meanings] | None) -> None:
        self._sentences, self._meanings, self._holders = sentences, meanings, defaultdict(list)
        for number, sentence in enumerate(sentences):
            for root in {word.stem for word in words_of(sentence)}:
                self._holders[root].append(number)

    def related(self, query: str, among: Container[str], count: int = 0) -> list[Related]:
        """The nearest of those sentences, at least `count` if there are so many, nearest first."""
        description = as_description(query)
        words, shared = words_of(description), np.zeros(len(self._sentences))
        for root in {word.stem for word in words}:
            holders = self._holders.get(root, [])
            shared[holders] += np.log1p(len(shared) / max(1, len(holders)))
        topics, agreements, same_actions = self._compared(description)
        shortlist = set[int]()
        for nearness in (topics * agreements + same_actions / 10, shared + topics / 100):
            allowed = (n for n in np.argsort(-nearness, kind="stable").tolist() if self._sentences[n] in among)
            shortlist.update(islice(allowed, max(count, COMPARING.shortlist)))
        actions, things = phrasebook.read(description)
        for n in shortlist:
            noted_actions, noted_things = phrasebook.read(as_description(self._sentences[n]))
            topics[n] = max(topics[n], COMPARING.same_things * (bool(things) and noted_things == things))
            same_actions[n] *= 1 if actions & noted_actions else COMPARING.unlisted_action
        found = (
            self._related(words, self._sentences[n], topics[n], agreements[n], same_actions[n])
            for n in sorted(shortlist)
        )
        return sorted(found, key=lambda related: -related.likeness)

    def _compared(self, description: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each sentence, the likeness of its topic, the share of that which its action leaves, and its action's."""
        if self._meanings is None:
            return np.zeros(count := len(self._sentences)), np.ones(count), np.zeros(count)
        model, (topics, actions) = self._meanings
        (topic,), (action,) = model.meanings([description])
        action = action * (len(words_of(description)) > 1)  # one word names a thing, whatever it sounds like
        alike, same_action = (topics @ topic).clip(0, 1), actions @ action
        disagreements = (np.linalg.norm(actions, axis=1) * np.linalg.norm(action) - same_action).clip(0, 1)
        return alike, 1 - COMPARING.other_action * disagreements, same_action

    def _related(
        self, asked: Sequence[Word], sentence: str, topic: float, agreement: float, same_action: float
    ) -> Related:
        said = words_of(as_description(sentence))
        ours, theirs = ({word.stem for word in words} for words in (asked, said))
        our_rare, their_rare = self._rare(asked), self._rare(said)
        overlap, shares_rare = len(ours & theirs) / max(1, len(ours | theirs)), bool(our_rare & their_rare)
        is_foreign = len(our_rare) > len(ours) / 2 < len(ours) - 1 or not any(map(str.isascii, ours))
        if self._meanings is None or is_foreign:
            topic = overlap
        elif all(unshared := (our_rare - theirs, their_rare - ours)):
            are_codes = all(_CODE.search(" ".join(words)) for words in unshared)
            topic *= 1 - (COMPARING.other_code if are_codes else COMPARING.other_rare_word)
        elif shares_rare:
            topic = max(topic, COMPARING.rare_word)
        elif our_rare == ours:
            topic *= 1 - COMPARING.other_rare_word
        phrase, whole = (f" {' '.join(word.stem for word in words)} " for words in (asked, said))
        least = (
            1 if phrase == whole else COMPARING.phrase if phrase in whole else COMPARING.all_words * (ours <= theirs)
        )
        likeness = max(float(topic * agreement), least * bool(asked))
        useful = float(topic + COMPARING.same_action * same_action * (1 - topic)) * agreement
        shares_rare = bool(shares_rare and topic >= COMPARING.rare_word)
        useful = max(likeness, float(useful), COMPARING.useful_rare_word * shares_rare)
        return Related(sentence, likeness, useful, shares_rare, ours <= theirs)

    def _rare(self, words: Sequence[Word]) -> set[str]:
        """The stems of names, codes and private words."""
        unknown = {word.stem for word in words if self._meanings and not self._meanings[0].knows(word.typed)}
        return unknown - phrasebook.verbs()
