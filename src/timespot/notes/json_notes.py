"""Notes in JSON: annotations, Whisper's segments, what `notes list --json` prints, and rows like a table's."""

from pathlib import Path
from typing import Any

from timespot.core.clock import is_timecode
from timespot.notes.headings import MOST_COLUMNS, layout_of
from timespot.notes.records import Row, json_values
from timespot.notes.tables import headed_notes
from timespot.notes.written import WrittenNote, as_written, video_name
from timespot.research.datasets.formats import json_queries


def json_notes(text: str, path: Path) -> list[WrittenNote]:
    values = json_values(text, path)
    rows = [(line, _renamed(row)) for line, row in _listed(values)]
    is_table = all(isinstance(row, dict) and "text" in row and "spans" not in row for _, row in rows)
    if is_table and not all(_is_annotation(row) for _, row in rows) and (notes := _as_table(rows, path)):
        return notes
    return list(map(as_written, json_queries(rows, path)))


def _listed(values: list[tuple[int, Any]]) -> list[tuple[int, Any]]:
    document = values[0][1] if len(values) == 1 and isinstance(values[0][1], dict) else {}
    for key in ("segments", "notes"):
        if isinstance(document.get(key), list) and "video" not in document:
            return list(enumerate(document[key], start=1))
    return values


def _renamed(row: Any) -> Any:
    is_marked = isinstance(row, dict) and {"video", "displaced"} <= row.keys()
    return row | {"video": video_name(row)} if is_marked else row


def _is_annotation(row: Row) -> bool:
    """Whether it is one of our own rows, with its times in seconds or with none."""
    start, end, timestamp = times = [row.get(key) for key in ("start", "end", "timestamp")]
    if {"unit", "folder"} & row.keys():
        return False
    if "video" not in row or (start is None) != (end is None) or any(is_timecode(str(time)) for time in times):
        return False
    return start is not None or timestamp is not None or not layout_of(list(row)[:MOST_COLUMNS]).holds_notes


def _as_table(rows: list[tuple[int, Row]], path: Path) -> list[WrittenNote]:
    """The keys are the headings. "duration" is left out, since in our own rows it is the video's."""
    keys = list(dict.fromkeys(key for _, row in rows for key in row if key != "duration"))[:MOST_COLUMNS]
    layout = layout_of(keys)
    used = [keys[column.place] for columns in layout.columns.values() for column in columns]
    used += [key for key in layout.unknown if "video" not in layout.columns and isinstance(rows[0][1].get(key), str)]
    cells = [(line, ["" if row.get(key) is None else str(row[key]) for key in used]) for line, row in rows]
    return headed_notes([(rows[0][0], used), *cells], path) if rows else []
