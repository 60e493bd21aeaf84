"""A table's column: the unit that its heading names, and its cells as times."""

import re
import unicodedata
from typing import NamedTuple

from timespot.notes.records import seconds
from timespot.notes.written import Frames, Time, typed_time

_SPELLINGS = {
    "days": "day days",
    "hours": "h hh hr hrs hour hours std stunde stunden heure heures hora horas",
    "minutes": "m mm min mins minute minutes minuten minuto minutos",
    "seconds": "s ss sec secs second seconds sek sekunde sekunden seconde secondes seg segundo segundos",
    "milliseconds": "ms msec msecs milli millis millisec millisecond milliseconds millisekunden millisecondes mmm",
    "microseconds": "us μs usec micros microsecond microseconds",
    "nanoseconds": "ns nanos nanosecond nanoseconds",
    "frames": "f ff fr frame frames",
    "other": "% percent pct fraction sample samples tick ticks pts beat beats bar bars feet cs ds tenths hundredths",
}
UNIT_WORDS = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
_SECONDS_IN = {"days": 86400, "hours": 3600, "minutes": 60, "seconds": 1}
_IN_A_SECOND = {"milliseconds": 1e3, "microseconds": 1e6, "nanoseconds": 1e9}
_PLAIN_NUMBER = re.compile(r"[-−]?[\d.,][\d.,'’\s]*+(?:[eE][-+]?\d+)?")


def words_of(heading: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", heading))
    return re.findall(r"[^\W_]+|%", spaced.casefold())


def is_number(cell: str) -> bool:
    """Whether it leaves its unit to the heading."""
    return bool(_PLAIN_NUMBER.fullmatch(cell))


def units_in(heading: str) -> tuple[str, ...]:
    """None; one; or, as in "mm:ss", those of a clock's places."""
    units = tuple(dict.fromkeys(UNIT_WORDS[word] for word in words_of(heading) if word in UNIT_WORDS))
    return units[1:] if len(units) > 1 and units[0] == "frames" else units  # the time of a frame is not its number


class Column(NamedTuple):
    place: int
    heading: str
    units: tuple[str, ...]

    def time(self, cell: str) -> Time | None:
        """A cell that has a unit of its own, such as `90s`, keeps it."""
        return self._number(cell) if self.units and is_number(cell) else self._clock(cell)

    def _number(self, cell: str) -> Time:
        unit = self.units[0]
        if len(self.units) > 1:
            if "seconds" not in self.units or re.fullmatch(r"\d+[.,][0-5]\d", cell):
                raise ValueError(f"{cell!r} under {self.heading!r} could be read in two ways. Write it as h:mm:ss.")
            return seconds(cell)
        if unit == "other":
            raise ValueError(f"{self.heading!r} is in no unit that timespot knows. Use s, ms, min, h or frames.")
        if unit in _SECONDS_IN:
            return seconds(cell) * _SECONDS_IN[unit]
        if re.fullmatch(r"[1-9]\d{0,2}\.(?!000)\d{3}", cell):
            raise ValueError(f"{cell!r} could hold a decimal point or a thousands mark. Write a whole number.")
        count = seconds(re.sub(r"^([1-9]\d{0,2}),(\d{3})$", r"\1\2", cell))  # these units are counted whole
        return Frames(count) if unit == "frames" else count / _IN_A_SECOND[unit]

    def _clock(self, cell: str) -> Time | None:
        places = cell.split(":")
        if len(places) == 2 and self.units in (("hours",), ("hours", "minutes")):
            return seconds(cell) * 60
        if len(places) == len(self.units) > 1 and all(map(str.isdecimal, places)):
            if self.units[-1] == "frames":
                return typed_time(":".join(place.zfill(2) for place in ["0", "0", *places][-4:]))
            if self.units[-1] == "milliseconds":
                return seconds(":".join(places[:-1])) + seconds(places[-1]) / 1000
        return typed_time(cell)
