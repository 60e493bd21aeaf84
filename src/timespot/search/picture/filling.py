"""Encoding, during a search, the rows that a quick pass left out around the best moments: coarse to fine."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

import numpy as np

from timespot.core.errors import TimespotError
from timespot.core.rows import row_count
from timespot.media.decode.probe import Video, inspect
from timespot.media.decode.proxy import cheapest_source
from timespot.search.picture.encoding import Lens
from timespot.search.question import Candidate, Question
from timespot.store.catalogue import Entry
from timespot.store.folder import LibraryFolder
from timespot.store.pictures import sparse_rows

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Filling:
    """`benchmarks/quick.py` shows what it costs and gives."""

    candidates: int = 5
    """The leading moments that get their rows. As they change, so may the leaders, and those get theirs."""
    margin: float = 4.0
    """Seconds outside a moment's bounds."""
    inside: float = 12.0
    """Seconds inside each bound. The middle of a longer moment stays coarse."""
    batch: int = 12
    """Rows encoded between two looks at the clock."""


FILLING = Filling()


class Filler:
    """For one search. What it encodes is stored, for later searches and for the full pass."""

    def __init__(self, folder: LibraryFolder, lens: Lens, question: Question) -> None:
        self._folder, self._lens, self._question = folder, lens, question
        self._sources: dict[Entry, Video | None] = {}

    def best(self, propose: Callable[[Question], list[Candidate]]) -> list[Candidate]:
        """What `propose` gives once its leaders have their rows, or the question's time is up.

        Which moment leads is settled first, at every other row; then its bounds; and then those of the others.
        """
        while True:
            candidates = sorted(propose(self._question), key=lambda candidate: -candidate.log_odds)
            leaders = candidates[: FILLING.candidates]
            stages = (leaders, True), (leaders[:1], False), (leaders, False)
            if not any(
                sum(self._fill(each, halfway) for each in some if each.video.coarse) for some, halfway in stages
            ):
                return candidates

    def _fill(self, candidate: Candidate, halfway: bool) -> bool:
        """Whether any row was added."""
        entry, allowance, added = candidate.video, self._question.filling, False
        missing = self._missing(candidate, halfway)
        for first in range(0, len(missing), FILLING.batch):
            if not (source := self._source(entry)):
                break
            if allowance.seconds <= 0:
                allowance.ran_out = allowance.granted
                break
            rows = missing[first : first + FILLING.batch]
            self._lens.load(source)
            began = monotonic()
            try:
                self._folder.pictures.add_coarse(
                    entry.fingerprint, sparse_rows(rows, self._lens.rows(source, rows.tolist()))
                )
                added = True
            except TimespotError as error:
                log.warning("%s", error)
                self._sources[entry] = None
            allowance.seconds -= monotonic() - began
        return added

    def _missing(self, candidate: Candidate, halfway: bool) -> np.ndarray:
        """The rows around a moment that are not known; or only those `halfway` between known ones."""
        (start, end), stride = candidate.span, self._folder.stride
        if (coarse := self._folder.pictures.coarse(candidate.video.fingerprint)) is None:
            return np.empty(0, int)
        known = np.array(coarse["row"])
        rows = (
            ((known[:-1] + known[1:]) // 2)[np.diff(known) > 3]
            if halfway
            else np.arange(row_count(candidate.video.duration, stride))
        )
        times = (rows + 0.5) * stride
        depth = np.minimum(times - start, end - times)
        return np.setdiff1d(rows[(depth > -(stride if halfway else FILLING.margin)) & (depth < FILLING.inside)], known)

    def _source(self, entry: Entry) -> Video | None:
        """None if the file is not at hand: its coarse rows must do."""
        if entry not in self._sources:
            self._sources[entry] = None
            if entry.state() == "indexing":
                try:
                    self._sources[entry] = cheapest_source(inspect(Path(entry.path)), self._lens.spec.side)
                except TimespotError as error:
                    log.warning("%s", error)
        return self._sources[entry]
