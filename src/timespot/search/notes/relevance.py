"""Which noted sentences say what a query says, and how nearly."""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from timespot.core.terms import stem, terms_of
from timespot.models.sentence import phrasebook
from timespot.models.sentence.meaning import Meanings, SentenceModel
from timespot.search.english.descriptions import as_description


@dataclass(frozen=True)
class Comparing:
    """Each is on the scale of `Related.likeness`."""

    clash: float = 0.8
    """The share that is lost where two sentences name different actions, or have different names or codes."""
    same_words: float = 0.8
    """The least likeness of a note that holds all the query's words; and of topics with the same things or name."""
    same_name: float = 0.47
    """The least likeness of a note that shares a name or private word, whatever is done with that thing."""
    match: float = 0.5
    """The likeness at which a note is as likely as not to be about the query."""
    steepness: float = 20.0
    """Log-odds of that for each unit of likeness."""


COMPARING = Comparing()
_SHORTLIST = 64  # sentences that are compared word by word: this many by meaning, and as many again by their words


class Related(NamedTuple):
    sentence: str
    likeness: float
    """1 for the same words, about 0.6 for the same thing in other words, and under 0.3 for something else."""
    holds_the_words: bool
    """It has every word of the query."""

    @property
    def log_odds(self) -> float:
        """That the note is about what was asked for."""
        return COMPARING.steepness * (self.likeness - COMPARING.match)


class Wordings:
    """Distinct sentences. With no sentence model, they are compared by their words alone."""

    def __init__(self, sentences: Sequence[str], meanings: tuple[SentenceModel, Meanings] | None) -> None:
        self._sentences, self._meanings, self._holders = sentences, meanings, defaultdict(list)
        for number, sentence in enumerate(sentences):
            for root in _words(sentence):
                self._holders[root].append(number)

    def related(self, query: str, among: Container[str], count: int = 0) -> list[Related]:
        """The nearest of those sentences, at least `count` if there are so many, nearest first."""
        query, shared = as_description(query), np.zeros(len(self._sentences))
        for holders in filter(None, map(self._holders.get, _words(query))):
            shared[holders] += np.log1p(len(shared) / len(holders))
        (topics, agreements), shortlist = self._compared(query), set[int]()
        for nearness in (topics * agreements, shared + topics / 100):
            allowed = (n for n in np.argsort(-nearness, kind="stable").tolist() if self._sentences[n] in among)
            shortlist.update(islice(allowed, max(count, _SHORTLIST)))
        found = (self._related(query, self._sentences[n], topics[n], agreements[n]) for n in sorted(shortlist))
        return sorted(found, key=lambda related: -related.likeness)

    def _compared(self, query: str) -> tuple[np.ndarray, np.ndarray]:
        """For each sentence, the likeness of its topic, and the share of that which its action leaves."""
        if self._meanings is None:
            return np.zeros(len(self._sentences)), np.ones(len(self._sentences))
        model, (topics, actions) = self._meanings
        (topic,), (action,) = model.meanings([query])
        action = action * (len(_words(query)) > 1)  # one word names a thing, whatever it sounds like
        clashes = (np.linalg.norm(actions, axis=1) * np.linalg.norm(action) - actions @ action).clip(0, 1)
        return (topics @ topic).clip(0, 1), 1 - COMPARING.clash * clashes

    def _related(self, query: str, sentence: str, topic: float, agreement: float) -> Related:
        """The sentence model is overruled where it lacks the words: names, codes, and other languages."""
        noted = as_description(sentence)
        ours, theirs = _words(query).keys(), _words(noted).keys()
        our_rare, their_rare, least = self._rare(query), self._rare(noted), 0.0
        is_foreign = len(our_rare) > len(ours) / 2 < len(ours) - 1 or not any(map(str.isascii, ours))
        if self._meanings is None or is_foreign:
            topic = len(ours & theirs) / max(1, len(ours | theirs))
        elif our_rare - theirs and (their_rare - ours or our_rare == ours):
            topic *= 1 - COMPARING.clash
        elif our_rare & their_rare:
            topic, least = max(topic, COMPARING.same_words), COMPARING.same_name
        elif phrasebook.read(query)[1] == phrasebook.read(noted)[1] != set():
            topic = max(topic, COMPARING.same_words)
        if holds := bool(ours) and ours <= theirs:
            least = 1 if ours == theirs else COMPARING.same_words
        return Related(sentence, max(float(topic * agreement), least), holds)

    def _rare(self, sentence: str) -> set[str]:
        """The stems of names, codes and private words."""
        unknown = {
            root for root, term in _words(sentence).items() if self._meanings and not self._meanings[0].knows(term)
        }
        return unknown - phrasebook.verbs()


def _words(sentence: str) -> dict[str, str]:
    """Its terms by their stems, without articles and pronouns."""
    terms = terms_of(sentence)
    return {stem(term): term for term in [term for term in terms if term not in phrasebook.FILLERS] or terms}
