"""The events that BORIS exports, tabular or aggregated. Their times count through all of an observation's files."""

import math
import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from timespot.core.errors import TimespotError
from timespot.notes.records import HEAD_ROWS, Cells, parse_rows, rows_under, seconds
from timespot.notes.written import WrittenNote

_NOTHING = "", "NA", "None", "No focal subject", "LIVE", "Not found"
_OWN = {"behavioral category", "behavior type", "observation id", "media file path"}
_STATUSES = {"START", "STOP", "POINT"}
_FILE, _OBSERVATION = "media file(?: name| path)?|video", "observation id|total length"


class _Event(NamedTuple):
    """`series` has the first player's files with their lengths, if there are several."""

    line: int
    cells: dict[str, str]
    start: float
    end: float
    series: list[tuple[str, float]]


def boris_headings(rows: Cells) -> int | None:
    """Their place among the rows, if this is such a table."""
    for place, ((_, headings), (_, first)) in enumerate(pairwise(rows[: HEAD_ROWS + 1])):
        has = set(_folded(headings))
        if "behavior" in has and has & {"time", "start (s)"} and (has & _OWN or _STATUSES.intersection(first)):
            return place
    return None


def boris_notes(rows: Cells, path: Path) -> list[WrittenNote]:
    """Such as "Rex: dig (fast, by the fence)". Older versions describe the observation above the headings."""
    if (place := boris_headings(rows)) is None:
        return []
    above = {cells[0].casefold(): cells[1] for _, cells in rows[:place] if cells[1:]}
    headings, body = _folded(rows[place][1]), rows_under(rows[place][1], rows[place + 1 :], path)
    events = [(line, above | dict(zip(headings, cells, strict=True))) for line, cells in body]
    played = {(tuple(_values(e, _OBSERVATION)), file) for _, e in events for file in _values(e, _FILE)[:1]}
    players = sum(cells[0] == "Player #1" for _, cells in rows[:place])
    if "media duration (s)" not in headings and (players > 1 or len(dict(played)) < len(played)):
        cause = f"{path}: its times run through several videos, and it does not give the length of each."
        raise TimespotError(cause, "Export it again from BORIS 8 or later.")
    timed = parse_rows(((line, (line, event)) for line, event in events), lambda row: _timed(*row), path)
    return [note for state in _paired(timed) for note in _notes(state, path)]


def _folded(headings: list[str]) -> list[str]:
    return [unicodedata.normalize("NFKC", heading).casefold() for heading in headings]


def _values(cells: dict[str, str], headings: str) -> list[str]:
    return [value for name, value in cells.items() if value not in _NOTHING and re.fullmatch(headings, name)]


def _timed(line: int, cells: dict[str, str]) -> _Event:
    typed = (
        cells.get("time offset (s)") or "0",
        cells.get("start (s)", cells.get("time", "")),
        *_values(cells, r"stop \(s\)"),
    )
    offset, *times = (seconds(time if "." in time else time.replace(",", ".")) for time in typed)
    files = cells.get("source", "").partition("|")[0].partition(":")[2].split(";")
    lengths = cells.get("media duration (s)", "").partition("|")[0].split(";")
    if lengths[1:] and len(files) != len(lengths):
        raise ValueError(f"it has {len(lengths)} media durations, but its source does not list as many files.")
    series = list(zip(map(str.strip, files), map(seconds, lengths), strict=True)) if lengths[1:] else []
    return _Event(line, cells, times[0] - offset, times[-1] - offset, series)


def _paired(events: list[_Event]) -> list[_Event]:
    """A tabular export gives a state's end a row of its own."""
    paired, begun = list[_Event](), dict[tuple[str, ...], int]()
    for event in events:
        state = tuple(_values(event.cells, "observation id|subject|behavior|modifier.*"))
        status = event.cells.get("status", event.cells.get("behavior type", "")).upper()
        if status == "STOP" and (place := begun.pop(state, None)) is not None:
            cells = paired[place].cells | {"comment stop": event.cells.get("comment", "")}
            paired[place] = paired[place]._replace(cells=cells, end=event.start)
        else:
            begun |= {state: len(paired)} if status == "START" else {}
            paired.append(event)
    return paired


def _notes(event: _Event, path: Path) -> Iterator[WrittenNote]:
    """One for each file that the event lies in."""
    line, cells, start, end, series = event
    text = ": ".join([*_values(cells, "subject"), *_values(cells, "behavior")])
    if details := ", ".join(dict.fromkeys(_values(cells, "modifier.*|comment(?: start| stop)?"))):
        text += f" ({details})"
    last = series[-1][0] if series else next(iter(_values(cells, _FILE)), path)
    for file, length in [*series[:-1], (last, math.inf)]:
        if start < length:
            yield WrittenNote(file, text, start, None if end == start else end, line)
            if end <= length:
                return
        start, end = max(0.0, start - length), end - length
