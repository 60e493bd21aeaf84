"""Reading a run of pictures only where they change, within a budget.

Work is in nominal seconds of one core, counted from sizes, so that the result does not depend on the machine.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from timespot.core.spans import runs
from timespot.index.extractors.screen.frame_diff import CELL, FrameDiff, dilate
from timespot.index.extractors.screen.line_cache import LineCache
from timespot.index.extractors.screen.tracking import Tracklet
from timespot.models.ocr import Box, Ocr, Recognition

_PER_MEGAPIXEL, _PER_SQUARE = 0.45, 0.004  # the work of detection; of recognising a piece of a line as long as high
_PER_SECOND, _MOST_SAVED, _OVERDRAFT = 0.4, 5.0, 20.0  # the budget, which only a still picture may overdraw
_MOVING_INTERVAL = 2.0  # the fewest seconds between readings of what moves
_CALM = 0.2  # while less than this share of the picture moves, a part that has come to rest is read at once
_LEAST_SIDE, _MOVING_SIDE, _STILL_SCALE = 640, 960, 0.75  # detection needs fewer pixels than recognition


@dataclass
class _Shown:
    """A line that was there when its place was last read."""

    recognition: Recognition
    box: Box
    start: float
    seen: float
    counted: float
    """The time up to which its support has been handed on."""


class IncrementalOcr:
    """Give it each picture in turn, and `take` the detections now and then."""

    def __init__(self, ocr: Ocr) -> None:
        self._ocr, self._cache = ocr, LineCache()
        self._diff: FrameDiff
        self._shown, self._gone = list[_Shown](), list[Tracklet]()
        self._time: float | None = None
        self._credit, self._all_read = 0.0, -np.inf

    def see(self, picture: np.ndarray, time: float, *, last: bool = False) -> None:
        """`picture` is RGB, and stands for the video from `time` until the next one."""
        grey, before, self._time = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), self._time, time
        if before is None:
            self._diff = FrameDiff(grey, time)
        else:
            self._diff.advance(grey, time)
            self._credit = min(self._credit + _PER_SECOND * (time - before), _MOST_SAVED)
        diff, calm = self._diff, bool(self._diff.moving.mean() < _CALM)
        overdue = diff.waiting_since() <= time - 1 and self._all_read <= time - _MOVING_INTERVAL
        if before is None or last or (overdue and self._credit > 0):
            self._credit -= self._read(picture, diff.changed.copy(), time, calm)
            self._all_read = time
        elif calm and self._credit > -_OVERDRAFT:
            self._credit -= self._read(picture, diff.settled(), time, calm)

    def take(self, until: float) -> list[Tracklet]:
        """Those since the last call. A line that is still there is cut at `until`, and goes on in the next."""
        taken, self._gone = [*self._gone, *(self._ended(line, until) for line in self._shown)], []
        for line in self._shown:
            line.seen = line.counted = until
        return taken

    def _read(self, picture: np.ndarray, due: np.ndarray, time: float, calm: bool) -> float:
        """Replace the lines that touch the cells `due`. Returns the work done."""
        if not due.any():
            return 0.0
        affected, rows = dilate(due, across=2, down=0), np.array(due.any(1))
        stale = [line.box for line in self._shown if _core(line.box).of(affected, CELL).any()]
        for box in stale:
            _core(box).of(affected, CELL)[:] = True
            rows[box.top // CELL : box.bottom // CELL + 1] = True
        outlines, work = self._detect(picture, rows, calm)
        found, kept = [], []
        for corners in outlines:
            if _core(box := Box.around(corners)).of(affected, CELL).mean() > 0.1:
                if not (recognition := self._cache.get(self._diff.grey, box)):
                    self._cache.add(self._diff.grey, box, recognition := self._ocr.recognise(picture, corners))
                    work += _PER_SQUARE * max(7, box.width / box.height)  # a short line is padded
                start = sum(self._diff.period(_core(box), time)) / 2
                found.append(_Shown(recognition, box, start, time, counted=time - 1))
        for line in self._shown:
            if line.box in stale or any(_core(line.box).overlaps(_core(new.box)) for new in found):
                self._gone.append(self._ended(line, time))
            else:
                kept.append(line)
        self._shown = kept + found
        for line in found:
            _core(line.box).of(due, CELL)[:] = True
        self._diff.mark_read(due)
        return work

    def _detect(self, picture: np.ndarray, rows: np.ndarray, calm: bool) -> tuple[list[np.ndarray], float]:
        """The outlines in bands around these rows of cells, and the work. A band of full width cuts no line short."""
        longest = max(picture.shape[:2])
        side = max(_LEAST_SIDE, min(longest, _MOVING_SIDE), longest * _STILL_SCALE if calm else 0)
        scale, outlines, work = side / longest, [], 0.0
        for top, bottom in (runs(dilate(rows[:, None], across=0, down=3)[:, 0]) * CELL).astype(int).tolist():
            band = picture[top:bottom]
            outlines += list(self._ocr.detect(band, scale) + np.array([0, top], np.float32))
            work += _PER_MEGAPIXEL * band.shape[0] * band.shape[1] * scale**2 / 1e6
        return outlines, work

    def _ended(self, line: _Shown, time: float) -> Tracklet:
        end, _ = self._diff.period(_core(line.box), time)
        (text, confidence), support = line.recognition, max(0.0, end - line.counted)
        votes = {text: support * confidence}
        return Tracklet(votes, confidence, support, line.start, end, line.seen, time, line.box, line.box)


def _core(box: Box) -> Box:
    """Without the margins that it shares with the lines above and below."""
    return box.grown(0, -(box.height // 4))
