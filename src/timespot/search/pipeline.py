"""The one path by which a question is answered."""

import logging
from collections.abc import Callable, Iterable, Sequence

from timespot.core.grounder import MATCH, sigmoid
from timespot.core.spans import Moment
from timespot.search.fuse import fuse
from timespot.search.question import Candidate, Channel, Question
from timespot.search.refine import refine
from timespot.search.select import select
from timespot.search.within import within
from timespot.store.folder import LibraryFolder

log = logging.getLogger(__name__)

Stage = Callable[[Question, Sequence[Channel], list[Candidate]], list[Candidate]]
"""Takes the candidates so far and gives the next list, best first."""

STAGES: list[Stage] = [within, fuse, refine, select]


def ranked(question: Question, every: Iterable[Channel]) -> list[Candidate]:
    channels = [channel for channel in every if channel.name in question.channels]
    candidates = [candidate for channel in channels for candidate in channel.propose(question)]
    for stage in STAGES:
        candidates = stage(question, channels, candidates)
    return candidates


def as_moments(folder: LibraryFolder, candidates: Sequence[Candidate]) -> list[Moment]:
    videos = list(dict.fromkeys(candidate.video for candidate in candidates))
    times, missing = folder.recordings.times(videos), [video for video in videos if video.state() == "missing"]
    for video in missing:
        log.warning("%s is no longer there. If it has moved, index its new place.", video.path)

    def moment(candidate: Candidate) -> Moment:
        video, score = candidate.video, float(sigmoid(candidate.log_odds))
        start, end = (round(float(bound), 3) for bound in candidate.span)
        recorded = times[video.path].at(start) if video.path in times else None
        return Moment(video.path, start, end, score, score >= MATCH, candidate.evidence, recorded, video in missing)

    return list(map(moment, candidates))
