"""Sampling three sentences and merging two of their clips into one segment (section 3.3)."""

from collections.abc import Sequence

import numpy as np

from timespot.research.datasets.splits import equivalent
from timespot.research.datasets.training_set import Example, TrainingSet
from timespot.research.methods.climer.settings import ClimerSettings

BACKGROUND, FIRST, SECOND = 0, 1, 2
_TRIES = 24


def evenly(rows: np.ndarray, count: int) -> np.ndarray:
    """`count` evenly spaced rows, both ends included."""
    return rows[np.linspace(0, len(rows) - 1, count).round().astype(int)]


def insert(
    rows: np.ndarray, owners: np.ndarray, clip: np.ndarray, owner: int, at: int
) -> tuple[np.ndarray, np.ndarray]:
    return np.concatenate([rows[:at], clip, rows[at:]]), np.insert(owners, at, np.full(len(clip), owner))


def natural_counts(first: int, second: int, size: int, rng: np.random.Generator) -> tuple[int, int]:
    """How many rows each clip keeps. A clip of up to a quarter of the segment is never thinned."""
    if first + second <= size:
        return first, second
    short, long, quarter = min(first, second), max(first, second), size // 4
    if short <= quarter:
        kept = size - short
    else:
        low = max(quarter, size - short)
        kept = int(rng.integers(low, max(low, min(long, size - quarter - 1)) + 1))
    return (kept, size - kept) if first >= second else (size - kept, kept)


class Merger:
    def __init__(self, data: TrainingSet, settings: ClimerSettings, rng: np.random.Generator) -> None:
        self.data, self.settings, self.rng = data, settings, rng

    def other(self, taken: Sequence[Example]) -> Example | None:
        """A sentence distinct from those taken: far off in the same video if possible, else from anywhere."""
        track = self.data.tracks[taken[0].track]
        same_video = [(track, self.settings.min_gap), (track, 1)] if self.settings.hard_negatives else []
        for pool, gap in (*same_video, (self.data.examples, 1)):
            for index in self.rng.integers(len(pool), size=_TRIES):
                drawn = pool[index]
                near = any(drawn.track == e.track and abs(drawn.position - e.position) < gap for e in taken)
                if not near and not any(equivalent(drawn.query, e.query) for e in taken):
                    return drawn
        return None

    def _rows(self, example: Example) -> range:
        spans = self.data.spans(example, self.rng, self.settings.bounds, self.settings.fixed_length)
        return self.data.timelines[example.video].rows_in(spans[self.rng.integers(len(spans))])

    def _clip(self, example: Example) -> np.ndarray:
        rows = self._rows(example)
        return self.data.rows(example.video, rows.start, rows.stop)

    def segment(self, first: Example, second: Example, negative: Example) -> tuple[np.ndarray, np.ndarray]:
        """(M, width) rows, and for each whether it is BACKGROUND or from the FIRST or SECOND clip."""
        size, rng = self.settings.segment, self.rng
        if self.settings.merging == "none":
            return self._in_context(first)
        clips = self._clip(first), self._clip(second)
        if self.settings.merging == "stretch":
            at = int(rng.integers(size))  # α and β of Eq. 1, in rows
            count = int(rng.integers(1, min(size - at, size - 1) + 1))
            return insert(
                evenly(clips[1], size - count), np.full(size - count, SECOND), evenly(clips[0], count), FIRST, at
            )
        counts = natural_counts(len(clips[0]), len(clips[1]), size, rng)
        rows = clips[0][:0]
        while len(rows) < size - sum(counts):
            filler = self.other([first, second, negative]) or negative
            rows = np.concatenate([rows, self._clip(filler)])
        rows, owners = rows[: size - sum(counts)], np.full(size - sum(counts), BACKGROUND)
        for clip, count, owner in ((clips[1], counts[1], SECOND), (clips[0], counts[0], FIRST)):
            rows, owners = insert(rows, owners, evenly(clip, count), owner, int(rng.integers(len(rows) + 1)))
        return rows, owners

    def _in_context(self, example: Example) -> tuple[np.ndarray, np.ndarray]:
        """The "no merging" ablation: one clip between the real rows around it, at the same spacing."""
        size, clip, video = self.settings.segment, self._rows(example), self.data.timelines[example.video]
        count = min(len(clip), int(self.rng.integers(size // 4, 3 * size // 4 + 1)))
        slots = np.arange(size) - self.rng.integers(size - count + 1)
        rows = np.clip(clip.start + ((slots + 0.5) * len(clip) / count) // 1, 0, len(video) - 1).astype(int)
        around = self.data.rows(example.video, rows[0], rows[-1] + 1)
        return around[rows - rows[0]], np.where((rows >= clip.start) & (rows < clip.stop), FIRST, BACKGROUND)
