"""Answering a sentence across a library: every video in a small one, the pre-filter's candidates in a large one."""

import logging
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from cachetools import LRUCache

from timespot.common.errors import TimespotError
from timespot.encoders.text import Text
from timespot.grounders.base import MATCH, Answer, Grounder, Searchable, assign
from timespot.grounders.zero_shot.method import zero_shot
from timespot.library.catalogue import Entry
from timespot.library.folder import Damaged, Folder
from timespot.timeline.spans import Moment, Span

if TYPE_CHECKING:
    from timespot.library.prefilter import Prefilter

log = logging.getLogger(__name__)

EXACT_UP_TO = 4 * 3600.0
"""Seconds of video up to which the grounder sees everything."""
_CACHED_SECONDS = 24 * 3600
_CANDIDATES = 32


class Searcher:
    """Keeps prepared videos and loaded indexes between searches. Threads may share one."""

    def __init__(self, folder: Folder) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._prepared: LRUCache[tuple, tuple[float, Any]] = LRUCache(_CACHED_SECONDS, lambda item: item[0])
        self._prefilters: LRUCache[str, Prefilter] = LRUCache(2)

    def search(
        self, sentence: str, grounder: Grounder, entries: Sequence[Entry], top: int
    ) -> list[tuple[Entry, Moment]]:
        grounder, text = assign(grounder, *grounder.text.embed([sentence]))
        if len(entries) == 1 or sum(entry.duration for entry in entries) <= EXACT_UP_TO:
            stretches = [(entry, Span(0, entry.duration)) for entry in entries]
        else:
            stretches = list(_around(self._places(text, grounder, entries, _CANDIDATES + 4 * top), grounder.reach))
        found = []
        for entry, stretch in stretches:
            try:
                answer = self.answer(text, grounder, entry, stretch, top)
            except Damaged as error:
                if len(entries) == 1:
                    raise
                log.warning("%s", error)
                continue
            for (start, end), score in zip(answer.spans.round(3).tolist(), answer.scores.tolist(), strict=True):
                found.append((entry, Moment(entry.path, start, end, score, score >= MATCH)))
        found.sort(key=lambda pair: -pair[1].score)
        return _current(found, top)

    def answer(self, text: Text, grounder: Grounder, entry: Entry, stretch: Span, top: int) -> Answer:
        key = grounder.identity, entry.fingerprint, stretch
        with self._lock:
            cached = self._prepared.get(key)
        if cached is None:
            features = self._folder.features(entry)
            video = grounder.prepare(features if stretch.length >= entry.duration else features.excerpt(stretch))
            cached = min(stretch.length, _CACHED_SECONDS), video
            with self._lock:
                self._prepared[key] = cached
        return grounder.answer(cached[1], [text], top)[0]

    def prefilter(self, grounder: Searchable) -> "Prefilter":
        from timespot.library.prefilter import Prefilter

        with self._lock:
            return self._prefilters.setdefault(grounder.identity, Prefilter(self._folder, grounder))

    def _places(
        self, text: Text, grounder: Grounder, entries: Sequence[Entry], count: int
    ) -> list[tuple[Entry, float]]:
        """A model without keys of its own is shown the places that zero-shot finds likely."""
        if isinstance(grounder, Searchable):
            return self.prefilter(grounder).places(entries, text, count)
        guide = zero_shot(self._folder.encoder or "")
        return self.prefilter(guide).places(entries, guide.text.embed([text.sentence])[0], count)


def _around(places: list[tuple[Entry, float]], reach: float) -> Iterator[tuple[Entry, Span]]:
    """The stretches within `reach` of the places, joined where they meet."""
    times = defaultdict(list)
    for entry, time in places:
        times[entry].append(time)
    for entry, unsorted in times.items():
        ordered = np.sort(unsorted)
        for run in np.split(ordered, np.flatnonzero(np.diff(ordered) > 2 * reach) + 1):
            yield entry, Span(max(0.0, run[0] - reach), min(entry.duration, run[-1] + reach))


def _current(found: list[tuple[Entry, Moment]], top: int) -> list[tuple[Entry, Moment]]:
    """The first `top` moments, leaving out those of files that now hold something else."""
    kept: list[tuple[Entry, Moment]] = []
    states = {}
    for entry, moment in found:
        if len(kept) == top:
            break
        if entry not in states:
            states[entry] = entry.state()
            if states[entry] == "changed":
                log.warning("%s has changed since it was indexed, and is left out. Index it again.", entry.path)
            elif states[entry] == "missing":
                log.warning("%s is no longer there. If it has moved, index its new place.", entry.path)
        if states[entry] != "changed":
            kept.append((entry, moment))
    if not kept:
        raise TimespotError("No video here has up-to-date features. Index them again.")
    return kept
