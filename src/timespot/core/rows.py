"""Feature rows and their times: the one place where either becomes the other."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from timespot.core.errors import TimespotError, UsageError
from timespot.core.spans import Span

RowReader = Callable[[slice], np.ndarray]
"""Gives the rows of one video from a start to a stop, which must both lie inside it."""
STRIDES = 0.01, 60
ANCHORS_APART = 8.0
"""Seconds between the rows that a quick pass takes, and that a full one never blends from their neighbours."""


def row_count(duration: float, stride: float) -> int:
    """Rows that cover a video. A last sliver under a tenth of a row gets none of its own."""
    return max(1, math.ceil(duration / stride - 0.1))


def anchors(times: ArrayLike) -> np.ndarray:
    """The places among some rising times of the first in each `ANCHORS_APART` seconds, and of the last of all."""
    stretches = np.floor_divide(times, ANCHORS_APART)
    return np.union1d(np.unique(stretches, return_index=True)[1], len(stretches) - 1)


def kept_stride(recorded: float | None, asked: float | None, holder: object) -> float | None:
    """The stride of what is added to some features: the one that they record, which must be any that is asked for."""
    if asked is not None and not STRIDES[0] <= asked <= STRIDES[1]:
        raise UsageError(f"The stride must be from {STRIDES[0]:g} to {STRIDES[1]:g} seconds, not {asked}.")
    if recorded and asked and not math.isclose(recorded, asked, rel_tol=1e-3):
        cause = f"{holder} holds a row every {recorded:g} s, not every {asked:g} s."
        raise TimespotError(cause, "Leave --stride out, or use another folder.", kind="other-stride")
    return recorded or asked


def unit(vectors: np.ndarray) -> np.ndarray:
    """Float32 copies of the vectors, of length 1 (or 0)."""
    vectors = np.asarray(vectors, dtype=np.float32)
    return vectors / np.maximum(np.sqrt(np.einsum("...d,...d->...", vectors, vectors))[..., None], 1e-8)


@dataclass(frozen=True)
class Features:
    """A video, or an excerpt of one, as (rows, width) vectors.

    Row k stands for the seconds [offset + k·stride, offset + (k+1)·stride). `duration` is always the whole video's.
    """

    rows: np.ndarray
    stride: float
    duration: float
    offset: float = 0.0
    content: str = ""
    """The video's fingerprint, where it comes from a library."""
    wanted: Span | None = None
    """For a grounder that `reads_whole_videos`: the part to answer in, if not all."""

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def timeline(self) -> "Features":
        """The same with rows of no width: enough to turn seconds into rows and back."""
        return replace(self, rows=np.empty((len(self), 0)))

    @property
    def span(self) -> Span:
        return Span(*self.seconds([0, len(self)]).tolist())

    def holds(self, other: "Features") -> bool:
        """Whether the other is the same, or an excerpt of it."""
        is_same_video = bool(self.content) and self.content == other.content
        return self is other or (is_same_video and self.offset <= other.offset and other.span.end <= self.span.end)

    def seconds(self, edges: ArrayLike) -> np.ndarray:
        """Times of row edges, which may be fractional, kept inside the video."""
        return np.clip(self.offset + np.asarray(edges, dtype=np.float64) * self.stride, 0, self.duration)

    def edges(self, seconds: ArrayLike) -> np.ndarray:
        """The inverse of `seconds`, kept inside the rows."""
        edges = (np.asarray(seconds, dtype=np.float64) - self.offset) / self.stride
        return np.minimum(np.maximum(edges, 0.0), len(self))  # np.clip takes twice as long on two numbers

    def rows_in(self, span: Span) -> range:
        """The rows whose centres lie in the span or, if there are none, the nearest one."""
        start, end = self.edges(span).tolist()
        first, stop = math.ceil(start - 0.5), min(math.floor(end - 0.5) + 1, len(self))
        if first < stop:
            return range(first, stop)
        nearest = min(int((start + end) / 2), len(self) - 1)
        return range(nearest, nearest + 1)

    def excerpt(self, span: Span) -> "Features":
        """The rows in a span, which keep their times."""
        rows = self.rows_in(span)
        return replace(self, rows=self.rows[rows.start : rows.stop], offset=self.offset + rows.start * self.stride)

    def pooled(self, factor: int) -> "Features":
        """Every `factor` rows averaged into one."""
        return self._averaged(np.append(np.arange(0, len(self), factor), len(self)), self.stride * factor)

    def binned(self, most: int) -> "Features":
        """The rows averaged into at most `most` bins of nearly equal length."""
        bins = min(len(self), most)
        return self._averaged(np.linspace(0, len(self), bins + 1).round().astype(int), self.stride * len(self) / bins)

    def _averaged(self, edges: np.ndarray, stride: float) -> "Features":
        if len(edges) > len(self):
            return replace(self, stride=stride)
        sums = np.add.reduceat(np.asarray(self.rows, dtype=np.float32), edges[:-1], axis=0)
        return replace(self, rows=sums / np.diff(edges).astype(np.float32)[:, None], stride=stride)


def sliding_windows(rows: int, length: int) -> np.ndarray:
    """(n, 2) windows of `length` rows at half-window stride. The last is moved back to end with the video."""
    if rows <= length:
        return np.array([[0, rows]])
    starts = np.append(np.arange(0, rows - length, max(1, length // 2)), rows - length)
    return np.stack([starts, starts + length], axis=1)
