"""All that the API asks of this package. A caller's arguments are checked and resolved here."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import PathLike, as_paths
from timespot.core.progress import Progress
from timespot.core.sentences import clean_sentence
from timespot.core.spans import DESCRIPTIONS, Moment, Span, channels_among
from timespot.media.discovery.walk import recording_order
from timespot.models.encoder.registry import encoder_named
from timespot.models.judge.base import Judge
from timespot.models.judge.choice import chosen
from timespot.search.by_example.pointers import Pointer, pointed_at, shown
from timespot.search.english.dates import Period, When, period_between
from timespot.search.english.reading import Reading
from timespot.search.judging.answering import Worded
from timespot.search.judging.asking import ask
from timespot.search.judging.calls import Calls
from timespot.search.models import Model
from timespot.search.outline.chapters import Chapter, spans_of, titled
from timespot.search.outline.describing import describe
from timespot.search.picture.closer import CloserLook
from timespot.search.picture.filling import Filler
from timespot.search.pipeline import Pipeline
from timespot.search.question import Scope
from timespot.search.sources import Retrievers
from timespot.search.steps.find import Steps, find_steps
from timespot.search.time.anchors import anchor_from
from timespot.search.time.chronology import Chronology
from timespot.search.time.finder import videos_have
from timespot.search.time.inquiry import Inquiry
from timespot.search.time.understanding import Understanding
from timespot.store.catalogue import Entry, at_hand, one_each
from timespot.store.folder import LibraryFolder

log = logging.getLogger(__name__)

MAX_TOP = 1000
ORDERS = ("best", "first", "last")
CLOSER_BUDGET, FILLING_BUDGET, JUDGE_BUDGET, MAX_BUDGET = 30.0, 10.0, 60.0, 3600.0
"""Seconds for a closer look, for the rows that a quick pass left out, and for a judge."""


def check_request(sentence: str, top: int, *, may_be_empty: bool = False) -> str:
    """The cleaned sentence. Needs no library, so a caller can refuse bad input before slow work."""
    if not isinstance(sentence, str):
        raise UsageError(f"A sentence is a string, not a {type(sentence).__name__}. For several, use search_many.")
    if not 1 <= top <= MAX_TOP:
        raise UsageError(f"Ask for between 1 and {MAX_TOP} moments, not {top}.")
    return "" if may_be_empty and not sentence.strip() else clean_sentence(sentence)


def judge_for(judge: str | None, model: str | None, budget: float | None, *, needed: bool = False) -> Judge | None:
    """The one that is named or remembered, if any. Like `check_request`, it needs no library."""
    _check_budget(budget)
    if not (named := chosen(judge, model).judge()) and needed:
        raise UsageError("That needs a judge.", "Choose one with: timespot judge set URL", kind="no-judge")
    return named


def _check_budget(budget: float | None, *, closer: bool = False) -> None:
    if budget is not None and (not 0 <= budget <= MAX_BUDGET or (closer and not budget)):
        raise UsageError(f"The budget is in seconds up to {MAX_BUDGET:.0f}, and above 0 with closer; not {budget}.")


class Searcher:
    """Answers from one library, and keeps what it has loaded. `Library` documents the arguments, and their defaults."""

    def __init__(self, folder: LibraryFolder) -> None:
        self._folder, self._retrievers = folder, Retrievers(folder)
        self._encoder = self._retrievers.picture.encoder

    def prepare(self, progress: Progress) -> None:
        """Bring the search indexes up to date, after indexing. Imported features alone should load no model."""
        has_files = any(entry.size for entry in self._folder.catalogue.entries())
        for retriever in self._retrievers.by_channel.values():
            retriever.prepare(progress, load_models=has_files)

    def prepare_notes(self) -> None:
        """Keep the meanings of new notes, which each search would otherwise work out."""
        self._retrievers.notes.keep_meanings()

    def calls(
        self, judge: str | None, model: str | None, budget: float | None, progress: Progress, *, needed: bool = False
    ) -> Calls | None:
        """For one search, if there is a judge."""
        named = judge_for(judge, model, budget, needed=needed)
        return Calls(self._folder, named, JUDGE_BUDGET if budget is None else budget, progress) if named else None

    def search(
        self,
        sentence: str,
        calls: Calls | None,
        *,
        channels: str | Iterable[str] | None,
        video: PathLike | Iterable[PathLike] | None,
        top: int,
        model: PathLike | Model,
        budget: float | None,
        order: str | None,
        after: Pointer | None,
        before: Pointer | None,
        since: When | None,
        until: When | None,
        literal: bool,
        like: Pointer | Iterable[Pointer] = (),
        unlike: Pointer | Iterable[Pointer] = (),
        all: bool = False,
        closer: bool = False,
    ) -> tuple[list[Moment], Understanding]:
        _check_budget(budget, closer=closer)
        if order not in (None, *ORDERS):
            raise UsageError(f"The order is one of {', '.join(ORDERS)}; not {order!r}.")
        folder, now, wanted, unwanted = self._folder, datetime.now(), pointed_at(like), pointed_at(unlike)
        period, events = period_between(since, until, now), {"after": after, "before": before}
        anchors = {side: anchor_from(folder, each, now, literal) for side, each in events.items() if each is not None}
        sentence = check_request(sentence, top, may_be_empty=bool(wanted or unwanted or anchors or period != Period()))
        if unwanted and not wanted and not sentence:
            raise UsageError("Say what to look for as well.", "Give a sentence, or use --like.", kind="no-query")

        scope = self._scope(video)
        sources = self._retrievers.sources(model, channels)
        filler = Filler(folder, self._encoder, FILLING_BUDGET if budget is None else budget)
        pipeline = Pipeline(folder, sources, filler, scope)
        if wanted or unwanted:
            sources.check_takes_examples()
            pipeline = replace(pipeline, examples=shown(folder, self._encoder, wanted, unwanted))
        sources.check_has_any(scope)
        if closer and sources.learns and encoder_named(self._encoder.name).reads_text:
            pipeline = replace(pipeline, closer=CloserLook(folder, self._encoder, budget or CLOSER_BUDGET))
        elif closer:
            log.warning("Not looking closer: that works with zero-shot only.")
        inquiry = Inquiry(pipeline, scope, top, order, all, anchors, period, calls)
        return inquiry.answer(Reading(sentence) if literal or not sentence else inquiry.read(sentence, now))

    def ask(self, question: str, calls: Calls | None, **options: Any) -> tuple[list[Moment], Understanding, Worded]:
        question, readable = check_request(question, options["top"]), list(self._retrievers.by_channel)
        if options["channels"] is not None:
            readable = options["channels"] = list(channels_among(options["channels"], readable))
        return ask(self.search, self._folder, question, calls, readable, **options)

    def steps(
        self,
        lists: Mapping[Entry, Sequence[str]],
        *,
        model: PathLike | Model,
        channels: str | Iterable[str] | None,
        in_order: bool,
        judge: str | None,
        judge_model: str | None,
        budget: float | None,
        progress: Progress,
        **teaching: Any,
    ) -> list[Steps]:
        judge_for(judge, judge_model, budget)  # refuse before the long wait
        calls = partial(self.calls, judge, judge_model, budget, progress)
        return find_steps(self._folder, self._retrievers, lists, model, channels, in_order, calls, progress, **teaching)

    def by_video(self, lists: Iterable[tuple[PathLike, Sequence[str]]]) -> dict[Entry, Sequence[str]]:
        """The videos that each name means, with its list. Copies of one are one run."""
        every, named = self._folder.videos.searchable(), dict[str, tuple[Entry, Sequence[str]]]()
        for name, sentences in lists:
            videos = one_each(at_hand(self._folder.videos.scope(name, every), every))
            for video in sorted(videos, key=lambda video: recording_order(Path(video.path))):
                if video.fingerprint in named:
                    log.warning("%s is given more than once, and counts as one run.", video.path)
                if video.has_picture or len(videos) == 1:
                    named.setdefault(video.fingerprint, (video, sentences))
        if not named:
            raise UsageError("There are no videos to place the steps in.")
        return dict(named.values())

    def outline(
        self,
        video: PathLike | Iterable[PathLike] | None,
        since: When | None,
        until: When | None,
        calls: Calls | None,
        progress: Progress,
    ) -> list[Chapter]:
        """With `calls`, they are described."""
        period, scope = period_between(since, until, datetime.now()), self._scope(video)
        current = {entry: span for entry, span in scope.items() if entry.has_picture and entry.state() != "changed"}
        if not current:
            raise TimespotError("Chapters are found by the picture, and none is indexed here. Run: timespot index")
        if others := list(scope.keys() - current.keys()):
            log.warning("%s no up-to-date picture, so left out.", videos_have(others))
        chronology = Chronology(self._folder, list(current))
        if period != Period():
            if len(undated := chronology.undated(current)) == len(current):
                raise TimespotError("No video here has a recording time.", "Leave out the dates.", kind="undated")
            if undated:
                log.warning("%s no recording time, so left out.", videos_have(undated))
            current = dict(chronology.during(current, period))
        in_order = {entry: current[entry] for entry in chronology.videos_in("first", current)}
        spans = spans_of(self._folder, in_order, progress)
        if calls:
            describe(self._folder, calls, spans)
            self._retrievers.by_channel[DESCRIPTIONS].prepare(progress, load_models=True)
        return list(titled(self._folder, spans))

    def curve(self, sentence: str, video: PathLike, model: PathLike | Model) -> np.ndarray:
        """(n, 2) times and scores, for the words that a search would compare with the picture."""
        sentence, entry = check_request(sentence, 1), self._folder.videos.named(video)
        if not entry.has_picture:
            return np.array([[0, 0], [entry.duration, 0]])
        scope = {entry: Span(0, entry.duration)}
        filler = Filler(self._folder, self._encoder, 0)
        pipeline = Pipeline(self._folder, self._retrievers.sources(model, None), filler, scope)
        subject = Inquiry(pipeline, scope, top=1).subject(sentence, datetime.now())
        return self._retrievers.picture.curve(pipeline.question(subject, scope, 1), entry)

    def _scope(self, names: PathLike | Iterable[PathLike] | None) -> Scope:
        """The videos and recordings of sound that the names mean, each once; by default all. There is at least one."""
        folder, entries = self._folder, self._folder.videos.searchable()
        if names is not None:
            if not (named := {entry for name in as_paths(names) for entry in folder.videos.scope(name, entries)}):
                raise UsageError("The list of videos to search is empty.")
            entries = at_hand([entry for entry in entries if entry in named], entries)
        if not entries or folder.encoder is None:
            cause, remedy = f"The library {folder.path} has no videos yet.", "Add some with: timespot index FOLDER"
            raise TimespotError(cause, remedy, kind="empty-library")
        return {entry: Span(0, entry.duration) for entry in one_each(entries)}
