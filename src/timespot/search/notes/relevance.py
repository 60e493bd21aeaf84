"""Which noted sentences say what a query says. Vectors and shared words pick a few, for the entailment model."""

import re
from collections import defaultdict
from collections.abc import Container, Sequence
from functools import lru_cache
from itertools import islice
from threading import Lock
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from timespot.core.grounder import MATCH_ODDS
from timespot.core.terms import COMMON, stem, terms_of
from timespot.models.sentence import phrasebook
from timespot.models.sentence.entailment import EntailmentModel, entailment_model
from timespot.models.sentence.meaning import SentenceModel
from timespot.search.english.descriptions import as_description
from timespot.search.english.grammar import SUBJECT


class Cues(NamedTuple):
    """Of a note and a query. The first four are the entailment model's log-odds."""

    entails: float
    contradicts: float
    entailed: float
    """This and the next are with the two swapped. A query often says a little more than the note."""
    contradicted: float
    same_action: float
    """Both name one listed action, and one names all the other's things."""
    other_thing: float
    """Both name one listed action, and share none of their things."""
    other_action: float
    """They name different listed actions. To the model, pouring the honey entails opening it."""
    missing: float
    """How many of the query's words the note lacks."""


class Comparing(NamedTuple):
    """The log-odds that a note says what was asked."""

    base: float = 0.83
    weights: Cues = Cues(0.32, -0.12, 0.06, -0.21, 1.83, -0.88, -2.24, -0.36)
    """For each unit of a cue. `benchmarks/fitting/wordings.py` fits these and the base."""
    doubt: float = 1.0
    """Lost by one that falls short of a match. Among a video's many notes, some other thing's often comes that near."""
    same_words: float = 5.0
    """Of a note in the query's very words."""
    holds_the_words: float = 2.0
    """The least of one that has all those among others, unless it contradicts the query."""
    same_name: float = 0.0
    """The least of one that shares a name or private word, whatever is done with that thing."""
    other_words: float = -8.0
    """Of one that is not read. Where the model cannot be used, shared words raise that to 0, which is no match."""
    unrelated: float = 0.25
    """The cosine of two sentences' vectors below which the note is not read."""


COMPARING = Comparing()
_AT_ONCE, _MOST_READ = 6, 36  # notes; reading goes on for as long as one of the last batch says what was asked
_MANY = 0.3  # of a query's words; a note that is not read, and has no more, is hopeless
_SLIGHT = frozenset(map(stem, [*COMMON, "onto", "someone"]))
_WHO = re.compile(rf"^(?:(?:(?:a|the|one) )?person(?: they)?|(?!it ){SUBJECT}|c) (?:(?:am|is|are|was|were) )?", re.I)


class Related(NamedTuple):
    sentence: str
    log_odds: float
    """That the note says what was asked."""


class Wordings:
    """Distinct sentences. With no models, or in a language that those lack, they are compared by their words alone."""

    def __init__(self, sentences: Sequence[str], meanings: tuple[SentenceModel, np.ndarray] | None) -> None:
        self._sentences, self._meanings, self._holders = sentences, meanings, defaultdict(list)
        self._read, self._lock = LRUCache[tuple[str, str], float](1 << 14), Lock()
        self._ranked = lru_cache(4)(self._rank)  # a search asks for its examples, its moments and its denials
        for number, sentence in enumerate(sentences):
            for root in _words(sentence):
                self._holders[root].append(number)

    def related(self, query: str, among: Container[str], count: int = 0) -> list[Related]:
        """The nearest of those sentences, likeliest first; and more, up to `count`, that share many of its words."""
        order, cosines, shared = self._ranked(query := as_description(query))
        allowed = (number for number in order if self._sentences[number] in among)
        numbers = *islice(allowed, _MOST_READ), *islice(allowed, max(0, count - _MOST_READ))
        nearest = {
            self._sentences[n]: cosines[n] for at, n in enumerate(numbers) if at < _MOST_READ or shared[n] > _MANY
        }
        odds = {sentence: _by_words(query, sentence) for sentence in nearest}
        unread = [each for each in odds if nearest[each] >= COMPARING.unrelated and odds[each] < COMPARING.same_words]
        if unread and (reader := entailment_model()):
            odds |= {each: COMPARING.other_words for each in unread if odds[each] < COMPARING.holds_the_words}
            for first in range(0, min(len(unread), _MOST_READ), _AT_ONCE):
                odds |= (batch := self._by_reading(reader, query, unread[first : first + _AT_ONCE]))
                if max(batch.values()) < 0:
                    break
        return sorted(map(Related._make, odds.items()), key=lambda related: -related.log_odds)

    def _rank(self, query: str) -> tuple[list[int], np.ndarray, np.ndarray]:
        """The sentences' numbers, nearest first; their cosines; and the share of the query's words that each has."""
        words, shared = _words(query), np.zeros(len(self._sentences))
        for holders in filter(None, map(self._holders.get, words)):
            shared[holders] += 1 / len(words)
        cosines = np.zeros(len(shared))
        if self._meanings and self._meanings[0].reads(query):
            cosines = self._meanings[1] @ self._meanings[0].vectors([query])[0]
        return np.argsort(-cosines - shared**2, kind="stable").tolist(), cosines, shared

    def _by_reading(self, model: EntailmentModel, query: str, sentences: Sequence[str]) -> dict[str, float]:
        with self._lock:
            if new := [sentence for sentence in sentences if (sentence, query) not in self._read]:
                for sentence, cues in zip(new, cues_of(model, [(each, query) for each in new]), strict=True):
                    shared = [term for root, term in _words(query).items() if root in _words(sentence)]
                    least = COMPARING.same_name if not all(map(model.knows, shared)) else -np.inf
                    if len(shared) == len(_words(query)) and cues.contradicts < 0:
                        least = COMPARING.holds_the_words
                    log_odds = COMPARING.base + float(np.dot(cues, COMPARING.weights))
                    self._read[sentence, query] = max(least, log_odds - COMPARING.doubt * (log_odds < MATCH_ODDS))
            return {sentence: self._read[sentence, query] for sentence in sentences}


def cues_of(model: EntailmentModel, pairs: Sequence[tuple[str, str]]) -> list[Cues]:
    """For each note and query."""
    plain, cues = [(_plain(noted), _plain(query)) for noted, query in pairs], []
    readings = model.log_odds([each for pair in plain for each in (pair, pair[::-1])]).reshape(-1, 4)
    for (noted, query), reading in zip(plain, readings.tolist(), strict=True):
        (done, things), (asked, asked_things) = phrasebook.read(noted), phrasebook.read(query)
        fewer, more = sorted((things - _SLIGHT, asked_things - _SLIGHT), key=len)
        same = bool(done & asked and fewer)
        listed = same and fewer <= more, same and not fewer & more, bool(done and asked) and not done & asked
        cues.append(Cues._make([*reading, *listed, len(_words(query).keys() - _words(noted).keys() - _SLIGHT)]))
    return cues


def _plain(sentence: str) -> str:
    """Whoever acts in a video may be "I" in a note and "she" in a query."""
    return phrasebook.in_usual_words(_WHO.sub("someone ", as_description(sentence))).rstrip(".")


def _by_words(query: str, sentence: str) -> float:
    ours, theirs = _words(query).keys(), _words(as_description(sentence)).keys()
    if ours and ours <= theirs:
        return COMPARING.same_words if list(ours) == list(theirs) else COMPARING.holds_the_words
    return COMPARING.other_words * max(0, 1 - 2 * len(ours & theirs) / max(1, len(ours | theirs)))


def shares_most_words(query: str, sentence: str) -> bool:
    ours = _words(as_description(query)).keys() - _SLIGHT
    return 2 * len(ours & _words(sentence).keys()) >= max(1, len(ours))


def _words(sentence: str) -> dict[str, str]:
    """Its terms by their stems, without articles and pronouns."""
    terms = terms_of(sentence)
    return {stem(term): term for term in [term for term in terms if term not in phrasebook.FILLERS] or terms}
