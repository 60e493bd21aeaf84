"""Searching what is said, or what is written in the picture."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from timespot.core.grounder import ALMOST_A_MATCH
from timespot.core.progress import Progress
from timespot.core.spans import DESCRIPTIONS, SCREEN, SPEECH, Evidence, Span
from timespot.core.terms import COMMON, terms_of
from timespot.core.words import Utterance
from timespot.models.sentence.meaning import SentenceModel, sentence_model
from timespot.search.english.channels import asked_by
from timespot.search.question import HOPELESS, Candidate, Question, possible
from timespot.search.words import matching, passages
from timespot.search.words.passages import MOST_LINES
from timespot.store.catalogue import Entry
from timespot.store.derived.vectors import VectorIndex
from timespot.store.derived.words import WordIndex
from timespot.store.folder import LibraryFolder
from timespot.store.tracks import DamagedTrack


@dataclass(frozen=True)
class Weighing:
    """In log-odds. `benchmarks/suites/words.py` shows what they find and reject."""

    same_meaning: float = 0.41
    """The cosine of two sentence vectors that counts as 0, among few lines."""
    cosine: float = 20.0
    """For each unit above that."""
    luck: float = 0.5
    """Lost by a match of meaning for each unit of the logarithm of the hundreds of lines searched."""
    extra_line: float = 0.4
    """Lost for each line after the first."""


WEIGHING = Weighing()
_PASSAGES = 60  # that the word index gives, besides those for each moment wanted
_IN_A_PART = 8  # times as many, where some will lie outside the part of a video that is searched
_WIDER, _FEW = 4, 0.06  # for every occurrence it looks at so many times as many, until under this share may be one
_EVERY = 50_000  # passages, beyond which it does not widen
_Passage = tuple[str, range]
"""A video's fingerprint, and the numbers of some of its lines."""


class WordRetriever:
    def __init__(self, folder: LibraryFolder, channel: str) -> None:
        self._folder, self._channel, self._lock = folder, channel, threading.Lock()
        self._pause = {SPEECH: passages.BREATH, SCREEN: passages.TOGETHER}.get(channel, -np.inf)
        self._surest = ALMOST_A_MATCH if channel == DESCRIPTIONS else np.inf  # a machine wrote it, and may have erred
        self._words = WordIndex(folder.word_index_file(channel))
        self._vectors: dict[SentenceModel, VectorIndex] = {}

    def prepare(self, progress: Progress, *, load_models: bool) -> None:
        self._words.update(self._stamps(), self._texts)  # the slow part, without the lock
        with self._folder.writing():
            self._words.build(stamps := self._stamps(), self._texts)
        worded = self._worded(self._folder.catalogue.entries())
        if load_models and worded and (model := sentence_model()):
            self._meanings(model).build(list(worded.values()), stamps, progress)

    def has_any(self, question: Question) -> bool:
        return bool(self._worded(list(question.scope)))

    def retrieve(self, question: Question) -> list[Candidate]:
        """Best first, with no moment twice."""
        if not question.sentence:
            return []
        videos = self._worded(list(question.scope))
        is_narrowed = not all(map(question.is_whole, videos.values()))
        count = _PASSAGES * (_IN_A_PART if is_narrowed else 1) + 3 * question.top
        if not question.all:
            return self._moments(question, videos, count)[: question.top]
        while True:
            found = self._moments(question, videos, count := _WIDER * count)
            if _WIDER * count > _EVERY or sum(each.log_odds >= HOPELESS for each in possible(found)) < _FEW * count:
                return found

    def _moments(self, question: Question, videos: Mapping[str, Entry], count: int) -> list[Candidate]:
        found, listed = [], defaultdict[str, passages.Listed](passages.Listed)
        for candidate, (content, numbers) in sorted(self._scored(question, videos, count), key=_rank):
            if listed[content].takes(numbers, None if self._channel == SCREEN else candidate.span):
                log_odds = -float(np.logaddexp(-candidate.log_odds, -self._surest))  # the lesser, keeping their order
                found.append(replace(candidate, log_odds=log_odds))
        return found

    def next_to(self, question: Question, anchor: Candidate, room: Span) -> Candidate | None:
        """The nearest few lines that run on from one another."""
        lines = self._folder.utterances(self._channel, anchor.video.fingerprint)
        lines = [line for line in lines if room.start <= (line.start + line.end) / 2 <= room.end]
        if not lines:
            return None
        runs = (passages.passage_at(lines, first, self._pause) for first in range(len(lines)))
        run = next(run for run in runs if room.centre > anchor.span.centre or run.stop == len(lines))
        text, span = passages.joined(lines[run.start : run.stop])
        return replace(anchor, span=span, evidence=(Evidence(self._channel, text),))

    def _scored(
        self, question: Question, videos: Mapping[str, Entry], count: int
    ) -> Iterator[tuple[Candidate, _Passage]]:
        """The passages that either index proposes, each by the better of its meaning and its words."""
        asked = asked_by(question.sentence)
        meant = dict(self._by_meaning(asked.words, question, videos, count // 2))
        wordings = dict.fromkeys([asked.words, question.sentence])  # a remembered line may itself begin "he said"
        worded = {first for words in wordings for first in self._words.nearest(words, videos, count)}
        following = self._words.lines_from(worded | {(content, run.start) for content, run in meant}, MOST_LINES)
        proposed = {(content, run): following[content, run.start][: len(run)] for content, run in meant}
        for content, first in worded:
            lines = following[content, first]
            for start, stop in combinations(range(passages.passage_at(lines, 0, self._pause).stop + 1), 2):
                proposed[content, range(first + start, first + stop)] = lines[start:stop]
        for (content, run), lines in proposed.items():
            if len(lines) < len(run):  # another process has just changed the track
                continue
            text, span = passages.joined(lines)
            if question.allows(videos[content], span):
                log_odds = max(meant.get((content, run), -np.inf), *(matching.log_odds(w, text) for w in wordings))
                log_odds -= matching.shortfall(asked.words, asked.quoted, text) + WEIGHING.extra_line * (len(run) - 1)
                why = (Evidence(self._channel, text),)
                yield Candidate(videos[content], span, log_odds, self._channel, why), (content, run)

    def _by_meaning(
        self, words: str, question: Question, videos: Mapping[str, Entry], count: int
    ) -> Iterator[tuple[_Passage, float]]:
        """Nothing for a language that the sentence model lacks, in which everything sounds alike to it."""
        if COMMON.issuperset(terms_of(words)) or not (model := sentence_model()) or not model.reads(words):
            return
        searched = {video.fingerprint for video in question.searched or question.scope}
        luck = WEIGHING.luck * np.log1p(sum(map(self._words.lines, searched)) / 100)
        nearest = self._meanings(model).nearest(list(videos.values()), self._stamps(), model.vectors([words]), count)
        for video, key, cosine in nearest:
            first, more = divmod(round(key), MOST_LINES)
            log_odds = min(matching.MATCHING.most, WEIGHING.cosine * (cosine - WEIGHING.same_meaning) - luck)
            yield (video.fingerprint, range(first, first + more + 1)), log_odds

    def _stamps(self) -> Mapping[str, str]:
        return self._folder.tracks(self._channel).stamps()

    def _worded(self, entries: Sequence[Entry]) -> dict[str, Entry]:
        """Those that have any lines, by fingerprint."""
        self._words.update(self._stamps(), self._texts)
        return {entry.fingerprint: entry for entry in entries if self._words.lines(entry.fingerprint)}

    def _texts(self, content: str) -> tuple[list[Utterance], list[str]]:
        """A video's lines, and the passage that begins at each."""
        lines = self._folder.utterances(self._channel, content, every_version=True)
        runs = (passages.passage_at(lines, first, self._pause) for first in range(len(lines)))
        return lines, [passages.joined(lines[run.start : run.stop])[0] for run in runs]

    def _meanings(self, model: SentenceModel) -> VectorIndex:
        """Its keys stand for passages, not for times."""

        def keys(video: Entry) -> tuple[np.ndarray, np.ndarray]:
            if not (lines := self._folder.utterances(self._channel, video.fingerprint, every_version=True)):
                raise DamagedTrack(f"The stored words of {video.path} are damaged or missing. Index it again.")
            runs = list(passages.meaningful(lines, self._pause)) or [range(1)]
            numbers = [MOST_LINES * run.start + len(run) - 1 for run in runs]
            return np.array(numbers), model.vectors([passages.joined(lines[run.start : run.stop])[0] for run in runs])

        with self._lock:
            if model not in self._vectors:
                self._vectors[model] = self._folder.vector_index(f"{self._channel} {model.name}", keys)
            return self._vectors[model]


def _rank(scored: tuple[Candidate, _Passage]) -> tuple[float, str, int]:
    candidate, (content, run) = scored
    return -candidate.log_odds, content, run.start
