"""Tables of video, time and text, as people type them into a spreadsheet or a text editor."""

import re
from itertools import pairwise
from operator import sub
from pathlib import Path
from statistics import median

from timespot.core.clock import split_times
from timespot.core.errors import TimespotError
from timespot.notes.columns import MOST_COLUMNS, SECONDS_IN, TIME_ROLES, Column, Layout, is_number, layout_of, units_in
from timespot.notes.records import HEAD_ROWS, Cells, Row, parse_rows, rows_under, seconds
from timespot.notes.written import Frames, Time, WrittenNote, parse_notes

_FORMULA = re.compile(r"""(?<![^;\t\r\n])(?=[\s"]{0,9}['=+\-@])""")  # where one could begin, whatever splits the cells
_ESCAPED = re.compile(r"""(?<![^;\t\r\n])'(?=[\s"]{0,9}['=+\-@])""")
_REMARK = re.compile(r"[#\\] .*|[-:= ]*", re.DOTALL)  # comments, Audacity's frequencies, Markdown's rules
_UNNAMED = re.compile(r"marker ?\d+", re.IGNORECASE)  # what an editor puts for no name
_TIME = re.compile(r"\d[\d:.,hms ]{0,90}(?:;\d\d)?|\d{1,4}:[\d:.,]{1,20} ?[-–] ?\d{1,4}:[\d:.,]{1,20}")


def as_text_cell(text: str) -> str:
    """Keep a spreadsheet from running the text as a formula. Reading a table undoes it."""
    return _FORMULA.sub("'", text)


def headed_table(rows: Cells) -> Cells:
    """The rows from the headings on; none if there are no headings that we know."""
    roles = enumerate(layout_of(cells).keys() for _, cells in rows[:HEAD_ROWS])
    return next((rows[n:] for n, has in roles if has & {"text", "marker"} and has & {"start", "timestamp"}), [])


def bare_table(rows: Cells) -> Cells:
    """The rows under headings for the usual order: perhaps the video, a time or a start and an end, and the text.

    Headings that we do not know are kept in brackets, where they count as the unit of bare numbers.
    """
    above: list[str] = []
    for position, (line, row) in enumerate(rows[:3]):
        cells = row[: max((n + 1 for n, cell in enumerate(row) if cell), default=0)]
        is_time = [bool(_TIME.fullmatch(cell)) for cell in cells]
        if {"start", "end"} <= layout_of(cells[-2:]).keys() or cells[-1:] == ["fingerprint"]:  # spans with no text
            break
        if is_time[-2:] == [True, False]:
            is_span = is_time[-3:-2] == [True] and (len(cells) == 4 or not cells[0].isdecimal())
            headings = (["video", "start", "end", "text"] if is_span else ["video", "time", "text"])[-len(cells) :]
            if len(above) == len(cells) and re.search(r"\d", above[-2]):  # a first note, whose time is mistyped
                position -= 1
            elif len(above) == len(cells):
                headings[-2] += f" ({re.sub(r'[][(){}]', '', above[-2])})"
            return [(line, headings), *rows[position:]] if len(headings) == len(cells) else []
        above = cells
    return []


def keyed_table(rows: list[tuple[int, Row]]) -> Cells:
    """JSON's rows under their keys. Lists are left out, and "duration", which in our own rows is the video's."""
    plain = (key for _, row in rows for key, value in row.items() if isinstance(value, str | int | float))
    keys = [key for key in dict.fromkeys(plain) if key != "duration"][:MOST_COLUMNS]
    cells = [(n, ["" if row.get(key) is None else str(row[key]).strip() for key in keys]) for n, row in rows]
    return [(1, keys), *cells]


def table_notes(table: Cells, path: Path) -> list[WrittenNote]:
    """Its first row has the headings. Without a video column, it is about the video of the file's name."""
    if not table:
        return []
    (layout,) = parse_rows(table[:1], lambda headings: layout_of(headings, strict=True), path)
    rows = rows_under(table[0][1], [row for row in table[1:] if not _REMARK.fullmatch(" ".join(row[1]).strip())], path)
    scales = _scales(rows, layout, path) if _check_numbers(rows, layout, path) else ()
    video = folder = ""

    def parse(cells: list[str]) -> WrittenNote:
        nonlocal video, folder
        value = {role: _ESCAPED.sub("", cells[columns[0].place]) for role, columns in layout.items()}
        video, folder = value.get("video") or video, value.get("folder") or folder  # an empty cell repeats
        start, end = _bounds(cells, layout, units_in(value.get("unit", "")), value.get("rate", ""))
        if start is None or ("video" in value and not video):
            raise ValueError(f"the note has no {'time' if start is None else 'video'}.")
        name = f"{folder}/{video}" if folder and not re.search(r"[/\\]", video) else video
        marker = "" if _UNNAMED.fullmatch(value.get("marker", "")) else value.get("marker")
        text = ": ".join(dict.fromkeys(filter(None, [marker, value.get("text")])))
        return WrittenNote(name or path, text, start, end, 0, scales, value.get("fingerprint", ""))

    return parse_notes(rows, parse, path)


def _scales(rows: Cells, layout: Layout, path: Path) -> tuple[int, ...]:
    """Whisper's .tsv is in milliseconds, and names no unit. Its sentences last far longer than a number of frames."""
    headings = {columns[0].heading.casefold() for columns in layout.values()}
    if path.suffix.lower() != ".tsv" or headings != {"start", "end", "text"}:
        return (1,)
    starts, ends = ([float(cells[layout[role][0].place] or 0) for _, cells in rows] for role in ("start", "end"))
    return (1, 1000) if median(map(sub, ends, starts)) >= 500 else (1,)


def _bounds(cells: list[str], layout: Layout, units: tuple[str, ...], rate: str) -> tuple[Time | None, Time | None]:
    """`units` and `rate` are what the row itself says of its unit and its frames a second."""
    ends, lengths, starts, stamps = (
        [each._replace(units=each.units or units) for each in layout.get(role, ()) if cells[each.place]]
        for role in TIME_ROLES
    )
    if not (firsts := starts or stamps):
        return None, None
    typed = cells[firsts[0].place]
    if not ends and not is_number(typed) and len(sides := split_times(typed)) == 2 and all(sides):
        return firsts[0].time(sides[0]), firsts[0].time(sides[1])
    start = _time(cells, firsts, rate)
    if ends:
        return start, _time(cells, ends, rate)
    length = _time(cells, lengths, rate) if starts and lengths else None
    if isinstance(start, Frames) and isinstance(length, Frames) and not length.after:
        return start, Frames(start.number + length.number, start.after)
    return start, start + length if isinstance(start, float) and isinstance(length, float) and length else None


def _time(cells: list[str], columns: list[Column], rate: str) -> Time | None:
    """That of the best column. But 1 minute and 5 seconds are parts of a time; 1.5 and 90 only say it twice."""
    numbers = {column.units: cells[column.place] for column in columns if is_number(cells[column.place])}
    parts = [(numbers[unit,], SECONDS_IN[unit]) for unit in ("hours", "minutes", "seconds") if (unit,) in numbers]
    if len(parts) > 1 and all(seconds(a).is_integer() and seconds(b) < 60 for (a, _), (b, _) in pairwise(parts)):
        return sum(seconds(number) * size for number, size in parts)
    time = columns[0].time(cells[columns[0].place])
    return time.number / seconds(rate) if rate and isinstance(time, Frames) and not time.after else time


def _check_numbers(rows: Cells, layout: Layout, path: Path) -> bool:
    """Refuse times that a spreadsheet has made ambiguous. Returns whether all are whole numbers with no unit."""
    columns = [layout[role][0] for role in ("start", "timestamp", "end") if role in layout]
    times = [(line, cells[column.place], column) for line, cells in rows for column in columns if cells[column.place]]
    grouped = [(line, cell) for line, cell, _ in times if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", cell)]
    if grouped and any(re.fullmatch(r"[\d.]+,\d\d?", cell) for _, cell, _ in times):  # as 1.210 beside 5,5
        raise TimespotError("{}, line {}: {!r} could hold a thousands mark. Remove it.".format(path, *grouped[0]))
    unitless = [cell for _, cell, column in times if len(column.units) != 1 and "unit" not in layout]
    small = [cell for cell in unitless if re.fullmatch(r"0[.,]\d{4,}|\d[.,]?\d*[eE]-\d+", cell)]
    if small and all(re.fullmatch(r"0([.,]\d+)?|\d[.,]?\d*[eE]-\d+", cell) for cell in unitless):
        remedy = "Format them as h:mm:ss, or put the unit in the heading: 'time (days)' or 'time (s)'."
        raise TimespotError(f"{path}: times such as {small[0]} look like a spreadsheet's fractions of a day.", remedy)
    return bool(unitless) and all(cell.removesuffix(".0").isdecimal() for cell in unitless)
