"""Tables of video, time and text, as people type them into a spreadsheet or a text editor."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from timespot.common.errors import TimespotError
from timespot.common.files import read_text
from timespot.datasets.query import Query
from timespot.datasets.records import Row, csv_cells, named_cells, parse_rows, seconds, with_lines
from timespot.timeline.spans import Span

Cells = list[tuple[int, list[str]]]

_HEADINGS = {  # within each, an earlier word wins
    "video": "video file filename clip recording movie footage path source vidéo datei fichier archivo name",
    "end": "end stop to until out finish ende bis fin",
    "start": "start begin from in von début inicio",
    "timestamp": "timestamp timecode time when at seconds secs sec t zeit temps tiempo",
    "text": "text narration sentence description caption note notes what action activity label event comment step "
    "query notiz beschreibung texte texto",
}
_FILLERS = frozenset(
    "id name file path s sec secs second seconds h hh m mm ss time happens happened is happening".split()
)
_ESCAPED = re.compile(r"^'(?=['=+\-@])")


def as_text_cell(text: str) -> str:
    """Keep a spreadsheet from running the text as a formula. Reading a table undoes it."""
    return "'" + text if text.lstrip()[:1] in tuple("'=+-@") else text


def read_table(path: Path) -> list[Query]:
    """A table without a video column is about the video that has the file's name."""
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        tables = [notes for sheet in _sheets(path) if (notes := _with_header(sheet, path) or _bare(sheet, path))]
        notes = [note for table in tables for note in table]
    else:
        text = read_text(path)
        splits = [list(csv_cells(text, path, delimiter)) for delimiter in "\t;,|"]
        readings = (read(cells, path) for read in (_with_header, _bare) for cells in splits)
        notes = next((found for found in readings if found), [])
    if not notes:
        raise TimespotError(f"{path} has no notes under headings that timespot knows. Use: video, time, text.")
    return notes


def _columns(cells: list[str]) -> list[str]:
    """What each heading stands for, or "" for a column that is not needed."""
    words = [re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell).casefold()) for cell in cells]
    roles = [""] * len(cells)
    for role, names in _HEADINGS.items():
        for name in names.split():
            for column, heading in enumerate(words):
                if not roles[column] and name in heading and set(heading) <= _FILLERS | set(names.split()):
                    roles[column] = role
            if role in roles:
                break
    return roles


def _with_header(rows: Cells, path: Path) -> list[Query]:
    for position, (line, cells) in enumerate(rows[:20]):
        roles = _columns(cells)
        if "text" in roles and {"start", "timestamp"} & set(roles):
            if "video" not in roles and (others := [c for c, role in zip(cells, roles, strict=True) if c and not role]):
                raise TimespotError(f"{path}, line {line}: is {others[0]!r} the video? Head that column 'video'.")
            return _notes([row for row in rows[position + 1 :] if row[1] != cells], roles, path)
    return []


def _bare(rows: Cells, path: Path) -> list[Query]:
    """Without headings that we know, the columns are video, time and text, or time and text."""
    for position, (_, cells) in enumerate(rows[:3]):
        if _columns(cells)[-2:] == ["start", "end"]:  # spans with no text
            break
        roles = ["video", "timestamp", "text"][-len(cells) :]
        if len(cells) in (2, 3) and _is_time(cells[-2]) and not _is_time(cells[-1]):
            if position and len(rows[position - 1][1]) == len(cells) and re.search(r"\d", rows[position - 1][1][-2]):
                position -= 1  # a mistyped first note, not a heading
            return _notes(rows[position:], roles, path)
    return []


def _is_time(cell: str) -> bool:
    return bool(re.fullmatch(r"\d[\d:.,hms ]*", cell))


def _notes(rows: Cells, roles: list[str], path: Path) -> list[Query]:
    video = path.stem if "video" not in roles else ""

    def parse(row: Row) -> Query:
        nonlocal video
        video = _ESCAPED.sub("", row.get("video", "")) or video  # an empty cell repeats the one above
        start, end = row.get("start") or row.get("timestamp"), row.get("end")
        if not start or not video:
            raise ValueError(f"the note has no {'time' if video else 'video'}.")
        if not end and (both := re.fullmatch(r"(\d[^-–]*?)\s*[-–]\s*(\d[^-–]*)", start)):
            start, end = both.groups()
        text = _ESCAPED.sub("", row["text"])
        if end:
            return Query("", video, text, (Span(seconds(start), seconds(end)),))
        return Query("", video, text, timestamp=seconds(start))

    named = [(line, named_cells(roles, cells, f"{path}, line {line}")) for line, cells in rows if cells[0][:2] != "# "]
    return with_lines(named, parse_rows(named, parse, path))


def _sheets(path: Path) -> Iterator[Cells]:
    import openpyxl

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs record a wrong size
                rows = ((line, [_as_shown(cell) for cell in row]) for line, row in enumerate(sheet.rows, start=1))
                yield [(line, cells) for line, cells in rows if any(cells)]
    except OSError as error:
        raise TimespotError(f"Cannot read {path}: {error.strerror}.") from error
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise TimespotError(f"{path} is not a readable .xlsx workbook.") from error


def _as_shown(cell: Any) -> str:
    """A spreadsheet takes a typed 1:05 for an hour and five minutes. Its format tells that no seconds were typed."""
    value = cell.value
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if isinstance(value, datetime.timedelta):
        total = value.total_seconds()
        typed_short = "s" not in cell.number_format.lower() or (total >= 24 * 3600 and total % 60 == 0)
        return f"{total / 60 if typed_short else total:.3f}"
    return "" if value is None else str(value).strip()
