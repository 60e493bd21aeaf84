"""Notes to teach from: which reader a file is for."""

import logging
import re
from pathlib import Path

from timespot.core.errors import TimespotError
from timespot.core.files import MAX_TEXT_BYTES, check_size, read_text
from timespot.core.sentences import without_debris
from timespot.notes import subtitles, workbooks
from timespot.notes.json_notes import json_notes
from timespot.notes.markers import marker_notes
from timespot.notes.records import HEAD_ROWS, Cells, UnclosedQuote, csv_cells, first_rows
from timespot.notes.tables import bare_notes, bare_roles, has_headings, headed_notes
from timespot.notes.timed_lines import are_timed_lines, timed_notes
from timespot.notes.written import WrittenNote, as_written, check_count, written
from timespot.research.datasets.formats import UnknownFormat, parse_queries

log = logging.getLogger(__name__)

MAX_BYTES = 32 << 20
"""Room for the most notes that a file may hold, with a path in each. A data set's .json may be larger."""
_DELIMITERS = "\t;,|"
_NOT_READ = ".xls", ".xlsb", ".ods", ".numbers", ".doc", ".docx", ".odt", ".pages", ".pdf", ".rtf", ".xml", ".fcpxml"
_UNQUOTED = "start\tend\ttext\n", "Marker Name\tDescription\t"
"""How Whisper's and Premiere's tables begin. Both write a quotation mark as it was said or typed."""


def read_notes(path: Path) -> list[WrittenNote]:
    suffix = path.suffix.lower()
    if suffix in _NOT_READ:
        raise TimespotError(f"Save {path} as .xlsx, .csv or .txt; timespot does not read {suffix} files.")
    if suffix in workbooks.SUFFIXES:
        notes = _workbook(path)
    else:
        notes = _text(without_debris(read_text(path, MAX_TEXT_BYTES if suffix == ".json" else MAX_BYTES)), path)
    if not notes:
        raise TimespotError(
            f"{path} has no notes in a form that timespot knows. "
            "Use the headings video, time, text; or lines such as: 0:05 I pick it up"
        )
    return notes


def _workbook(path: Path) -> list[WrittenNote]:
    check_size(path, MAX_BYTES)
    sheets = {name: rows for name, rows in workbooks.read_sheets(path).items() if rows}
    found = {name: headed_notes(rows, path) or bare_notes(rows, path) for name, rows in sheets.items()}
    notes = [note for each in found.values() for note in each]
    check_count(len(notes), path)
    for name in (name for name, each in found.items() if notes and not each):
        log.warning("%s: the sheet %r has no notes under headings that timespot knows. Skipped.", path, name)
    return notes


def _text(text: str, path: Path) -> list[WrittenNote]:
    suffix, text = path.suffix.lower(), subtitles.from_sbv(text)
    if suffix in subtitles.SUFFIXES or subtitles.are_cues(text):
        return _cues(text, path)
    if not text.strip():
        raise TimespotError(f"{path} is empty.")
    if text.startswith("{\\rtf"):
        raise TimespotError(f"{path} is rich text. Save it again as plain text.")
    is_json = suffix in (".json", ".jsonl") or bool(re.match(r'\s*+(?:\[\s*+)?\{\s*+"', text))
    if suffix != ".json":
        check_count(sum(1 for line in text.split("\n") if line.strip(' ",;|\t')) - HEAD_ROWS, path)
    if is_json:
        return json_notes(text, path)
    try:
        return _typed(text, path) if text.lstrip()[0] in "[{" else _annotations(text, path)
    except UnknownFormat:
        return _typed(text, path)


def _annotations(text: str, path: Path) -> list[WrittenNote]:
    return list(map(as_written, parse_queries(text, path)))


def _cues(text: str, path: Path) -> list[WrittenNote]:
    """A cue says when something was said, not how long it lasted, so its middle is a timestamp."""
    check_count(text.count("-->"), path)
    numbered = list(subtitles.parse_cues(text, path))
    cues = [cue for _, cue in numbered]
    if subtitles.is_telemetry(cues):
        raise TimespotError(f"{path} is a camera's log of its settings, and holds no notes.")
    said = zip(numbered, subtitles.new_words(cues), strict=True)
    return [written(path, new, (cue.start + cue.end) / 2, line=n) for (n, cue), new in said if new or not cue.text]


def _typed(text: str, path: Path) -> list[WrittenNote]:
    """The first form that fits, from the one that is least likely to fit by chance."""
    heads = {delimiter: first_rows(text, delimiter) for delimiter in _DELIMITERS}
    for delimiter, rows in heads.items():
        if has_headings(rows):
            return headed_notes(_cells(text, path, delimiter), path)
    if markers := marker_notes(text, path):
        return markers
    for delimiter, rows in () if are_timed_lines(text) else heads.items():
        if bare_roles(rows):
            return bare_notes(csv_cells(text, path, delimiter), path)
    if path.suffix.lower() == ".csv" and not are_timed_lines(text):
        csv_cells(text, path, ",")  # an unclosed quotation mark may have swallowed the headings
        return []
    return timed_notes(text, path)


def _cells(text: str, path: Path, delimiter: str) -> Cells:
    try:
        rows = csv_cells(text, path, delimiter)
    except UnclosedQuote:
        if not text.startswith(_UNQUOTED):
            raise
        lines = enumerate(text.split("\n"), start=1)
        rows = [(number, [cell.strip() for cell in line.split("\t")]) for number, line in lines if line.strip()]
    return rows
