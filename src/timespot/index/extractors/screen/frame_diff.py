"""Where a picture differs from when it was last read, and since when, on a grid of small cells."""

import cv2
import numpy as np

from timespot.models.ocr import Box

CELL = 8  # pixels along a side
_CONTRAST = 32  # grey levels by which a pixel must change
_PIXELS = 2  # how many must, in a cell


class FrameDiff:
    """At first, everything counts as changed."""

    def __init__(self, grey: np.ndarray, time: float) -> None:
        self.grey, self._as_read = grey, grey.copy()
        self.moving = _differing(grey, grey)
        """The cells that differ from the picture before."""
        self._never_read = ~self.moving
        self.changed = ~self.moving
        """The cells that differ from when they were read."""
        self._first = np.full(self.moving.shape, time)
        self._last = self._first.copy()

    def advance(self, grey: np.ndarray, time: float) -> None:
        self.moving, self.grey = _differing(grey, self.grey), grey
        changed = _differing(grey, self._as_read) | self._never_read
        fresh = changed & ~self.changed
        self._first[fresh] = time
        self._last[fresh | self.moving] = time
        self.changed = changed

    def settled(self) -> np.ndarray:
        """The changed cells that have no motion near them."""
        return self.changed & ~dilate(self.moving, across=8, down=2)

    def waiting_since(self) -> float:
        """The time of the oldest unread change."""
        return float(self._first[self.changed].min(initial=np.inf))

    def period(self, box: Box, now: float) -> tuple[float, float]:
        """When the unread change in a box began, and when it last moved. Both are `now` if there is none."""
        if not (changed := box.of(self.changed, CELL)).any():
            return now, now
        first, last = (float(np.median(box.of(times, CELL)[changed])) for times in (self._first, self._last))
        return first, last

    def mark_read(self, cells: np.ndarray) -> None:
        height, width = self.grey.shape
        np.copyto(self._as_read, self.grey, where=cells.repeat(CELL, 0).repeat(CELL, 1)[:height, :width])
        self.changed &= ~cells
        self._never_read &= ~cells


def dilate(cells: np.ndarray, *, across: int, down: int) -> np.ndarray:
    return cv2.dilate(cells.astype(np.uint8), np.ones((2 * down + 1, 2 * across + 1), np.uint8)) > 0


def _differing(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    pixels = (cv2.absdiff(one, other) > _CONTRAST).view(np.uint8)
    padded = np.pad(pixels, [(0, -side % CELL) for side in pixels.shape])
    rows = padded.reshape(-1, CELL, padded.shape[1]).sum(1, dtype=np.uint8)
    return rows.reshape(len(rows), -1, CELL).sum(2) >= _PIXELS
