"""Which column of a table of notes holds what, by its heading."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from timespot.notes.units import UNIT_WORDS, Column, units_in, words_of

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
TIME_ROLES = "end", "length", "start", "timestamp"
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


class Layout(NamedTuple):
    columns: dict[str, list[Column]]
    """By role, the best first. Only a time has several, such as its minutes and its seconds."""
    doubt: str
    """Why the headings cannot be trusted, if they cannot."""

    @property
    def holds_notes(self) -> bool:
        return bool({"text", "marker"} & self.columns.keys() and {"start", "timestamp"} & self.columns.keys())


def layout_of(headings: Sequence[str]) -> Layout:
    typed = [heading[:_LONGEST_HEADING] for heading in headings[:MOST_COLUMNS]]
    usual = _as_marker_list(typed)
    columns, doubt, free = dict[str, list[Column]](), "", {n: heading for n, heading in enumerate(usual) if heading}
    for role in _NAMES:
        fitting = sorted((rank, n) for n, heading in free.items() if (rank := _rank(heading, role)) is not None)
        if not fitting or (role == "folder" and "video" not in columns):  # that may be the word for the video
            continue
        if len(fitting) > 1 and fitting[0][0] == fitting[1][0] and role not in ("length", "rate", "marker"):
            doubt = f"two columns are both called {role!r}. Remove one."
        columns[role] = [_column(n, free.pop(n), role) for _, n in (fitting if role in TIME_ROLES else fitting[:1])]
    if "video" in columns:  # a "duration" in seconds is then often the video's own, and a "marker" only a colour
        if "length" in columns and columns["length"][0].units in ((), ("seconds",)):
            del columns["length"]
        if "text" in columns and usual == typed:
            columns.pop("marker", None)
    elif unknown := [heading for heading in free.values() if not _NO_VIDEO.fullmatch(" ".join(words_of(heading)))]:
        doubt = f"is {unknown[0]!r} the video? Head that column 'video'."
    bounds = [columns.get("start") or columns.get("timestamp"), columns.get("end")]
    for named, other in (bounds, bounds[::-1]):  # of "start (min), end", both are in minutes
        if named and other and not other[0].units:
            other[0] = other[0]._replace(units=named[0].units)
    return Layout(columns, doubt)


def _rank(heading: str, role: str) -> tuple[int, int] | None:
    """Lower is better: seconds before other units, frames last, and then the earlier name. None if it does not fit."""
    names = _NAMES[role].split()
    if role not in TIME_ROLES:
        words = set(words_of(heading))
        fits = words <= _FILLERS | set(names) and not (role == "video" and words & {"time", "seconds", "sec"})
        return next(((0, n) for n, name in enumerate(names) if name in words), None) if fits else None
    words, units = set(words_of(_BRACKETS.sub(" ", heading))), units_in(heading)
    if not words <= _FILLERS | _TIME_FILLERS | set(names) | set(UNIT_WORDS):
        return None
    order = next((n for n, name in enumerate(names) if name in words), None)
    if order is None and role == "timestamp" and any(len(w) > 1 and UNIT_WORDS.get(w) in _UNITS_ALONE for w in words):
        order = len(names)
    return None if order is None else (0 if not units or "seconds" in units else _UNIT_ORDER.index(units[0]), order)


def _column(place: int, heading: str, role: str) -> Column:
    """Words in brackets that mean nothing here may well be a unit."""
    known = _FILLERS | _TIME_FILLERS | {*_NAMES[role].split(), "from", "start"}
    return Column(place, heading, units_in(heading) or (() if set(words_of(heading)) <= known else ("other",)))


def _as_marker_list(headings: list[str]) -> list[str]:
    """An editor's own headings in the usual words. Its "Name" is the marker's, and not a video's."""
    plain = [" ".join(words_of(heading)) for heading in headings]
    if {"record in", "source in"} & set(plain):
        clips = {"clip name", "file name", "source file"} & set(plain) if "source in" in plain else set()
        side = "source" if clips or "record in" not in plain else "record"
        words = {name: name for name in ("notes", "comments", "note", "comment", "description", *clips)}
        words |= {f"{side} in": "start", f"{side} out": "end"}
        words |= {"name": "marker", "marker name": "marker", "marker note": "note"}
        return [words.get(name, "") for name in plain]
    if {"start tc", "time format", "marker type"} & set(plain) or [*headings[:1], *plain[1:]] == _REAPER:
        words = {"name": "marker", "frame": ""}  # Resolve's "Frame" is a thumbnail
        return [words.get(name, heading) for name, heading in zip(plain, headings, strict=True)]
    return headings
