"""A channel whose track holds words."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import ClassVar, NamedTuple

import numpy as np

from timespot.core.channels import PICTURE
from timespot.core.progress import Progress
from timespot.core.spans import Evidence, Span
from timespot.core.terms import COMMON, terms_of
from timespot.core.words import Utterance
from timespot.models.sentence.meaning import SentenceModel, sentence_model
from timespot.search.question import HOPELESS, Candidate, Channel, Question, agreement
from timespot.search.words import matching, passages
from timespot.search.words.asking import Asked, asked_by
from timespot.store.catalogue import Entry
from timespot.store.derived.vectors import VectorIndex
from timespot.store.derived.words import WordIndex
from timespot.store.folder import LibraryFolder


@dataclass(frozen=True)
class Weighing:
    """In log-odds. `benchmarks/speech.py` shows what they find and reject."""

    same_meaning: float = 0.42
    """The cosine of two sentence vectors that counts as 0, among few lines."""
    cosine: float = 12.0
    """For each unit above that."""
    luck: float = 0.3
    """Lost by a match of meaning for each unit of the logarithm of the hundreds of lines searched."""
    most_by_meaning: float = 4.0
    extra_line: float = 0.4
    """Lost for each line after the first."""
    leaning: float = 1.5
    """Gained where the sentence names this channel, and lost where it names another."""
    against_others: float = 2.5
    """Lost by other channels' moments where it names this one or quotes, and this one has an answer."""
    near: float = 1.5
    """Seconds within which words agree with another channel's moment."""
    looked_at: int = 60
    """Passages that each index gives, besides those for each moment wanted."""


WEIGHING = Weighing()
_EVERY = 20_000  # passages that are looked at for every occurrence
_IN_A_PART = 8  # times as many, where some will lie outside the part of a video that is searched
_REMOTE = -2.0  # log-odds of a meaning, below which a passage is read only if it has some of the words
_SPARE = 5  # candidates beyond those wanted, which another channel may raise


class _Hit(NamedTuple):
    log_odds: float
    content: str
    span: Span
    text: str


class WordChannel(Channel):
    pause: ClassVar[float] = 2.0
    """Seconds from the end of a line to the start of the next, up to which they are read together."""

    def __init__(self, folder: LibraryFolder) -> None:
        super().__init__(folder)
        self._lock, self._words = threading.Lock(), WordIndex(folder.word_index_file(self.name))
        self._vectors: tuple[object, VectorIndex] | None = None

    def after_indexing(self, progress: Progress, *, from_videos: bool) -> None:
        self._words.build(self.folder.tracks(self.name).stamps(), self._texts)
        stamps = self._updated()
        worded = [entry for entry in self.folder.catalogue.entries() if self._words.lines(entry.fingerprint)]
        if from_videos and worded and (model := sentence_model()):
            self._meanings(model).build(worded, stamps, progress)

    def has_any(self, question: Question) -> bool:
        self._updated()
        return any(self._words.lines(video.fingerprint) for video in question.recordings)

    def propose(self, question: Question) -> Iterator[Candidate]:
        videos, hits = {video.fingerprint: video for video in question.recordings}, self._hits(question)
        wanted = max(question.candidates + _SPARE, question.all * sum(hit.log_odds >= HOPELESS for hit in hits))
        for log_odds, content, span, text in hits[:wanted]:
            yield Candidate(videos[content], span, log_odds, self.name, (Evidence(self.name, text),))

    def next_to(self, question: Question, anchor: Candidate, room: Span) -> Candidate | None:
        """The nearest few lines that run on from one another."""
        is_after = room.centre > anchor.span.centre
        lines = self.folder.utterances(self.name, anchor.video.fingerprint)
        lines = [line for line in lines if room.start <= (line.start + line.end) / 2 <= room.end]
        if not lines:
            return None
        firsts = [0] if is_after else range(max(0, len(lines) - passages.MOST_LINES), len(lines))
        found = (passages.passage_at(lines, first, self.pause) for first in firsts)
        passage = next(passage for passage in found if is_after or passage.stop == len(lines))
        why = Evidence(self.name, passages.text_of(lines, passage))
        return replace(anchor, span=passages.span_of(lines, passage), evidence=(why,))

    def score(self, question: Question, candidate: Candidate) -> float:
        hits, (start, end), asked = self._hits(question), candidate.span, asked_by(question.sentence)
        near = (
            hit.log_odds
            for hit in hits
            if hit.content == candidate.video.fingerprint
            and start - WEIGHING.near < hit.span.end
            and hit.span.start < end + WEIGHING.near
        )
        is_ours = asked.leaning == self.name or (asked.quoted and candidate.channel == PICTURE)
        outranks = bool(is_ours and hits and hits[0].log_odds > HOPELESS)
        return agreement(next(near, -np.inf), candidate.log_odds) - WEIGHING.against_others * outranks

    def _hits(self, question: Question) -> list[_Hit]:
        """Best first, with no line twice."""
        if self.name not in question.found:
            try:
                question.found[self.name] = self._search(question) if question.sentence else []
            except sqlite3.DatabaseError:
                self._words.discard()
                question.found[self.name] = self._search(question)
        return question.found[self.name]

    def _search(self, question: Question) -> list[_Hit]:
        stamps, asked = self._updated(), asked_by(question.sentence)
        videos = {video.fingerprint: video for video in question.recordings if self._words.lines(video.fingerprint)}
        count = WEIGHING.looked_at * (_IN_A_PART if question.windows else 1) + 3 * question.candidates
        count = _EVERY if question.all else count
        if not videos:
            return []
        meant = self._by_meaning(asked, list(videos.values()), stamps, count if question.all else count // 2)
        likely = (each for rank, each in enumerate(meant) if rank < question.candidates + _SPARE or each[2] > _REMOTE)
        odds = {(content, passage): log_odds for content, passage, log_odds in likely}
        wordings = dict.fromkeys([asked.words, question.sentence])  # a remembered line may itself begin "he said"
        worded = dict.fromkeys(first for words in wordings for first in self._words.nearest(words, videos, count))
        following = self._words.lines_from(
            {*worded, *((content, passage.start) for content, passage in odds)}, passages.MOST_LINES
        )
        for content, first in (each for each in worded if following[each]):
            lines = following[content, first]
            for start, stop in combinations(range(passages.passage_at(lines, 0, self.pause).stop + 1), 2):
                odds.setdefault((content, range(first + start, first + stop)), -np.inf)
                if len(following.get((content, first + start), ())) < len(lines) - start:
                    following[content, first + start] = lines[start:]
        scored, leaning = [], {None: 0, self.name: 1}.get(asked.leaning, -1) * WEIGHING.leaning
        for (content, passage), by_meaning in odds.items():
            lines, all_of_them = following[content, passage.start][: len(passage)], range(len(passage))
            if len(lines) < len(passage):  # another process has just changed the track
                continue
            text, span = passages.text_of(lines, all_of_them), passages.span_of(lines, all_of_them)
            if not question.allows(videos[content], span):
                continue
            own = max(by_meaning, matching.log_odds(asked.words, text))
            own += leaning * min(max(own + 0.5, 0), 1)  # it makes no match of what is none
            if asked.words != question.sentence:
                own = max(own, matching.log_odds(question.sentence, text))
            own -= matching.shortfall(asked.words, asked.quoted, text) + WEIGHING.extra_line * (len(passage) - 1)
            scored.append((_Hit(own, content, span, text), passage))
        return list(_apart(scored))

    def _by_meaning(
        self, asked: Asked, videos: Sequence[Entry], stamps: dict[str, str], count: int
    ) -> Iterator[tuple[str, range, float]]:
        """Nothing for a language that the sentence model lacks, in which everything sounds alike to it."""
        telling = [term for term in terms_of(asked.words) if term not in COMMON]
        if not videos or not telling or not (model := sentence_model()) or not model.reads(asked.words):
            return
        luck = WEIGHING.luck * np.log1p(sum(self._words.lines(video.fingerprint) for video in videos) / 100)
        for video, key, cosine in self._meanings(model).nearest(videos, stamps, model.vectors([asked.words]), count):
            first, more = divmod(round(key), passages.MOST_LINES)
            log_odds = min(WEIGHING.most_by_meaning, WEIGHING.cosine * (cosine - WEIGHING.same_meaning) - luck)
            yield video.fingerprint, range(first, first + more + 1), log_odds

    def _texts(self, content: str) -> tuple[list[Utterance], list[str]]:
        lines = self.folder.utterances(self.name, content)
        return lines, [
            passages.text_of(lines, passages.passage_at(lines, first, self.pause)) for first in range(len(lines))
        ]

    def _updated(self) -> dict[str, str]:
        """Brings the word index up to date with the tracks, and gives their stamps."""
        stamps = self.folder.tracks(self.name).stamps()
        self._words.update(stamps, self._texts)
        return stamps

    def _meanings(self, model: SentenceModel) -> VectorIndex:
        """Its keys stand for passages, not for times."""

        def keys(video: Entry) -> tuple[np.ndarray, np.ndarray]:
            lines = self.folder.utterances(self.name, video.fingerprint)
            chosen = list(passages.meaningful(lines, self.pause)) or [range(1)]
            numbers = [passages.MOST_LINES * passage.start + len(passage) - 1 for passage in chosen]
            return np.array(numbers), model.vectors([passages.text_of(lines, passage) for passage in chosen])

        with self._lock:
            if self._vectors is None or self._vectors[0] != model:
                self._vectors = model, self.folder.vector_index(f"{self.name} {model.name}", keys)
            return self._vectors[1]


def _apart(scored: list[tuple[_Hit, range]]) -> Iterator[_Hit]:
    taken = set[tuple[str, int]]()
    for hit, passage in sorted(scored, key=lambda pair: (-pair[0].log_odds, pair[0].content, pair[1].start)):
        if taken.isdisjoint(lines := {(hit.content, number) for number in passage}):
            taken |= lines
            yield hit
