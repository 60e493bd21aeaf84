"""Searching for a sentence that denies something: words are sought as it has them, and pictures that lack the thing."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import cast

import numpy as np

from timespot.core.errors import UsageError
from timespot.core.grounder import logit, sigmoid
from timespot.core.spans import PICTURE, Evidence, Span, common, runs
from timespot.core.terms import COMMON, stem, terms_of
from timespot.search.english.channels import asked_by
from timespot.search.english.negation import Denial, denial_in, is_negative
from timespot.search.fusion import fuse
from timespot.search.picture.retriever import PictureRetriever
from timespot.search.pipeline import Pipeline
from timespot.search.question import Candidate, Scope, verdict_of
from timespot.store.catalogue import Entry

_EVEN, _STEEPNESS = 0.15, 2.0  # from a row's fit to a thing, to the log-odds that it shows it; by the objects set
_LEAST_RISE = 0.1  # of that probability, at which a moment is cut
_SPARE = 30  # candidates that may take the place of those that are lowered
_UNPROVEN = 0.6  # of its score is left to a moment that rests on what cannot be checked, so that it is no match


def ranked(pipeline: Pipeline, sentence: str, scope: Scope, top: int, *, all: bool = False) -> list[Candidate]:
    """As `Pipeline.ranked`, which would give the very thing that is denied."""
    denial, question = denial_in(sentence), pipeline.question(sentence, scope, top, all=all)
    if not denial.denied:
        return pipeline.ranked(question)
    found = [each for said in of_words(pipeline).ranked(question) if (each := _as_said(said, denial))]
    if (picture := pipeline.sources.retrievers.get(PICTURE)) and not asked_by(sentence).channel:
        pipeline = replace(pipeline, sources=replace(pipeline.sources, retrievers={PICTURE: picture}))
        seen = list[Candidate]()
        if denial.wanted or pipeline.examples:
            seen = pipeline.ranked(pipeline.question(denial.wanted, scope, top + _SPARE, all=all))
        elif denial.of_things:
            why = (Evidence(PICTURE, sentence),)
            seen = [Candidate(video, scope[video], 0.0, PICTURE, why, np.inf) for video in question.videos]
        elif verdict_of(found) == "absent":
            raise UsageError(
                f"Nothing like “{sentence}” is said or noted, and what did not happen has no moment in the picture.",
                "Ask whether it did happen, or say what would be seen.",
                kind="negation",
            )
        found += _lacking(pipeline, denial, seen)
    return fuse(question, found)[: None if all else top]


def of_words(pipeline: Pipeline) -> Pipeline:
    """One that asks only what is said, shown or noted."""
    retrievers = {name: each for name, each in pipeline.sources.retrievers.items() if name != PICTURE}
    return replace(pipeline, sources=replace(pipeline.sources, retrievers=retrievers), examples=None, closer=None)


def _as_said(candidate: Candidate, denial: Denial) -> Candidate | None:
    """A line or a note that denies nothing is at best a guess, and the opposite if it has the denied words."""
    if is_negative(text := candidate.evidence[0].text):
        return candidate
    said, wanted, *denied = (
        {stem(t) for t in terms_of(w) if t not in COMMON} for w in (text, denial.wanted, *denial.denied)
    )
    return None if any(each - wanted and each <= said for each in denied) else lowered(candidate)


def _lacking(pipeline: Pipeline, denial: Denial, candidates: Sequence[Candidate]) -> Iterator[Candidate]:
    """The parts of each where what is denied fits least, and how likely they are to lack it."""
    picture = cast(PictureRetriever, pipeline.sources.retrievers[PICTURE])
    questions = [replace(pipeline, examples=None).question(words, {}, 1) for words in denial.denied]

    @cache
    def showing(video: Entry) -> np.ndarray:
        return sigmoid(_STEEPNESS * (logit(np.max([picture.curve(q, video)[:, 1] for q in questions], 0)) - _EVEN))

    stride = pipeline.folder.stride
    for candidate in candidates:
        first, stop = np.rint(np.divide(candidate.span, stride)).astype(int)
        shown = showing(candidate.video)[min(first, len(showing(candidate.video)) - 1) : max(stop, first + 1)]
        for low, high in runs(shown <= shown.min() + max(_LEAST_RISE, np.ptp(shown) / 2)).tolist():
            part = common(candidate.span, Span((first + low) * stride, (first + high) * stride))
            lacking = candidate if high - low == len(shown) else replace(candidate, span=part)
            yield lowered(lacking, (1 - shown[low:high].mean()) * (1 if denial.of_things else _UNPROVEN))


def lowered(candidate: Candidate, chance: float = _UNPROVEN) -> Candidate:
    """One that holds only with some further chance, and by default is no more than a guess."""
    log_odds, present = logit(chance * sigmoid([candidate.log_odds, candidate.present])).tolist()
    return replace(candidate, log_odds=log_odds, present=present)
