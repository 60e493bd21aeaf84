"""Which column of a table of notes holds what, by its heading."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from timespot.notes.units import UNIT_WORDS, Unit, words_of

_NAMES = {  # a column takes the first role that fits; within a role, an earlier word wins
    "video": "video file filename clip recording movie footage path source vidéo vídeo datei fichier archivo name",
    "end": "end stop to until out finish ende bis fin endtime endzeit",
    "length": "duration length dur dauer durée duración",
    "start": "start begin from in von début inicio starttime startzeit beginn anfang onset",
    "timestamp": "timestamp timecode time when at seconds secs sec t zeit temps tiempo tc position offset",
    "text": "text narration sentence description caption note notes what action activity label event comment step "
    "query notiz beschreibung texte texto comments descripción kommentar commentaire title chapter",
    "marker": "marker markers",
    "rate": "fps framerate",
    "unit": "unit units einheit unité unidad",
    "folder": "folder directory dir ordner dossier carpeta",
}
_TIME_ROLES = "end", "length", "start", "timestamp"
_FILLERS = frozenset(
    "id name file path s sec secs second seconds h hh m mm ss time happens happened is happening".split()
)
_TIME_FILLERS = frozenset(
    "time timestamp timecode tc stamp code in en of the video clip number no nr num idx index id elapsed approx rough "
    "optional relative offset zeit temps tiempo de".split()
)
_UNITS_ALONE = frozenset("minutes hours milliseconds frames seconds".split())  # each may be a whole heading
_UNIT_ORDER = "seconds milliseconds microseconds nanoseconds minutes hours days frames other".split()
_BRACKETS = re.compile(r"[(\[{][^()\[\]{}]*[)\]}]")
_NO_VIDEO = re.compile(
    r"|id|no|nr|n|index|number|(marker )?(type|colou?r)|speaker|track|time format|(marker )?keywords?|author|user"
    r"|category|tags?|confidence|score"
)
"""Headings that are surely not another word for the video."""
_REAPER = ["#", "name", "start", "end", "length"]
MOST_COLUMNS = 256
"""That are looked at: far more than any table of notes has."""
_LONGEST_HEADING = 80  # characters


class Column(NamedTuple):
    place: int
    unit: Unit


@dataclass
class Layout:
    width: int
    columns: dict[str, list[Column]] = field(default_factory=dict)
    """By role, the best first. Only a time has several, such as its minutes and its seconds."""
    unknown: list[str] = field(default_factory=list)
    """The headings that might name the video."""
    repeated: str | None = None
    """A role that two columns fit equally well."""

    @property
    def holds_notes(self) -> bool:
        return bool({"text", "marker"} & set(self.columns) and {"start", "timestamp"} & set(self.columns))

    @classmethod
    def of_roles(cls, roles: Sequence[str], headings: Sequence[str]) -> "Layout":
        """For a table whose headings, if it has any, are not known."""
        units = map(Unit.of, headings)
        return cls(len(roles), {role: [Column(n, next(units))] for n, role in enumerate(roles)})


def layout_of(headings: Sequence[str]) -> Layout:
    usual = _as_marker_list([heading[:_LONGEST_HEADING] for heading in headings[:MOST_COLUMNS]])
    layout, free = Layout(len(headings)), {n: heading for n, heading in enumerate(usual) if heading}
    for role in _NAMES:
        if role == "folder" and "video" not in layout.columns:  # it may then be the word for the video
            continue
        fitting = sorted((rank, n) for n, heading in free.items() if (rank := _rank(heading, role)) is not None)
        if len(fitting) > 1 and fitting[0][0] == fitting[1][0] and role not in ("length", "rate", "marker"):
            layout.repeated = layout.repeated or role
        if fitting:
            taken = fitting if role in _TIME_ROLES else fitting[:1]
            layout.columns[role] = [Column(n, _unit(free.pop(n), role)) for _, n in taken]
    if "video" in layout.columns:
        _drop_asides(layout, is_marker_list=usual != list(headings))
    layout.unknown = [h for h in free.values() if not _NO_VIDEO.fullmatch(" ".join(words_of(h)))]
    _share_units(layout)
    return layout


def _rank(heading: str, role: str) -> tuple[int, int] | None:
    """Lower is better: seconds before other units, frames last, and then the earlier name. None if it does not fit."""
    names = _NAMES[role].split()
    if role not in _TIME_ROLES:
        words = set(words_of(heading))
        fits = words <= _FILLERS | set(names) and not (role == "video" and words & {"time", "seconds", "sec"})
        return next(((0, n) for n, name in enumerate(names) if name in words), None) if fits else None
    words, units = set(words_of(_BRACKETS.sub(" ", heading))), Unit.of(heading).names
    if not words <= _FILLERS | _TIME_FILLERS | set(names) | set(UNIT_WORDS):
        return None
    order = next((n for n, name in enumerate(names) if name in words), None)
    if order is None and role == "timestamp" and any(len(w) > 1 and UNIT_WORDS.get(w) in _UNITS_ALONE for w in words):
        order = len(names)
    if order is None:
        return None
    return (0 if not units or "seconds" in units else _UNIT_ORDER.index(units[0])), order


def _unit(heading: str, role: str) -> Unit:
    """Words in brackets that mean nothing here may well be a unit."""
    unit, known = Unit.of(heading), _FILLERS | _TIME_FILLERS | set(_NAMES[role].split()) | {"from", "start"}
    return unit if unit.names or set(words_of(heading)) <= known else Unit(heading, ("other",))


def _drop_asides(layout: Layout, is_marker_list: bool) -> None:
    """Beside a video's name, a "duration" in seconds is often the video's own, and a "marker" only a colour."""
    if "length" in layout.columns and layout.columns["length"][0].unit.names in ((), ("seconds",)):
        del layout.columns["length"]
    if "text" in layout.columns and not is_marker_list:
        layout.columns.pop("marker", None)


def _share_units(layout: Layout) -> None:
    """Of "start (min), end", both are in minutes."""
    pair = [layout.columns.get("start") or layout.columns.get("timestamp"), layout.columns.get("end")]
    for named, other in (pair, pair[::-1]):
        if named and other and not other[0].unit.names:
            other[0] = Column(other[0].place, Unit(other[0].unit.heading, named[0].unit.names))


def _as_marker_list(headings: list[str]) -> list[str]:
    """An editor's own headings in the usual words. Its "Name" is the marker's, and not a video's."""
    plain = [" ".join(words_of(heading)) for heading in headings]
    if {"record in", "source in"} & set(plain):
        has_clip = bool({"clip name", "file name", "source file"} & set(plain)) and "source in" in plain
        side = "source" if has_clip or "record in" not in plain else "record"
        words = {f"{side} in": "start", f"{side} out": "end", "name": "marker", "marker name": "marker"}
        words |= {name: name for name in ("notes", "comments", "note", "comment", "description")}
        words |= {"marker note": "note"} | {
            name: name for name in ("clip name", "file name", "source file") if has_clip
        }
        return [words.get(name, "") for name in plain]
    if {"start tc", "time format", "marker type"} & set(plain) or [*headings[:1], *plain[1:]] == _REAPER:
        words = {"name": "marker", "frame": ""}  # Resolve's "Frame" is a thumbnail
        return [words.get(name, heading) for name, heading in zip(plain, headings, strict=True)]
    return headings
