"""Encoding, during a search, the rows that a quick pass left out around the best moments: coarse to fine."""

import logging
from dataclasses import replace
from pathlib import Path
from time import monotonic

import numpy as np

from timespot.core.errors import TimespotError
from timespot.core.rows import row_count
from timespot.media.decode.probe import Video, inspect
from timespot.media.decode.proxy import cheapest_source
from timespot.search.picture.live_encoder import LiveEncoder
from timespot.search.question import Candidate, Question, Retriever, best_first
from timespot.store.catalogue import Entry
from timespot.store.folder import LibraryFolder
from timespot.store.pictures import sparse_rows

log = logging.getLogger(__name__)

_LEADERS = 5  # moments that get their rows; as those change, so may the leaders
_OUTSIDE, _INSIDE = 4.0, 12.0  # seconds on either side of a bound; the middle of a longer moment stays coarse
_BATCH = 12  # rows encoded between two looks at the clock


class Filler:
    """For one search, with a budget in seconds. What it encodes is kept, for later searches and for the full pass."""

    def __init__(self, folder: LibraryFolder, encoder: LiveEncoder, budget: float) -> None:
        self._folder, self._encoder, self._budget, self._spent = folder, encoder, budget, 0.0
        self._sources: dict[Entry, Video | None] = {}
        self.ran_out = False

    def retrieve(self, picture: Retriever, question: Question) -> list[Candidate]:
        """What the picture gives once its leaders have their rows, or the time is up.

        Which moment leads is settled first, at every other row; then its bounds; and then those of the others.
        """
        if not self._budget or not any(video.coarse for video in question.videos):
            return list(picture.retrieve(question))
        while True:
            candidates = best_first(picture.retrieve(replace(question, top=max(question.top, _LEADERS))))
            leaders = candidates[:_LEADERS]
            stages = (leaders, True), (leaders[:1], False), (leaders, False)
            if not any(sum(self._fill(each, halfway) for each in some) for some, halfway in stages):
                return candidates

    def _fill(self, candidate: Candidate, halfway: bool) -> bool:
        """Whether any row was added."""
        entry, missing, added = candidate.video, self._missing(candidate, halfway), False
        for first in range(0, len(missing), _BATCH):
            try:
                if not (source := self._source(entry)):
                    break
                if self._spent >= self._budget:
                    self.ran_out = True
                    break
                self._encoder.load(source)
                began, rows = monotonic(), missing[first : first + _BATCH]
                vectors = self._encoder.rows(source, rows.tolist())
                self._folder.pictures.add_coarse(entry.fingerprint, sparse_rows(rows, vectors))
                self._spent, added = self._spent + monotonic() - began, True
            except TimespotError as error:
                log.warning("%s", error)
                self._sources[entry] = None
        return added

    def _missing(self, candidate: Candidate, halfway: bool) -> np.ndarray:
        """The rows around a moment that are not known; or only those `halfway` between known ones."""
        video, (start, end), stride = candidate.video, candidate.span, self._folder.stride
        if not video.coarse or (coarse := self._folder.pictures.coarse(video.fingerprint)) is None:
            return np.empty(0, int)
        known, every = np.array(coarse["row"]), np.arange(row_count(video.duration, stride))
        rows = ((known[:-1] + known[1:]) // 2)[np.diff(known) > 3] if halfway else every
        times = (rows + 0.5) * stride
        depth = np.minimum(times - start, end - times)
        return np.setdiff1d(rows[(depth > -(stride if halfway else _OUTSIDE)) & (depth < _INSIDE)], known)

    def _source(self, entry: Entry) -> Video | None:
        """None if the file is not at hand: its coarse rows must do."""
        if entry not in self._sources and entry.state() == "indexing":
            self._sources[entry] = cheapest_source(inspect(Path(entry.path)), self._encoder.spec.side)
        return self._sources.get(entry)
