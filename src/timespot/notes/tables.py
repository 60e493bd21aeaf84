"""Tables of video, time and text, as people type them into a spreadsheet or a text editor."""

import logging
import re
import statistics
from dataclasses import replace
from pathlib import Path

from timespot.core.clock import split_times
from timespot.core.errors import TimespotError
from timespot.notes.headings import Column, Layout, layout_of
from timespot.notes.markers import marker_text
from timespot.notes.records import HEAD_ROWS, Cells, padded, parse_rows, seconds
from timespot.notes.units import UNIT_WORDS, Unit, is_number, words_of
from timespot.notes.written import Frames, Time, WrittenNote, written

log = logging.getLogger(__name__)

_ESCAPED = re.compile(r"^'(?=['=+\-@])")
_TIME_ROLES = "start", "timestamp", "end"
_PARTS = {"hours": 3600, "minutes": 60, "seconds": 1}
_BARE_ROWS = 3  # among which the first note of a table without headings must be
_DOUBTFUL_LENGTH = 100
"""Spans of whole numbers that are usually this long may be in milliseconds or frames."""


def as_text_cell(text: str) -> str:
    """Keep a spreadsheet from running the text as a formula. Reading a table undoes it."""
    return "'" + text if text.lstrip()[:1] in tuple("'=+-@") else text


def has_headings(rows: Cells) -> bool:
    return any(layout_of(cells).holds_notes for _, cells in rows[:HEAD_ROWS])


def headed_notes(rows: Cells, path: Path) -> list[WrittenNote]:
    """Those under headings that we know. A table without a video column is about the video of the file's name."""
    for position, (line, headings) in enumerate(rows[:HEAD_ROWS]):
        if not layout_of(headings).holds_notes:
            continue
        body = [row for row in rows[position + 1 :] if row[1] != headings]
        if body and _is_row_of_units(body[0][1]):
            units = padded(body.pop(0)[1], len(headings), f"{path}, line {line + 1}")
            headings = [f"{heading} {unit}" for heading, unit in zip(headings, units, strict=True)]
        layout = layout_of(headings)
        if layout.repeated:
            raise TimespotError(f"{path}, line {line}: two columns are both called {layout.repeated!r}. Remove one.")
        if _lacks_only_first(layout, headings):
            log.warning("%s: the column %r is taken for the video.", path, headings[0])
            layout.columns["video"] = [Column(0, Unit.of(""))]
        if "video" not in layout.columns and layout.unknown:
            raise TimespotError(f"{path}, line {line}: is {layout.unknown[0]!r} the video? Head that column 'video'.")
        return _notes(body, layout, path) if layout.holds_notes else []
    return []


def _lacks_only_first(layout: Layout, headings: list[str]) -> bool:
    """Whether it has the usual three columns, under a word for the video that we do not know."""
    return "video" not in layout.columns and len(headings) == 3 and layout.unknown == headings[:1]


def _is_row_of_units(cells: list[str]) -> bool:
    """Or a rule, as Markdown has under the headings."""
    words = [word for cell in cells for word in words_of(cell)]
    return all(word in UNIT_WORDS for word in words)


def bare_roles(rows: Cells) -> tuple[int, list[str]] | None:
    """For a table without headings that we know: the row of its first note, and what its columns hold."""
    for position, (_, cells) in enumerate(rows[:_BARE_ROWS]):
        if {"start", "end"} <= set(layout_of(cells[-2:]).columns):  # spans with no text
            break
        cells = _trimmed(cells)
        if len(cells) not in (2, 3, 4) or not _is_time(cells[-2]) or _is_time(cells[-1]):
            continue
        is_span = len(cells) > 2 and _is_time(cells[-3]) and (len(cells) == 4 or bool(re.search(r"[:.,]", cells[0])))
        roles = ["video", "start", "end", "text"] if is_span else ["video", "timestamp", "text"]
        above = _trimmed(rows[position - 1][1]) if position else []
        is_mistyped = len(above) == len(cells) and bool(re.search(r"\d", above[-2]))  # a first note, and no heading
        if len(cells) <= len(roles):
            return position - is_mistyped, roles[-len(cells) :]
    return None


def bare_notes(rows: Cells, path: Path) -> list[WrittenNote]:
    """The columns are the video, if there is one, then a time or a start and an end, and the text."""
    if not (found := bare_roles(rows)):
        return []
    first, roles = found
    above = _trimmed(rows[first - 1][1]) if first else []
    layout = Layout.of_roles(roles, above if len(above) == len(roles) else [""] * len(roles))
    place, unit = layout.columns["start" if "start" in roles else "timestamp"][0]
    if unit.heading and not unit.names and is_number(rows[first][1][place]):
        log.warning("%s: the numbers under %r are taken for seconds. If so, head them 'time'.", path, unit.heading)
    return _notes(rows[first:], layout, path)


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((n + 1 for n, cell in enumerate(cells) if cell), default=0)]


def _is_time(cell: str) -> bool:
    return bool(re.fullmatch(r"\d[\d:.,hms ]*(?:;\d\d)?|\d+:[\d:.,]+ ?[-–] ?\d+:[\d:.,]+", cell[:90]))


def _notes(rows: Cells, layout: Layout, path: Path) -> list[WrittenNote]:
    rows = [(n, padded(cells, layout.width, f"{path}, line {n}")) for n, cells in rows if not _is_remark(cells)]
    _refuse_day_fractions(rows, layout, path)
    _refuse_thousands_points(rows, layout, path)
    video: str | Path = "" if "video" in layout.columns else path
    folder = ""

    def parse(row: tuple[int, list[str]]) -> WrittenNote:
        nonlocal video, folder
        line, cells = row
        video = _cell(cells, layout, "video") or video  # an empty cell repeats the one above
        folder = _cell(cells, layout, "folder") or folder
        start, end = _bounds(cells, _in_unit(layout, _cell(cells, layout, "unit")))
        if start is None or not video:
            raise ValueError(f"the note has no {'time' if video else 'video'}.")
        text = marker_text(_cell(cells, layout, "marker"), _cell(cells, layout, "text"))
        is_bare = bool(folder) and not re.search(r"[/\\]", str(video))
        return written(f"{folder}/{video}" if is_bare else video, text, start, end, line)

    notes = parse_rows(((row[0], row) for row in rows), parse, path)
    return _with_unit_doubt(notes, rows, layout)


def _in_unit(layout: Layout, cell: str) -> Layout:
    """The layout for a row that names the unit of its own times."""
    if not Unit.of(cell).names:  # such as a police unit
        return layout
    unit = Unit.of(cell)
    times = {
        role: [column if column.unit.names else Column(column.place, unit) for column in layout.columns[role]]
        for role in (*_TIME_ROLES, "length")
        if role in layout.columns
    }
    return replace(layout, columns=layout.columns | times)


def _is_remark(cells: list[str]) -> bool:
    return cells[0].startswith("# ") or (cells[0].startswith("```") and not any(cells[1:]))


def _cell(cells: list[str], layout: Layout, role: str) -> str:
    return _ESCAPED.sub("", cells[layout.columns[role][0].place]) if role in layout.columns else ""


def _bounds(cells: list[str], layout: Layout) -> tuple[Time | None, Time | None]:
    starts, stamps, ends, lengths = (
        [column for column in layout.columns.get(role, ()) if cells[column.place]]
        for role in ("start", "timestamp", "end", "length")
    )
    if not (firsts := starts or stamps):
        return None, None
    typed = cells[firsts[0].place]
    if not ends and not is_number(typed) and len(sides := split_times(typed)) == 2 and all(sides):
        start, end = (firsts[0].unit.time(side) for side in sides)
        return start, end
    rate = _cell(cells, layout, "rate")
    start = _time(cells, firsts, rate)
    if ends:
        return start, _time(cells, ends, rate)
    return start, _later(start, _time(cells, lengths, rate)) if starts and lengths else None


def _time(cells: list[str], columns: list[Column], rate: str) -> Time:
    """That of the best column, unless several hold its parts."""
    if len(columns) > 1 and (total := _sum_of_parts(cells, columns)) is not None:
        return total
    time = columns[0].unit.time(cells[columns[0].place])
    return time.number / seconds(rate) if rate and isinstance(time, Frames) and not time.after else time


def _sum_of_parts(cells: list[str], columns: list[Column]) -> float | None:
    """Columns of 1 minute and 5 seconds are parts of a time. Those of 1.5 minutes and 90 seconds say it twice."""
    by_unit = {column.unit.names: cells[column.place] for column in columns if is_number(cells[column.place])}
    parts = [(seconds(by_unit[unit,]), size) for unit, size in _PARTS.items() if (unit,) in by_unit]
    are_parts = all(n.is_integer() for n, _ in parts[:-1]) and all(n < 60 for n, _ in parts[1:])
    return (
        sum(number * size for number, size in parts)
        if len(parts) > 1 and ("minutes",) in by_unit and are_parts
        else None
    )


def _later(start: Time, length: Time) -> Time | None:
    """None for a marker with no length, and for a length that cannot be added without a frame rate."""
    if isinstance(start, Frames) and isinstance(length, Frames) and not length.after:
        return Frames(start.number + length.number, start.after)
    return None if isinstance(start, Frames) or isinstance(length, Frames) or not length else start + length


def _unitless_cells(rows: Cells, layout: Layout) -> list[str]:
    """The times of a table that names no unit."""
    columns = [layout.columns[r][0] for r in _TIME_ROLES if r in layout.columns and "unit" not in layout.columns]
    places = [column.place for column in columns if len(column.unit.names) != 1]
    return [cells[place] for _, cells in rows for place in places if cells[place]]


def _refuse_day_fractions(rows: Cells, layout: Layout, path: Path) -> None:
    """A spreadsheet stores 0:01:05 as 0.000752, and a typed 1:05 as sixty times that. Neither tells which it was."""
    cells = _unitless_cells(rows, layout)
    small = [cell for cell in cells if re.fullmatch(r"0[.,]\d{4,}|\d[.,]?\d*[eE]-\d+", cell)]
    if small and all(re.fullmatch(r"0([.,]\d+)?|\d[.,]?\d*[eE]-\d+", cell) for cell in cells):
        raise TimespotError(
            f"{path}: times such as {small[0]} look like a spreadsheet's fractions of a day. "
            "Format them as h:mm:ss, or put the unit in the heading: 'time (days)' or 'time (s)'."
        )


def _refuse_thousands_points(rows: Cells, layout: Layout, path: Path) -> None:
    """In a table with decimal commas, 1.210 is hardly a second and a fifth."""
    places = [layout.columns[role][0].place for role in _TIME_ROLES if role in layout.columns]
    times = [(line, cells[place]) for line, cells in rows for place in places]
    if any(re.fullmatch(r"[\d.]+,\d\d?", cell) for _, cell in times):
        for line, cell in times:
            if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", cell):
                raise TimespotError(f"{path}, line {line}: {cell!r} could hold a thousands mark. Write it without.")


def _with_unit_doubt(notes: list[WrittenNote], rows: Cells, layout: Layout) -> list[WrittenNote]:
    """Whisper's tables say only "start" and "end" over milliseconds. The video's length will tell."""
    cells, lengths = _unitless_cells(rows, layout), [span.length for note in notes for span in note.spans]
    if not cells or not lengths or not all(map(str.isdecimal, cells)):
        return notes
    if (usual := statistics.median(lengths)) < _DOUBTFUL_LENGTH:
        return notes
    is_transcript = "video" not in layout.columns and (usual >= 1000 or all(cell[-1] == "0" for cell in cells))
    return [replace(note, unit_doubt="milliseconds" if is_transcript else "unknown") for note in notes]
