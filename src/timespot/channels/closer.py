"""A second look at the picture's best candidates, in the videos themselves: crops, more frames, and exact cuts."""

import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from time import monotonic
from typing import TypeVar

import numpy as np
from cachetools import LRUCache

from timespot.channels.base import CLOSER_CANDIDATES, Candidate, Question
from timespot.common.report import BadVideo, reading
from timespot.encoders.shortcuts import encode_block
from timespot.encoders.spec import encoder_spec
from timespot.encoders.video import row_pictures, sample_rows
from timespot.encoders.vision import Vision, load_vision
from timespot.grounders.zero_shot.method import ZeroShot
from timespot.media.probe import Video, inspect
from timespot.media.sample import pictures
from timespot.media.shots import cut_near
from timespot.store.catalogue import Entry
from timespot.store.folder import LibraryFolder
from timespot.timeline.rows import row_count, unit
from timespot.timeline.spans import Span, iou, runs

log = logging.getLogger(__name__)
_T = TypeVar("_T")


@dataclass(frozen=True)
class Looking:
    crop: float = 0.4
    """A crop's share of the frame's width and height. Three by three of them overlap a little."""
    crop_weight: float = 0.6
    """How much of the best crop's lead over the whole frame counts."""
    thing_words: int = 3
    """A query this short asks for a thing, and a longer one for an action."""
    same_setting: float = 0.8
    """The cosine between two candidates' mean rows above which they show one setting."""
    frames_per_row: int = 3
    between_seconds: float = 60.0
    """Of the best candidates, at most, in which the frames between rows are looked at."""
    missed: float = 1.5
    """The log-odds by which such a frame must beat every row of its candidate, to be a moment that they missed."""
    cut_reach: float = 0.8
    """Rows by which a bound may move to a cut."""
    deadlines: tuple[float, float] = 0.7, 0.9
    """Shares of the budget by which the crops, and then the frames between rows, must be done."""


LOOKING = Looking()


class Lens:
    """What is kept between searches: the vision tower, and the pictures that it has encoded."""

    def __init__(self, encoder: str) -> None:
        self.spec, self._lock = encoder_spec(encoder), threading.Lock()
        self._vision: Vision | None = None
        self._crops: LRUCache[tuple[str, float], np.ndarray] = LRUCache(1024)
        self._finer: LRUCache[tuple[str, int], np.ndarray | None] = LRUCache(8192)

    def _encode(self, video: Video, rows: np.ndarray) -> np.ndarray:
        with self._lock:
            if self._vision is None:
                self._vision = load_vision(self.spec, "auto", seconds=0, sample=lambda: sample_rows(video, self.spec))
        return encode_block(rows, self._vision)

    def crops(self, entry: Entry, video: Video, middle: float) -> np.ndarray:
        """(9, width) vectors for parts of the row around the time `middle`."""
        with self._lock:
            vectors = self._crops.get((entry.fingerprint, middle))
        if vectors is None:
            side, whole = self.spec.side, round(self.spec.side / LOOKING.crop)
            times = middle + self.spec.stride * ((np.arange(self.spec.frames) + 0.5) / self.spec.frames - 0.5)
            frames = np.stack(list(pictures(video, times.tolist(), (whole, whole), method=self.spec.method)))
            corners = 0, (whole - side) // 2, whole - side
            parts = [frames[:, top : top + side, left : left + side] for top in corners for left in corners]
            vectors = self._encode(video, np.stack(parts))
            with self._lock:
                self._crops[entry.fingerprint, middle] = vectors
        return vectors

    def finer_rows(self, entry: Entry, video: Video, rows: range) -> np.ndarray:
        """Vectors for rows that are `frames_per_row` times as short as the stored ones."""
        with self._lock:
            vectors = {row: self._finer.get((entry.fingerprint, row)) for row in rows}
        spec = replace(self.spec, stride=self.spec.stride / LOOKING.frames_per_row)
        for first, stop in runs(np.array([vector is None for vector in vectors.values()])):
            new = rows[first:stop]
            vectors.update(zip(new, self._encode(video, np.stack(list(row_pictures(video, spec, new)))), strict=True))
        with self._lock:
            self._finer.update({(entry.fingerprint, row): vector for row, vector in vectors.items()})
        return np.array(list(vectors.values()))


class CloserLook:
    """One search's look. Each pass goes through the candidates from the best, until its time is up."""

    def __init__(self, folder: LibraryFolder, lens: Lens, grounder: ZeroShot, question: Question) -> None:
        self._folder, self._lens, self._grounder, self._question = folder, lens, grounder, question
        self._began, self._videos = monotonic(), dict[Entry, Video | None]()
        self._seconds_left, self._brief = LOOKING.between_seconds, list[Candidate]()

    def at(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """The same number of candidates, best first."""
        ranked = _ranked([*self._with_crops(candidates[:CLOSER_CANDIDATES]), *candidates[CLOSER_CANDIDATES:]])
        brief = self._each(ranked[:CLOSER_CANDIDATES], self._with_frames_between, LOOKING.deadlines[1])
        ranked = _ranked([brief.get(number, candidate) for number, candidate in enumerate(ranked)])
        exact = self._each(ranked[: min(self._question.top, CLOSER_CANDIDATES)], self._at_cuts, 1)
        return [exact.get(number, candidate) for number, candidate in enumerate(ranked)]

    def _with_crops(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        stand_ins = self._stand_ins(candidates)
        shown = list(dict.fromkeys(stand_ins))
        leads = self._each(shown, self._crop_lead, LOOKING.deadlines[0])
        if len(leads) < (wanted := sum(bool(self._video(candidate.video)) for candidate in shown)):
            log.info("There was time to look closer at %d of %d candidates. --budget gives more.", len(leads), wanted)
        usual = np.mean(list(leads.values())) if leads else 0  # the best of nine crops often leads by luck
        gains = {shown[number]: LOOKING.crop_weight * float(lead - usual) for number, lead in leads.items()}
        return [replace(c, log_odds=c.log_odds + gains.get(s, 0)) for c, s in zip(candidates, stand_ins, strict=True)]

    def _stand_ins(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """For each, the candidate whose crops speak for it.

        Crops show that a thing is in view, not that it is being used. So for an action they only choose between
        settings, and the best candidate in each speaks for the rest.
        """
        from scipy.sparse.csgraph import connected_components  # a plain search never loads SciPy

        if len(self._question.sentence.split()) <= LOOKING.thing_words:
            return list(candidates)
        means = unit(np.stack([self._folder.features(c.video, c.span).rows.mean(0, np.float32) for c in candidates]))
        _, settings = connected_components(means @ means.T > LOOKING.same_setting)
        return [candidates[settings.tolist().index(setting)] for setting in settings]

    def _each(
        self, candidates: Sequence[Candidate], look: Callable[[Candidate, Video], _T], share: float
    ) -> dict[int, _T]:
        results = {}
        for number, candidate in enumerate(candidates):
            if monotonic() - self._began > share * self._question.closer:
                break
            if video := self._video(candidate.video):
                try:
                    with reading(video.path):
                        results[number] = look(candidate, video)
                except BadVideo as error:
                    self._give_up(candidate.video, str(error))
        return results

    def _video(self, entry: Entry) -> Video | None:
        if entry not in self._videos:
            try:
                if (state := entry.state()) != "ready":
                    raise BadVideo(f"{entry.path} is {state}.")
                with reading(Path(entry.path)):
                    self._videos[entry] = inspect(Path(entry.path))
            except BadVideo as error:
                self._give_up(entry, str(error))
        return self._videos[entry]

    def _give_up(self, entry: Entry, reason: str) -> None:
        log.warning("Not looking closer: %s", reason)
        self._videos[entry] = None

    @cached_property
    def _fits(self) -> Callable[[np.ndarray], np.ndarray]:
        (text,) = self._grounder.text.embed([self._question.sentence])
        return lambda vectors: self._grounder.picture_fits(vectors, text)

    def _best_row(self, video: Entry, span: Span) -> tuple[float, float]:
        """The time and fit of the best stored row in a span."""
        features = self._folder.features(video, span)
        fits = self._fits(features.rows)
        return float(features.seconds([fits.argmax(), fits.argmax() + 1]).mean()), float(fits.max())

    def _crop_lead(self, candidate: Candidate, video: Video) -> float:
        middle, fit = self._best_row(candidate.video, candidate.span)
        return float(self._fits(self._lens.crops(candidate.video, video, middle)).max()) - fit

    def _with_frames_between(self, candidate: Candidate, video: Video) -> Candidate:
        """Narrowed to something brief that fits far better than any row around it, if there is such a thing."""
        entry, row = candidate.video, self._lens.spec.stride
        length, stride = min(candidate.span.length, self._seconds_left), row / LOOKING.frames_per_row
        if length < stride:
            return candidate
        self._seconds_left -= length
        middle, own_fit = self._best_row(entry, candidate.span)
        start = min(max(middle - length / 2, candidate.span.start), candidate.span.end - length)
        seen = Span(max(0, start - row / 2), min(start + length + row / 2, video.duration))
        rows = range(int(seen.start / stride), row_count(seen.end, stride))
        fits = self._fits(self._lens.finer_rows(entry, video, rows))
        _, best_fit = self._best_row(entry, Span(seen.start - row, seen.end + row))
        if fits.max() < best_fit + LOOKING.missed:
            return candidate
        first, stop = next(run for run in runs(fits > (best_fit + fits.max()) / 2) if run[0] <= fits.argmax() < run[1])
        span = Span(rows[first] * stride, min((rows[stop - 1] + 1) * stride, video.duration))
        if any(other.video == entry and iou(other.span, span) for other in self._brief):
            return candidate
        self._brief.append(replace(candidate, span=span, log_odds=candidate.log_odds + float(fits.max()) - own_fit))
        return self._brief[-1]

    def _at_cuts(self, candidate: Candidate, video: Video) -> Candidate:
        reach = min(LOOKING.cut_reach * self._lens.spec.stride, candidate.span.length / 2.5)
        cuts = ((bound, cut_near(video, bound, reach)) for bound in candidate.span)
        span = Span(*(bound if cut is None else cut for bound, cut in cuts))
        return replace(candidate, span=span) if span.length > 0 else candidate


def _ranked(candidates: list[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: -candidate.log_odds)
