"""A second look at the picture's best candidates, in the videos themselves: crops, more frames, and exact cuts."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from time import monotonic
from typing import TypeVar

import numpy as np

from timespot.core.progress import BadVideo, reading
from timespot.core.rows import row_count, unit
from timespot.core.spans import PICTURE, Span, iou, runs
from timespot.media.decode.probe import Video, inspect
from timespot.media.decode.shots import cut_near
from timespot.search.picture.live_encoder import FRAMES_PER_ROW, LiveEncoder
from timespot.search.question import Candidate, Question, best_first
from timespot.search.zero_shot.method import zero_shot
from timespot.store.catalogue import Entry
from timespot.store.folder import LibraryFolder

log = logging.getLogger(__name__)
T = TypeVar("T")
Fits = Callable[[np.ndarray], np.ndarray]
"""From (n, width) vectors to their log-odds for the sentence."""


@dataclass(frozen=True)
class Looking:
    crop_weight: float = 0.6
    """How much of the best crop's lead over the whole frame counts."""
    same_setting: float = 0.8
    """The cosine between two candidates' mean rows above which they show one setting."""
    missed: float = 1.5
    """The log-odds by which a frame between rows must beat every row near it, to be a moment that they missed."""


LOOKING = Looking()
_CROPS_DONE, _FRAMES_DONE = 0.7, 0.9  # shares of the budget
_THING_WORDS = 3  # a query this short asks for a thing, and a longer one for an action
_MOST_SECONDS = 20.0  # of a candidate, in which the frames between rows are looked at


class CloserLook:
    """For one search. Each pass goes through the candidates from the best, until its time is up."""

    candidates = 24

    def __init__(self, folder: LibraryFolder, encoder: LiveEncoder, budget: float) -> None:
        self._folder, self._encoder, self._budget = folder, encoder, budget
        self._began, self._videos = 0.0, dict[Entry, Video | None]()

    def reranked(self, question: Question, candidates: Sequence[Candidate]) -> list[Candidate]:
        if not question.sentence:
            log.warning("Not looking closer: that needs a sentence.")
            return list(candidates)
        seen = [candidate for candidate in candidates if candidate.channel == PICTURE][: self.candidates]
        others, grounder = [each for each in candidates if each not in seen], zero_shot(self._encoder.name)
        (text,), self._began = grounder.text.embed([question.sentence]), self._began or monotonic()
        fits = partial(grounder.picture_fits, text=text)
        if len(text.sentence.split()) <= _THING_WORDS:
            seen = best_first(self._with_crops(seen, seen, fits))
        else:  # crops may change the order, but give no more reason to believe an action
            ranked = zip(best_first(self._with_crops(seen, self._best_of_setting(seen), fits)), seen, strict=True)
            seen = [replace(candidate, log_odds=before.log_odds) for candidate, before in ranked]
        for old, new in self._each(seen[: question.top], partial(self._between_rows, fits), _FRAMES_DONE).items():
            if not any(other.video == new.video and iou(other.span, new.span) for other in seen if other != old):
                seen[seen.index(old)] = new
        exact = self._each(best_first(seen)[: question.top], self._at_cuts, 1)
        return best_first([*others, *(exact.get(candidate, candidate) for candidate in seen)])

    def _with_crops(self, seen: Sequence[Candidate], stand_ins: Sequence[Candidate], fits: Fits) -> list[Candidate]:
        def lead(candidate: Candidate, video: Video) -> float:
            middle, fit = self._best_row(fits, candidate.video, candidate.span)
            return float(fits(self._encoder.crops(candidate.video.fingerprint, video, middle)).max()) - fit

        leads = self._each(shown := list(dict.fromkeys(stand_ins)), lead, _CROPS_DONE)
        if len(leads) < (wanted := sum(self._videos.get(each.video, True) is not None for each in shown)):
            log.info(
                "There was time to look closer at %d of %d candidates. A larger budget gives more.", len(leads), wanted
            )
        usual = float(np.mean(list(leads.values()))) if leads else 0  # the best of nine crops often leads by luck
        gains = (LOOKING.crop_weight * (leads.get(stand_in, usual) - usual) for stand_in in stand_ins)
        return [replace(each, log_odds=each.log_odds + gain) for each, gain in zip(seen, gains, strict=True)]

    def _best_of_setting(self, seen: Sequence[Candidate]) -> list[Candidate]:
        """Crops show that a thing is in view, not that it is being used. For an action they only choose a setting."""
        means = [unit(self._folder.pictures.features(c.video, c.span).rows.mean(0, np.float32)) for c in seen]
        leaders = list[Candidate]()
        for number, mean in enumerate(means):
            first = int(np.argmax(np.dot(means, mean) > LOOKING.same_setting))
            leaders.append(leaders[first] if first < number else seen[number])
        return leaders

    def _between_rows(self, fits: Fits, candidate: Candidate, video: Video) -> Candidate:
        """Narrowed to something brief that fits far better than any row around it, if there is such a thing."""
        entry, (start, end), row = candidate.video, candidate.span, self._folder.stride
        middle, own_fit = self._best_row(fits, entry, candidate.span)
        start, end = max(start, middle - _MOST_SECONDS / 2), min(end, middle + _MOST_SECONDS / 2)
        stride, around = row / FRAMES_PER_ROW, Span(max(0, start - row / 2), min(end + row / 2, video.duration))
        rows = range(int(around.start / stride), row_count(around.end, stride))
        finer = fits(self._encoder.finer_rows(entry.fingerprint, video, rows))
        _, best_fit = self._best_row(fits, entry, Span(around.start - row, around.end + row))
        if finer.max() < best_fit + LOOKING.missed:
            return candidate
        first, stop = next(run for run in runs(finer > (best_fit + finer.max()) / 2) if finer.argmax() < run[1])
        span = Span(rows[first] * stride, min((rows[stop - 1] + 1) * stride, video.duration))
        return replace(candidate, span=span, log_odds=candidate.log_odds + float(finer.max()) - own_fit)

    def _at_cuts(self, candidate: Candidate, video: Video) -> Candidate:
        reach = 0.8 * min(self._folder.stride, candidate.span.length / 2)  # so that the bounds cannot meet
        cuts = ((bound, cut_near(video, bound, reach)) for bound in candidate.span)
        return replace(candidate, span=Span(*(bound if cut is None else cut for bound, cut in cuts)))

    def _best_row(self, fits: Fits, video: Entry, span: Span) -> tuple[float, float]:
        """The time and fit of the best stored row in a span."""
        features = self._folder.pictures.features(video, span)
        best = (values := fits(features.rows)).argmax()
        return float(features.seconds([best, best + 1]).mean()), float(values[best])

    def _each(
        self, some: Sequence[Candidate], look: Callable[[Candidate, Video], T], share: float
    ) -> dict[Candidate, T]:
        """Until that share of the budget is spent. A video that cannot be read is named once."""
        results = {}
        for candidate in some:
            if monotonic() - self._began > share * self._budget:
                break
            try:
                with reading(Path(candidate.video.path)):
                    if video := self._video(candidate.video):
                        results[candidate] = look(candidate, video)
            except BadVideo as error:
                log.warning("Not looking closer: %s", error)
                self._videos[candidate.video] = None
        return results

    def _video(self, entry: Entry) -> Video | None:
        if entry not in self._videos:
            if (state := entry.state()) in ("missing", "changed"):
                raise BadVideo(f"{entry.path} is {state}.")
            self._videos[entry] = inspect(Path(entry.path))
        return self._videos[entry]
