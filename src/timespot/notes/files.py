"""Which reader a file of notes is for."""

import logging
import re
from pathlib import Path
from typing import Any

from timespot.core.errors import TimespotError
from timespot.core.files import MAX_TEXT_BYTES, read_text
from timespot.notes import exports, subtitles, workbooks
from timespot.notes.boris import boris_headings, boris_notes
from timespot.notes.elan import eaf_notes, elan_layout, elan_notes
from timespot.notes.records import HEAD_ROWS, Cells, csv_cells, first_rows, json_values
from timespot.notes.tables import bare_table, headed_table, keyed_table, table_notes
from timespot.notes.timed_lines import are_timed_lines, timed_notes
from timespot.notes.written import WrittenNote, check_count, mapped_note, parse_notes

log = logging.getLogger(__name__)

MAX_BYTES = 32 << 20
"""Room for the most notes that a file may hold, with a path in each. A data set's .json may be larger."""
_NOT_READ = ".xls .xlsb .ods .numbers .doc .docx .odt .pages .pdf .rtf .xml .fcpxml .boris".split()


def read_notes(path: Path) -> list[WrittenNote]:
    suffix = path.suffix.lower()
    if suffix in _NOT_READ:
        raise TimespotError(f"Save {path} as .xlsx, .csv or tab-separated text; timespot does not read {suffix} files.")
    if not (notes := _workbook(path) if suffix in workbooks.SUFFIXES else _text(path, suffix)):
        remedy = "Use the headings video, time, text; or lines such as: 0:05 I pick it up"
        raise TimespotError(f"{path} has no notes in a form that timespot knows.", remedy)
    return notes


def _workbook(path: Path) -> list[WrittenNote]:
    sheets = workbooks.read_sheets(path, MAX_BYTES)
    found = {name: _table(rows, path) for name, rows in sheets.items()}
    check_count(sum(map(len, found.values())), path)
    for name in (name for name, notes in found.items() if not notes and any(found.values())):
        log.warning("%s: the sheet %r has no notes under headings that timespot knows. Skipped.", path, name)
    return [note for notes in found.values() for note in notes]


def _table(rows: Cells, path: Path) -> list[WrittenNote]:
    own = boris_notes(rows, path) or elan_notes(rows, path)
    return own or table_notes(headed_table(rows) or bare_table(rows), path)


def _text(path: Path, suffix: str) -> list[WrittenNote]:
    text = re.sub(r"(?m)^```\w*$", "", read_text(path, MAX_TEXT_BYTES if suffix == ".json" else MAX_BYTES))
    if not text.strip():
        raise TimespotError(f"{path} is empty.")
    if suffix == ".eaf":
        return eaf_notes(text, path)
    if suffix in subtitles.SUFFIXES or subtitles.are_cues(text):
        return subtitles.cue_notes(text, path)
    if suffix != ".json":
        check_count(sum(1 for line in text.split("\n") if line.strip(' ",;|\t')) - HEAD_ROWS, path)
    if suffix in (".json", ".jsonl") or re.match(r'\s*+(?:\[\s*+)?\{\s*+"', text):
        return _json(json_values(text, path), path)
    annotations = [] if text.lstrip()[0] in "[{" else _annotations(text, path)  # [0:05] is no JSON
    return annotations or _typed(text, path)


def _json(rows: list[tuple[int, Any]], path: Path) -> list[WrittenNote]:
    """Our own rows, rows like a table's, or annotations. Whisper and `notes list` put theirs in a document."""
    match rows:
        case [(_, {"segments": list(listed)} | {"notes": list(listed)} as document)] if "video" not in document:
            rows = list(enumerate(listed, start=1))
    keys = {key for _, row in rows for key in (row if isinstance(row, dict) else ())}
    if "text" not in keys or "spans" in keys or not all(isinstance(row, dict) for _, row in rows):
        return _annotations(rows, path)
    if "video" in keys and keys & {"start", "timestamp"} and not keys & {"unit", "folder"}:
        return parse_notes(rows, mapped_note, path)
    return table_notes(headed_table(keyed_table(rows)), path)


def _annotations(content: str | list[tuple[int, Any]], path: Path) -> list[WrittenNote]:
    """Of a text, or of JSON's values, in one of the field's formats: a note for each span. Empty if it is in none."""
    from timespot.research.datasets.formats import UnknownFormat, json_queries, parse_queries

    try:
        queries = parse_queries(content, path) if isinstance(content, str) else json_queries(content, path)
    except UnknownFormat:
        return []
    spans = ((query, span) for query in queries for span in query.spans or [(query.timestamp, None)])
    return [WrittenNote(query.video, query.text, start, end, query.line) for query, (start, end) in spans]


def _typed(text: str, path: Path) -> list[WrittenNote]:
    """The first form that fits, from the one that is least likely to fit by chance."""
    heads = {delimiter: first_rows(text, delimiter) for delimiter in "\t;,|"}
    for mark, rows in heads.items():
        if elan_layout(rows) or boris_headings(rows) is not None or headed_table(rows):
            return _table(exports.table_cells(text, path, mark), path)
    if export := exports.headless_export(text, path):
        return table_notes(export, path)
    if not are_timed_lines(text):
        if delimiter := next((each for each, rows in heads.items() if bare_table(rows)), None):
            return table_notes(bare_table(csv_cells(text, path, delimiter)), path)
        if path.suffix.lower() == ".csv":
            csv_cells(text, path, ",")  # an unclosed quotation mark may have swallowed the headings
            return []
    return timed_notes(text, path)
