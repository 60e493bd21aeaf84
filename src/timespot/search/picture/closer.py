"""A second look at the picture's best candidates, in the videos themselves: crops, more frames, and exact cuts."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from time import monotonic
from typing import TypeVar

import numpy as np

from timespot.core.report import BadVideo, reading
from timespot.core.rows import row_count, unit
from timespot.core.spans import Span, iou, runs
from timespot.media.decode.probe import Video, inspect
from timespot.media.decode.shots import cut_near
from timespot.search.picture.encoding import FRAMES_PER_ROW, Lens
from timespot.search.question import CLOSER_CANDIDATES, Candidate, Question
from timespot.search.zero_shot.method import ZeroShot
from timespot.store.catalogue import Entry
from timespot.store.folder import LibraryFolder

log = logging.getLogger(__name__)
_T = TypeVar("_T")


@dataclass(frozen=True)
class Looking:
    crop_weight: float = 0.6
    """How much of the best crop's lead over the whole frame counts."""
    thing_words: int = 3
    """A query this short asks for a thing, and a longer one for an action."""
    same_setting: float = 0.8
    """The cosine between two candidates' mean rows above which they show one setting."""
    between_seconds: float = 60.0
    """Of the best candidates, at most, in which the frames between rows are looked at."""
    missed: float = 1.5
    """The log-odds by which such a frame must beat every row of its candidate, to be a moment that they missed."""
    cut_reach: float = 0.8
    """Rows by which a bound may move to a cut."""
    deadlines: tuple[float, float] = 0.7, 0.9
    """Shares of the budget by which the crops, and then the frames between rows, must be done."""


LOOKING = Looking()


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
        means = unit(
            np.stack([self._folder.pictures.features(c.video, c.span).rows.mean(0, np.float32) for c in candidates])
        )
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
                if (state := entry.state()) in ("missing", "changed"):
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
        features = self._folder.pictures.features(video, span)
        fits = self._fits(features.rows)
        return float(features.seconds([fits.argmax(), fits.argmax() + 1]).mean()), float(fits.max())

    def _crop_lead(self, candidate: Candidate, video: Video) -> float:
        middle, fit = self._best_row(candidate.video, candidate.span)
        return float(self._fits(self._lens.crops(candidate.video, video, middle)).max()) - fit

    def _with_frames_between(self, candidate: Candidate, video: Video) -> Candidate:
        """Narrowed to something brief that fits far better than any row around it, if there is such a thing."""
        entry, row = candidate.video, self._lens.spec.stride
        length, stride = min(candidate.span.length, self._seconds_left), row / FRAMES_PER_ROW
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
