"""The one path by which a question is answered: retrieve, fuse, look closer, select."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice, takewhile

from timespot.core.errors import NoTextTower, TimespotError
from timespot.core.grounder import ALMOST_A_MATCH
from timespot.core.spans import PICTURE, Moment, common
from timespot.search.by_example.target import Shown
from timespot.search.english.descriptions import as_description
from timespot.search.fusion import fuse
from timespot.search.picture.closer import CloserLook
from timespot.search.picture.filling import Filler
from timespot.search.question import HOPELESS, Candidate, Question, Scope, best_first
from timespot.search.sources import Sources
from timespot.search.zero_shot.things import name_in
from timespot.store.catalogue import Entry
from timespot.store.folder import LibraryFolder

log = logging.getLogger(__name__)

_FOR_FUSION = 10  # candidates that each channel proposes at least, where another may raise them


@dataclass(frozen=True)
class Pipeline:
    """For one call of `search`, which may ask several questions: for its anchors, and then for its answer."""

    folder: LibraryFolder
    sources: Sources
    filler: Filler
    searched: Scope
    """The library, or the videos that were named."""
    examples: Shown | None = None
    closer: CloserLook | None = None

    def question(self, sentence: str, scope: Scope, top: int, *, all: bool = False) -> Question:
        if self.examples:
            grounder = self.sources.grounder_with(str(self.folder.encoder), sentence, self.examples)
        else:
            grounder = self.sources.grounder_for(sentence)
        return Question(sentence, scope, grounder, self.sources.notebook, top, all, searched=self.searched)

    def ranked(self, question: Question) -> list[Candidate]:
        retrievers = {name: each for name, each in self.sources.retrievers.items() if each.has_any(question)}
        count = max(question.top, _FOR_FUSION * (len(retrievers) > 1), self.closer.candidates if self.closer else 0)
        wider, candidates = replace(question, top=count), list[Candidate]()
        blind = None
        for channel, retriever in retrievers.items():
            try:
                found = self.filler.retrieve(retriever, wider) if channel == PICTURE else retriever.retrieve(wider)
                candidates += _inside(question, found)
            except NoTextTower as error:
                blind = error
        ranked = fuse(question, candidates)
        if blind and not any(candidate.is_match for candidate in ranked):  # it may be in the picture, so "no" is unsafe
            raise blind
        ranked = self.closer.reranked(question, ranked) if self.closer else ranked
        kept = _selected(question, _heeding_notes(question, ranked))
        if not kept and (candidates or PICTURE in retrievers):
            raise TimespotError("No video here has up-to-date features. Index them again.")
        return kept


def _inside(question: Question, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Retrievers propose only what lies mostly in the scope, but a row or a line may reach over its edge."""
    cut = (
        c if question.is_whole(c.video) else replace(c, span=common(c.span, question.scope[c.video]))
        for c in candidates
    )
    return [candidate for candidate in cut if candidate.span.length > 0]


def _heeding_notes(question: Question, ranked: list[Candidate]) -> list[Candidate]:
    """The picture cannot tell "wash the grapes" from "throw the grapes". Where a note can, it is no match."""
    notebook, sentence = question.notebook, as_description(question.sentence)
    if not notebook or name_in(sentence):
        return ranked

    def is_denied(seen: Candidate) -> bool:
        is_seen = seen.is_match and seen.channel == PICTURE
        return is_seen and notebook.says_otherwise(sentence, seen.video.fingerprint, seen.span)

    return best_first([replace(each, log_odds=ALMOST_A_MATCH) if is_denied(each) else each for each in ranked])


def _selected(question: Question, ranked: Sequence[Candidate]) -> list[Candidate]:
    """The first `top` or every occurrence, leaving out those of files that now hold something else."""
    is_current = cache(_is_current)
    current = (candidate for candidate in ranked if is_current(candidate.video))
    kept = list(islice(current, 1 if question.all else question.top))
    if question.all and kept:
        kept += takewhile(lambda candidate: candidate.log_odds >= HOPELESS, current)
    return kept


def _is_current(video: Entry) -> bool:
    state = video.state()
    if state == "changed":
        log.warning("%s has changed since it was indexed, and is left out. Index it again.", video.path)
    return state != "changed"


def as_moments(folder: LibraryFolder, candidates: Sequence[Candidate]) -> list[Moment]:
    videos = list(dict.fromkeys(candidate.video for candidate in candidates))
    times, missing = folder.recordings.times(videos), [video for video in videos if video.state() == "missing"]
    for video in missing:
        log.warning("%s is no longer there. If it has moved, index its new place.", video.path)

    def moment(candidate: Candidate) -> Moment:
        video, score, match = candidate.video, candidate.score, candidate.is_match
        start, end = (round(float(bound), 3) for bound in candidate.span)
        recorded = times[video.path].at(start) if video.path in times else None
        why, is_missing = candidate.evidence, video in missing
        return Moment(video.path, start, end, score, match, why, recorded, is_missing, judged=candidate.judged)

    return list(map(moment, candidates))
