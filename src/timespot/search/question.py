"""What is asked, what may answer it, and the retrievers that lead from one to the other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Protocol

import numpy as np

from timespot.core.grounder import DOUBTFUL, MATCH, Grounder, Verdict, sigmoid
from timespot.core.progress import Progress
from timespot.core.spans import Evidence, Judged, Span
from timespot.search.notes.notebook import Notebook
from timespot.store.catalogue import Entry

Scope = Mapping[Entry, Span]
"""Videos and recordings of sound, each with the part of it that is to be searched."""

HOPELESS = -3.0
"""The log-odds below which a candidate is no occurrence."""
_UNSURE, _OF_THE_BEST = 0.15, 0.3  # the score, or share of the best, from which a moment may be one more occurrence


@dataclass(frozen=True)
class Question:
    """One search for one description. Whatever its sentence said about time has become its scope."""

    sentence: str
    """Empty if there are only examples, which the grounder holds."""
    scope: Scope
    grounder: Grounder
    """Scores the picture."""
    notebook: Notebook | None
    top: int
    all: bool = False
    """Every occurrence is wanted, once, whatever `top` is."""
    searched: Scope | None = None
    """The scope before dates, anchors or batches narrowed it. Scores depend on this, so no filter changes one."""

    @cached_property
    def videos(self) -> list[Entry]:
        """Those of the scope that have their pictures."""
        return [video for video in self.scope if video.has_picture]

    def is_whole(self, video: Entry) -> bool:
        return self.scope[video] == (0, video.duration)

    def allows(self, video: Entry, span: Span) -> bool:
        """Whether a span lies mostly in the part of its video that is searched."""
        return self.is_whole(video) or self.scope[video].start <= span.centre <= self.scope[video].end


@dataclass(frozen=True)
class Candidate:
    """A possible answer, and the channel that proposed it."""

    video: Entry
    span: Span
    log_odds: float
    """That it overlaps a true occurrence."""
    channel: str
    evidence: tuple[Evidence, ...] = ()
    present: float = -np.inf
    """Log-odds that the thing happened, here or elsewhere, from a channel that may fail to point it out."""
    judged: Judged | None = None

    @property
    def score(self) -> float:
        return float(sigmoid(self.log_odds))

    @property
    def is_match(self) -> bool:
        return self.score >= MATCH


class Retriever(Protocol):
    """Searches one channel of a library. It is kept between searches, and threads share it."""

    def prepare(self, progress: Progress, *, load_models: bool) -> None:
        """After indexing, store whatever would otherwise delay the first search."""

    def has_any(self, question: Question) -> bool:
        """Whether it has anything to search."""

    def retrieve(self, question: Question) -> Sequence[Candidate]:
        """The spans that it finds likely, with its own bounds and calibrated log-odds."""

    def next_to(self, question: Question, anchor: Candidate, room: Span) -> Candidate | None:
        """The event that borders on an anchor, in the `room` that lies just after or before it; if it knows of one."""


def best_first(candidates: Sequence[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: -candidate.log_odds)


def matches(candidates: Sequence[Candidate]) -> list[Candidate]:
    return [candidate for candidate in candidates if candidate.is_match]


def possible(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Those that may be occurrences."""
    scores = sigmoid([candidate.log_odds for candidate in candidates])
    return list(compress(candidates, scores >= min(_UNSURE, _OF_THE_BEST * scores.max(initial=0))))


def verdict_of(candidates: Sequence[Candidate]) -> Verdict:
    if matches(candidates):
        return "found"
    return "unsure" if any(each.present >= 0 or each.log_odds >= DOUBTFUL for each in candidates) else "absent"
