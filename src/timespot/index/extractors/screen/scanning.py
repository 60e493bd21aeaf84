"""Reading a run of pictures only where they change, within a budget."""

from dataclasses import dataclass

import cv2
import numpy as np

from timespot.core.spans import runs
from timespot.index.extractors.screen.changes import CELL, Changes, detailed_rows, spread
from timespot.index.extractors.screen.joining import Sighting
from timespot.models.ocr.line_cache import LineMemory
from timespot.models.ocr.reader import Box, Reader, Reading


@dataclass(frozen=True)
class Effort:
    """Work is in nominal seconds of one core, counted from sizes, so that the result does not depend on the machine."""

    per_second: float = 0.4
    """The work allowed for each second of video."""
    burst: float = 20.0
    """How far still pictures may overdraw that."""
    moving_price: float = 2.0
    """What moves is charged this many times over, and may not overdraw."""
    moving_interval: float = 2.0
    """The fewest seconds between readings of what moves."""
    calm: float = 0.2
    """While less than this share of the picture moves, a part that has come to rest is read at once."""
    per_megapixel: float = 0.45
    """The work of detection."""
    per_square: float = 0.004
    """The work of recognition, for a piece of a line as long as it is high."""
    still_scale: float = 0.75
    """Detection needs fewer pixels than recognition, which gets them all."""
    detection_sides: tuple[int, int] = (640, 960)
    """The longer side in pixels: the least for any picture, and the most for one that moves."""


EFFORT = Effort()


@dataclass
class _Shown:
    """A line that was there when its place was last read."""

    reading: Reading
    box: Box
    start: float
    seen: float
    counted: float
    """The time up to which its support has been handed on."""


class Scanner:
    """Give it each picture in turn, and `take` the sightings now and then."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self._memory = reader, LineMemory()
        self._changes: Changes
        self._shown: list[_Shown] = []
        self._sightings: list[Sighting] = []
        self._time: float | None = None
        self._credit, self._all_read = 0.0, -np.inf

    def see(self, picture: np.ndarray, time: float, *, last: bool = False) -> None:
        """`picture` is RGB, and stands for the video from `time` until the next one."""
        grey, before, self._time = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), self._time, time
        if before is None:
            self._changes = Changes(grey, time)
        else:
            self._changes.advance(grey, time)
            self._credit = min(self._credit + EFFORT.per_second * (time - before), EFFORT.burst / 4)
        changes = self._changes
        calm = bool(changes.moving.mean() < EFFORT.calm)
        overdue = changes.waiting_since() <= time - 1 and self._all_read <= time - EFFORT.moving_interval
        if before is None or last or (overdue and self._credit > 0):
            work = self._read(picture, changes.changed.copy(), time, calm)
            self._credit -= work * (EFFORT.moving_price if changes.moving.any() else 1)
            self._all_read = time
        elif calm and self._credit > -EFFORT.burst:
            self._credit -= self._read(picture, changes.settled(), time, calm)

    def take(self, until: float) -> list[Sighting]:
        """The sightings since the last call. A line that is still there is cut at `until`, and goes on in the next."""
        taken, self._sightings = [*self._sightings, *(self._sighting(line, until) for line in self._shown)], []
        for line in self._shown:
            line.seen = line.counted = until
        return taken

    def _read(self, picture: np.ndarray, due: np.ndarray, time: float, calm: bool) -> float:
        """Replace the lines that touch the cells `due`. Returns the work done."""
        if not due.any():
            return 0.0
        affected, rows = spread(due, across=2, down=0), np.array(due.any(1))
        stale = [line.box for line in self._shown if _core(line.box).of(affected, CELL).any()]
        for box in stale:
            _core(box).of(affected, CELL)[:] = True
            rows[box.top // CELL : box.bottom // CELL + 1] = True
        outlines, work = self._detect(picture, rows & detailed_rows(self._changes.grey), calm)
        found = []
        for corners in outlines:
            if _core(box := Box.around(corners)).of(affected, CELL).mean() > 0.1:
                if not (reading := self._memory.recall(self._changes.grey, box)):
                    reading = self._reader.recognise(picture, corners)
                    self._memory.add(self._changes.grey, box, reading)
                    work += EFFORT.per_square * max(7, box.width / box.height)  # a short line is padded
                found.append(_Shown(reading, box, self._start(box, time), time, counted=time - 1))
        kept = []
        for line in self._shown:
            if line.box in stale or any(_core(line.box).overlaps(_core(new.box)) for new in found):
                self._sightings.append(self._sighting(line, time))
            else:
                kept.append(line)
        self._shown = kept + found
        for line in found:
            _core(line.box).of(due, CELL)[:] = True
        self._changes.mark_read(due)
        return work

    def _detect(self, picture: np.ndarray, rows: np.ndarray, calm: bool) -> tuple[list[np.ndarray], float]:
        """The outlines in bands around these rows of cells, and the work. A band of full width cuts no line short."""
        longest, (least, most) = max(picture.shape[:2]), EFFORT.detection_sides
        side = max(least, min(longest, most), longest * EFFORT.still_scale if calm else 0)
        scale, outlines, work = side / longest, [], 0.0
        for top, bottom in (runs(spread(rows[:, None], across=0, down=3)[:, 0]) * CELL).astype(int).tolist():
            band = picture[top:bottom]
            outlines += list(self._reader.detect(band, scale) + np.array([0, top], np.float32))
            work += EFFORT.per_megapixel * band.shape[0] * band.shape[1] * scale**2 / 1e6
        return outlines, work

    def _start(self, box: Box, time: float) -> float:
        """When its pixels came to rest; or, if they have not, halfway since its place was last read."""
        first, last = self._changes.period(_core(box)) or (time, time)
        return last if last < time else (first + last) / 2

    def _sighting(self, line: _Shown, time: float) -> Sighting:
        first, last = self._changes.period(_core(line.box)) or (time, time)
        end = first if first - line.start > EFFORT.moving_interval else (first + last) / 2
        support = max(0.0, first - line.counted)
        return Sighting.of(line.reading, line.box, (line.start, end), (line.seen, time), support)


def _core(box: Box) -> Box:
    """Without the margins that it shares with the lines above and below."""
    return box.grown(0, -(box.height // 4))
