"""The one path by which a question is answered."""

from collections.abc import Callable, Iterable, Sequence

from timespot.channels.base import Candidate, Channel, Question
from timespot.grounders.base import MATCH, sigmoid
from timespot.search.fuse import fuse
from timespot.search.refine import refine
from timespot.search.select import select
from timespot.timeline.spans import Moment

Stage = Callable[[Question, Sequence[Channel], list[Candidate]], list[Candidate]]
"""Takes the candidates so far and gives the next list, best first."""

STAGES: list[Stage] = [fuse, refine, select]


def answer(question: Question, every: Iterable[Channel]) -> list[Moment]:
    channels = [channel for channel in every if channel.name in question.channels]
    candidates = [candidate for channel in channels for candidate in channel.propose(question)]
    for stage in STAGES:
        candidates = stage(question, channels, candidates)
    return [_moment(candidate) for candidate in candidates]


def _moment(candidate: Candidate) -> Moment:
    score, (start, end) = float(sigmoid(candidate.log_odds)), candidate.span
    return Moment(candidate.video.path, round(start, 3), round(end, 3), score, score >= MATCH, candidate.evidence)
