"""Knowing a line of text by its pixels, so that one that has only scrolled or come back is not read again."""

from collections import deque

import cv2
import numpy as np

from timespot.models.ocr import Box, Recognition

_REMEMBERED = 256
_JITTER = 5  # pixels by which the detector's boxes for the same line differ
_NOISE = 48  # grey levels that compression may move a pixel by


class LineCache:
    def __init__(self) -> None:
        self._lines: deque[tuple[Box, np.ndarray, Recognition]] = deque(maxlen=_REMEMBERED)

    def add(self, grey: np.ndarray, box: Box, recognition: Recognition) -> None:
        self._lines.appendleft((box, box.grown(2 * _JITTER, _JITTER).of(grey).copy(), recognition))

    def get(self, grey: np.ndarray, box: Box) -> Recognition | None:
        """That of an earlier line that differs by no more than noise in any pixel."""
        patch = box.grown(_JITTER, -box.height // 8).of(grey)
        for known, surroundings, recognition in self._lines:
            alike = abs(known.width - box.width) <= 2 * _JITTER and abs(known.height - box.height) <= _JITTER
            if alike and _contains(surroundings, patch):
                return recognition
        return None


def _contains(surroundings: np.ndarray, patch: np.ndarray) -> bool:
    height, width = patch.shape
    if not (0 < height <= surroundings.shape[0] and 0 < width <= surroundings.shape[1]):
        return False
    left, top = cv2.minMaxLoc(cv2.matchTemplate(surroundings, patch, cv2.TM_SQDIFF))[2]
    return bool(cv2.absdiff(surroundings[top : top + height, left : left + width], patch).max() <= _NOISE)
