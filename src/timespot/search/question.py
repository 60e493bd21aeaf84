"""What a channel supplies to indexing and to search."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from timespot.core.grounder import Grounder
from timespot.core.progress import Progress
from timespot.core.spans import Evidence, Span
from timespot.search.by_example.notebook import Notebook
from timespot.store.catalogue import Entry
from timespot.store.folder import LibraryFolder

CLOSER_CANDIDATES = 24
"""How many get a closer look, if there is time."""
HOPELESS = -0.7
"""The log-odds below which nothing counts as an occurrence."""


@dataclass
class Allowance:
    """The time that is left for encoding what a quick pass left out. All the searches of one request draw on it."""

    seconds: float = 0.0
    granted: bool = True
    """False if the user asked for no encoding, so that there is no time to run out."""
    ran_out: bool = False


@dataclass(frozen=True)
class Question:
    """What is asked, checked and resolved. Every stage and channel gets the same one."""

    sentence: str
    """Empty if there are only examples, which the grounder holds."""
    videos: Sequence[Entry]
    """Those to be searched that have their pictures."""
    top: int
    grounder: Grounder
    """Scores the picture."""
    channels: Sequence[str] = ()
    """The names of those that are asked."""
    notebook: Notebook | None = None
    all: bool = False
    """Every occurrence is wanted, once, whatever `top` is."""
    closer: float = 0.0
    """Seconds that may go on a closer look."""
    recordings: Sequence[Entry] = ()
    """All that is to be searched: the videos, and files that have only words."""
    windows: Mapping[Entry, Span] = field(default_factory=dict)
    """For videos of which only a part is to be searched, that part."""
    seconds: float | None = None
    """The length of all the footage that is being searched, where these videos are only one batch of it."""
    filling: Allowance = field(default_factory=Allowance)
    found: dict[str, Any] = field(default_factory=dict, compare=False, init=False)
    """By channel, whatever it keeps between proposing and scoring."""

    def window(self, video: Entry) -> Span:
        return self.windows.get(video, Span(0, video.duration))

    def allows(self, video: Entry, span: Span) -> bool:
        """Whether a span lies mostly in the part of its video that is searched."""
        return video not in self.windows or self.windows[video].start <= span.centre <= self.windows[video].end

    @property
    def candidates(self) -> int:
        """How many a channel should propose."""
        return max(self.top, CLOSER_CANDIDATES) if self.closer else self.top


@dataclass(frozen=True)
class Candidate:
    """A possible answer, and the channel that proposed it."""

    video: Entry
    span: Span
    log_odds: float
    channel: str
    evidence: tuple[Evidence, ...] = ()


def agreement(ours: float, theirs: float) -> float:
    """What a channel adds to another's moment, from both their log-odds. Each must have some belief of its own."""
    return float(np.interp(min(ours, theirs), (-0.5, 1.5), (0, 1.5)))


class Channel:
    """One kind of evidence. A library keeps one of each between searches, and threads share it."""

    name: ClassVar[str]
    nothing_here: ClassVar[str] = "There is nothing here to search."
    """What to say if it is asked by name and `has_any` is false."""

    def __init__(self, folder: LibraryFolder) -> None:
        self.folder = folder

    def after_indexing(self, progress: Progress, *, from_videos: bool) -> None:
        """Do now what would otherwise delay the first search. Features alone should load no model."""

    def has_any(self, question: Question) -> bool:
        """Whether it has anything to search."""
        return True

    def propose(self, question: Question) -> Iterable[Candidate]:
        """The spans that this channel finds likely, with its own bounds and calibrated log-odds."""
        raise NotImplementedError

    def score(self, question: Question, candidate: Candidate) -> float:
        """The log-odds to add to a moment that another channel proposed; 0 where it has no opinion."""
        return 0.0

    def next_to(self, question: Question, anchor: Candidate, room: Span) -> Candidate | None:
        """The event that borders on an anchor, in the `room` that lies just after or before it; if it knows of one."""
        return None

    def look_closer(self, question: Question, candidates: list[Candidate]) -> list[Candidate]:
        """The candidates, best first, after whatever is too slow for every search."""
        return candidates
