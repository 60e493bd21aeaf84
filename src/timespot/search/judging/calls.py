"""One search's calls to its judge: side by side, within a budget, and never twice. No fault ends the search."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property, partial
from math import inf
from multiprocessing.pool import ThreadPool
from pathlib import Path
from time import monotonic
from typing import TypeVar

from timespot.core.errors import TimespotError
from timespot.core.progress import BadVideo, Progress, reading
from timespot.core.spans import Span
from timespot.media.decode.probe import Video, inspect
from timespot.media.decode.sheet import small_frames, small_source
from timespot.models.judge.base import Exhibit, Frame, Judge, JudgeFailed, Reply, Sighting, Trust, too_slow
from timespot.models.judge.exam import marks_of
from timespot.search.judging.monitor import Monitor, awaited, heed_stop, unless_stopped
from timespot.search.time.understanding import Understanding
from timespot.store.catalogue import Entry
from timespot.store.folder import LibraryFolder

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Look:
    """What a judge made of frames that were spread evenly over a window."""

    window: Span
    sighting: Sighting
    gap: float
    """Seconds from one frame to the next."""

    @property
    def spans(self) -> list[Span]:
        """Where it saw the thing. A frame stands for the time that is nearer to it than to any other."""
        start = self.window.start
        return [Span(start + first * self.gap, start + (last + 1) * self.gap) for first, last in self.sighting.runs]


class Calls:
    def __init__(self, folder: LibraryFolder, judge: Judge, budget: float, progress: Progress) -> None:
        self._folder, self.judge, self._budget, self._progress = folder, judge, budget, progress
        self._video, self._began, self._identity = cache(_opened), inf, ""
        self._name: str | None = None
        self.judged = progress.judged if isinstance(progress, Monitor) else []
        """The moments that it has given its word on, for whoever follows it."""
        self.faults: dict[str, TimespotError] = {}
        """Why something was left unchecked: the first error of each kind."""
        self._looked: list[tuple[Entry, Span]] = []

    @cached_property
    def trust(self) -> Trust | None:
        """None if the judge is of no use. The clock starts here."""
        self._progress("Asking the judge", 0, 1)

        def tested() -> Trust:
            self._name, self._identity = self.judge.identify(self._budget)
            return marks_of(self.judge, self._identity, self._seconds).trust()

        try:
            self._began = monotonic()
            return unless_stopped(tested, self._progress)
        except JudgeFailed as error:
            self.faults[error.kind] = error
            return None

    @contextmanager
    def reserving(self, share: float) -> Iterator[None]:
        """Keeps that share of the budget for later calls."""
        whole, self._budget = self._budget, self._budget * (1 - share)
        yield
        self._budget = whole

    def each(self, work: Callable[[T], R], items: Sequence[T], done: int = 0, total: int = 0) -> list[R | None]:
        """None for those that failed. `done` and `total` place these items in a longer list, for the progress."""
        results = list[R | None]()
        with ThreadPool(self.judge.side_by_side) as pool:  # unlike an executor, it does not hold up an interruption
            try:
                for call in [pool.apply_async(self.tried, (work, item)) for item in items]:
                    results.append(self.tried(partial(awaited, progress=self._progress), call))
                    self._progress("Asking the judge", done + len(results), total or len(items))
            except BaseException:
                self._budget = 0
                raise
        return results

    def tried(self, work: Callable[[T], R], item: T) -> R | None:
        try:
            return work(item)
        except (JudgeFailed, BadVideo) as error:
            self.faults.setdefault(error.kind, error)
            return None

    def told_in(self, understood: Understanding, *, is_done: bool) -> Understanding:
        """With what the judge has done so far. If it `is_done`, its faults on the way did not matter."""
        faults = [] if is_done else list(map(str, self.faults.copy().values()))  # a stopped call may yet add one
        return replace(
            understood,
            judge=self._name,
            reliable=bool(self._name and self.trust and self.trust.is_reliable),
            examined=round(self._seconds_examined(), 1),
            unchecked=understood.unchecked or bool(faults),
            remarks=tuple(dict.fromkeys([*understood.remarks, *faults])),
        )

    def _seconds_examined(self) -> float:
        """Of footage that it has been shown."""
        total, reached = 0.0, dict[Entry, float]()
        for video, (start, end) in sorted(self._looked, key=lambda each: each[1]):
            total += max(0, end - max(start, reached.get(video, 0)))
            reached[video] = max(end, reached.get(video, 0))
        return total

    def look(self, sentence: str, video: Entry, window: Span) -> Look:
        def ask() -> dict:
            frames = self.frames(video, window, self.judge.frames)
            return asdict(self.judge.look([sentence], frames, self._seconds())[0])

        window = Span(round(window.start, 2), round(window.end, 2))
        reply = self._folder.replies.of([video.fingerprint], (self._identity, sentence, window), ask)
        self._looked.append((video, window))
        return Look(window, Sighting(**reply), window.length / self.judge.frames)

    def answer(self, question: str, moments: Sequence[tuple[Entry, Span, int, dict[str, object]]]) -> Reply:
        """From moments, each with the number of its frames to show, and its facts."""

        def ask() -> dict:
            exhibits = [Exhibit(self.frames(video, span, count), facts) for video, span, count, facts in moments]
            return asdict(self.judge.answer(question, exhibits, self._seconds()))

        contents = [video.fingerprint for video, *_ in moments]
        request = self._identity, question, contents, [rest for _, *rest in moments]
        return Reply(**self._folder.replies.of(contents, request, ask))

    def frames(self, video: Entry, window: Span, count: int) -> list[Frame]:
        self._seconds()
        with reading(Path(video.path)):
            frames = list[Frame]()
            for frame in small_frames(self._video(video), window, count) if count else ():
                frames.append(Frame(*frame))
                self._seconds()
        return frames

    def _seconds(self) -> float:
        """That are left. If there are none, or the judge is down or stopped, nothing more is decoded or sent."""
        heed_stop(self._progress)
        if "judge-down" in self.faults:
            raise self.faults["judge-down"]
        if (left := self._began + self._budget - monotonic()) <= 0:
            raise too_slow()
        return left


def _opened(video: Entry) -> Video:
    if not video.is_there():
        raise BadVideo(f"{video.path} is {video.state()}, so the judge cannot see it.")
    return small_source(inspect(Path(video.path)))
