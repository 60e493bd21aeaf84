"""What each column of a table of notes holds, and in which unit, by its heading."""

import re
import unicodedata
from typing import NamedTuple

from timespot.notes.exports import usual_headings
from timespot.notes.records import seconds
from timespot.notes.written import Frames, Time, typed_time

MOST_COLUMNS = 256
"""That are looked at: far more than any table of notes has."""
TIME_ROLES = "end", "length", "start", "timestamp"
_NAMES = {  # a column takes the first role that fits; within a role, an earlier word wins
    "video": "video file filename clip recording movie footage path source vidéo vídeo datei fichier archivo name",
    "end": "end stop to until out finish ende bis fin endtime endzeit",
    "length": "duration length dur dauer durée duración",
    "start": "start begin from in von début inicio starttime startzeit beginn anfang onset",
    "timestamp": "timestamp timecode time when at seconds secs sec t zeit temps tiempo tc position offset",
    "text": "text narration sentence description caption note notes what action activity label event behavior "
    "behaviour annotation comment step query notiz beschreibung texte texto comments descripción kommentar commentaire "
    "title chapter",
    "marker": "marker markers",
    "fingerprint": "fingerprint",
    "rate": "fps framerate",
    "unit": "unit units einheit unité unidad",
    "folder": "folder directory dir ordner dossier carpeta",
}
_FILLERS = set("id name file path s sec secs second seconds h hh m mm ss time happens happened is happening".split())
_TIME_FILLERS = _FILLERS | set(
    "time timestamp timecode tc stamp code in en of the video clip number no nr num idx index id elapsed approx rough "
    "optional relative offset zeit temps tiempo de".split()
)
_UNITS = {  # of two columns for one time, that in the earlier unit wins
    "seconds": "s ss sec secs second seconds sek sekunde sekunden seconde secondes seg segundo segundos",
    "milliseconds": "ms msec msecs milli millis millisec millisecond milliseconds millisekunden millisecondes mmm",
    "microseconds": "us μs usec micros microsecond microseconds",
    "nanoseconds": "ns nanos nanosecond nanoseconds",
    "minutes": "m mm min mins minute minutes minuten minuto minutos",
    "hours": "h hh hr hrs hour hours std stunde stunden heure heures hora horas",
    "days": "day days",
    "frames": "f ff fr frame frames",
    "other": "% percent pct fraction sample samples tick ticks pts beat beats bar bars feet cs ds tenths hundredths",
}
_UNIT_OF = {word: unit for unit, words in _UNITS.items() for word in words.split()}
_UNITS_ALONE = "minutes", "hours", "milliseconds", "frames", "seconds"  # each may be a whole heading
SECONDS_IN = {"days": 86400, "hours": 3600, "minutes": 60, "seconds": 1}
_IN_A_SECOND = {"milliseconds": 1e3, "microseconds": 1e6, "nanoseconds": 1e9}


class Column(NamedTuple):
    place: int
    heading: str
    units: tuple[str, ...]

    def time(self, cell: str) -> Time | None:
        """A cell that has a unit of its own, such as `90s`, keeps it."""
        if self.units and is_number(cell):
            return self._number(cell, self.units[0])
        places = cell.split(":")
        if len(places) == 2 and self.units in (("hours",), ("hours", "minutes")):
            return seconds(cell) * 60
        if len(places) == len(self.units) > 1 and all(map(str.isdecimal, places)):
            if self.units[-1] == "frames":
                return typed_time(":".join(place.zfill(2) for place in ["0", "0", *places][-4:]))
            if self.units[-1] == "milliseconds":
                return seconds(":".join(places[:-1])) + seconds(places[-1]) / 1000
        return typed_time(cell)

    def _number(self, cell: str, unit: str) -> Time:
        if len(self.units) > 1:
            if "seconds" not in self.units or re.fullmatch(r"\d+[.,][0-5]\d", cell):
                raise ValueError(f"{cell!r} under {self.heading!r} could be read in two ways. Write it as h:mm:ss.")
            return seconds(cell)
        if unit == "other":
            raise ValueError(f"{self.heading!r} is in no unit that timespot knows. Use s, ms, min, h or frames.")
        if unit in SECONDS_IN:
            return seconds(cell) * SECONDS_IN[unit]
        if re.fullmatch(r"[1-9]\d{0,2}\.(?!000)\d{3}", cell):
            raise ValueError(f"{cell!r} could hold a decimal point or a thousands mark. Write a whole number.")
        count = seconds(re.sub(r"^([1-9]\d{0,2}),(\d{3})$", r"\1\2", cell))  # these units are counted whole
        return Frames(count) if unit == "frames" else count / _IN_A_SECOND[unit]


Layout = dict[str, list[Column]]
"""By role, the best first. Only a time has several, such as its minutes and its seconds."""


def layout_of(headings: list[str], *, strict: bool = False) -> Layout:
    """If `strict`, two columns that fit a role equally well are an error."""
    typed = [heading[:80] for heading in headings[:MOST_COLUMNS]]
    usual, layout = usual_headings(typed), Layout()
    free = {place: heading for place, heading in enumerate(usual) if heading}
    for role in _NAMES:
        fitting = sorted((rank, n) for n, heading in free.items() if (rank := _rank(heading, role)) is not None)
        if strict and fitting[1:] and fitting[0][0] == fitting[1][0] and role not in ("length", "rate", "marker"):
            raise ValueError(f"two columns are both called {role!r}. Remove one.")
        if fitting and (role != "folder" or "video" in layout):  # alone, that may be the word for the video
            layout[role] = [_column(n, free.pop(n), role) for _, n in (fitting if role in TIME_ROLES else fitting[:1])]
    if "video" in layout:  # a "duration" in seconds is then often the video's own, and a "marker" only a colour
        if "length" in layout and layout["length"][0].units in ((), ("seconds",)):
            del layout["length"]
        if "text" in layout and usual == typed:
            layout.pop("marker", None)
    bounds = [layout.get("start") or layout.get("timestamp"), layout.get("end")]
    for named, other in (bounds, bounds[::-1]):  # of "start (min), end", both are in minutes
        if named and other and not other[0].units:
            other[0] = other[0]._replace(units=named[0].units)
    return layout


def is_number(cell: str) -> bool:
    """Whether it leaves its unit to the heading."""
    return bool(re.fullmatch(r"[-−]?[\d.,][\d.,'’\s]*+(?:[eE][-+]?\d+)?", cell))


def units_in(heading: str) -> tuple[str, ...]:
    """None; one; or, as in "mm:ss", those of a clock's places."""
    units = tuple(dict.fromkeys(_UNIT_OF[word] for word in _words(heading) if word in _UNIT_OF))
    return units[1:] if len(units) > 1 and units[0] == "frames" else units  # the time of a frame is not its number


def _words(heading: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", heading))
    return re.findall(r"[^\W_]+|%", spaced.casefold())


def _rank(heading: str, role: str) -> tuple[int, int] | None:
    """By unit and then by name; lower is better. None if the heading does not fit the role."""
    names, is_time = _NAMES[role].split(), role in TIME_ROLES
    words = set(_words(re.sub(r"[(\[{][^()\[\]{}]*[)\]}]", " ", heading) if is_time else heading))
    fillers = _TIME_FILLERS | _UNIT_OF.keys() if is_time else _FILLERS
    if words - fillers - set(names) or (role == "video" and words & {"time", "seconds", "sec"}):
        return None
    orders = [order for order, name in enumerate(names) if name in words]
    if role == "timestamp" and any(len(word) > 1 and _UNIT_OF.get(word) in _UNITS_ALONE for word in words):
        orders.append(len(names))
    unit = min(map(list(_UNITS).index, units_in(heading)), default=0) if is_time else 0
    return (unit, orders[0]) if orders else None


def _column(place: int, heading: str, role: str) -> Column:
    """Words in brackets that mean nothing here may well be a unit."""
    is_plain = set(_words(heading)) <= _TIME_FILLERS | {*_NAMES[role].split(), "from", "start"}
    return Column(place, heading, units_in(heading) or (() if is_plain else ("other",)))
