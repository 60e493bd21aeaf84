"""The rows of CSV and JSON Lines files, each with its line number."""

import csv
import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from timespot.core.clock import parse_time
from timespot.core.errors import TimespotError
from timespot.core.files import read_text
from timespot.core.sentences import without_debris

Row = dict[str, Any]
Cells = list[tuple[int, list[str]]]
"""Rows, each with the line on which it starts."""
Parsed = TypeVar("Parsed")

HEAD_ROWS = 20
"""A table's headings are looked for in this many rows, since a title and remarks may stand above them."""
_HEAD_CHARACTERS = 1 << 18
_NOT_SPACE = re.compile(r"\S")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,'’ \xa0\u202f])\d{3}(?:\1\d{3})*([.,]\d+)?")


class UnclosedQuote(TimespotError):
    def __init__(self, path: Path, line: int) -> None:
        super().__init__(f'{path}, line {line}: a quotation mark (") is opened and not closed. Close it, or remove it.')


def typed_text(path: Path, limit: int) -> str:
    """A file that was typed or pasted together."""
    text = without_debris(read_text(path, limit))
    if text.startswith("{\\rtf"):
        raise TimespotError(f"{path} is rich text. Save it again as plain text.")
    return text


def json_values(text: str, path: Path) -> list[tuple[int, Any]]:
    """The values of a JSON or JSON Lines file. A file that is one array counts as its elements."""
    decoder, values, start, end, line = json.JSONDecoder(), [], 0, 0, 1
    while following := _NOT_SPACE.search(text, end):
        line += text.count("\n", start, following.start())
        try:
            value, end = decoder.raw_decode(text, start := following.start())
        except json.JSONDecodeError as error:
            raise TimespotError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}).") from error
        except (ValueError, RecursionError) as error:
            raise TimespotError(f"{path}, line {line}: a number is too long, or a value nested too deeply.") from error
        values.append((line, value))
    if len(values) == 1 and isinstance(values[0][1], list):
        return list(enumerate(values[0][1], start=1))
    return values


def first_rows(text: str, delimiter: str) -> Cells:
    """Those among which the headings may be. The delimiter may be the wrong one, so nothing is an error."""
    rows: Cells = []
    with suppress(csv.Error):
        for lines, cells in islice(_records(text[:_HEAD_CHARACTERS].split("\n"), delimiter), HEAD_ROWS):
            rows.append((lines.start + 1, cells))
    return rows


def csv_cells(text: str, path: Path, delimiter: str) -> Cells:
    """The rows that hold anything, each with the line on which it starts."""
    lines, line = text.removesuffix("\n").split("\n"), 1
    rows: Cells = []
    try:
        for taken, cells in _records(lines, delimiter):
            if _is_left_open(lines[taken.start : taken.stop], cells, delimiter):
                raise UnclosedQuote(path, taken.start + 1)
            rows.append((taken.start + 1, cells))
            line = taken.stop + 1
    except csv.Error as error:  # a cell of over 131,072 characters
        line += next((n for n, each in enumerate(lines[line - 1 :]) if each.strip(f" {delimiter}")), 0)
        if '"' in lines[line - 1]:
            raise UnclosedQuote(path, line) from error
        raise TimespotError(f"{path}, line {line}: {error}.") from error
    return rows


def _reader(lines: Iterable[str], delimiter: str, *, strict: bool = False) -> Any:
    ended = (line + "\n" for line in lines)
    return csv.reader(ended, delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=strict)


def _records(lines: list[str], delimiter: str) -> Iterator[tuple[range, list[str]]]:
    """The lines that each row takes, counted from 0, and its cells."""
    reader, first = _reader(lines, delimiter), 0
    for cells in reader:
        if any(stripped := [cell.strip() for cell in cells]):
            yield range(first, reader.line_num), stripped
        first = reader.line_num


def _is_left_open(lines: list[str], cells: list[str], delimiter: str) -> bool:
    """Whether a row has a quotation mark that nothing closes, or only a stray one in a later row."""
    if len(lines) == 1:
        return '"' in lines[0] and next(_reader(lines, delimiter))[-1].endswith("\n")
    try:
        list(_reader((line.rstrip() for line in lines), delimiter, strict=True))
    except csv.Error:
        return True
    swallowed = [line.split(delimiter) for line in lines[1:]] if len(cells) > 1 and _has_time(cells) else []
    return all(len(row) >= len(cells) and _has_time(row) for row in swallowed if row != [""]) and bool(swallowed)


def _has_time(cells: list[str]) -> bool:
    return any(re.fullmatch(r"\d[\d:;.,]*", cell.strip()) for cell in cells)


def csv_rows(text: str, path: Path, key: str) -> list[tuple[int, Row]]:
    """The rows under the header that has the column `key`; none if there is no such header."""
    for delimiter in ",;\t":
        for position, (line, cells) in enumerate(first_rows(text, delimiter)):
            header = [cell.lower().replace(" ", "_") for cell in cells]
            if key not in header:
                continue
            if twice := [heading for heading, count in Counter(filter(None, header)).items() if count > 1]:
                raise TimespotError(f"{path}, line {line}: two columns are both called {twice[0]!r}. Remove one.")
            rows = [row for row in csv_cells(text, path, delimiter)[position + 1 :] if row[1] != cells]
            return [(n, dict(zip(header, row, strict=True))) for n, row in padded(rows, len(header), path)]
    return []


def padded(rows: Cells, width: int, path: Path) -> Cells:
    """With one cell for each of `width` headings."""
    for line, cells in rows:
        if any(cells[width:]):
            raise TimespotError(f"{path}, line {line}: {len(cells)} cells under {width} headings. Quote the text.")
    return [(line, cells[:width] + [""] * (width - len(cells))) for line, cells in rows]


def parse_rows(rows: Iterable[tuple[int, Any]], parse: Callable[[Any], Parsed], path: Path) -> list[Parsed]:
    """Apply `parse` to each row, naming the line of any that does not fit."""
    parsed = []
    for line, row in rows:
        try:
            parsed.append(parse(row))
        except (KeyError, ValueError, TypeError, AttributeError, IndexError, ArithmeticError, TimespotError) as error:
            reason = f"it has no {error}." if isinstance(error, KeyError) else str(error)
            raise TimespotError(f"{path}, line {line}: {reason}") from error
    return parsed


def with_lines(rows: Iterable[tuple[int, Any]], queries: list[Any]) -> list[Any]:
    return [replace(query, line=line) for (line, _), query in zip(rows, queries, strict=True)]


def seconds(value: object) -> float:
    """A time given as a number or as text."""
    if isinstance(value, str):
        return -_unsigned(value[1:]) if value.startswith(("-", "−")) else _unsigned(value)
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        raise ValueError(f"{value!r} is not a time in seconds.")
    return float(value)


def _unsigned(text: str) -> float:
    """As a spreadsheet may show a number: also with an exponent, or with marks between the thousands."""
    if re.fullmatch(r"\d([.,]\d{1,20})?[eE][-+]?\d\d?", text):
        return float(text.replace(",", "."))
    if grouped := _THOUSANDS.fullmatch(text):
        mark, decimals = grouped.groups()
        if mark not in ".," or (decimals and decimals[0] != mark) or (not decimals and text.count(mark) > 1):
            text = text.replace(mark, "").replace(",", ".")
    return parse_time(text)


def optional_seconds(value: object) -> float | None:
    return None if value is None or value == "" else seconds(value)


def name(value: object) -> str:
    """An id, which may have been written as a number."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(value, str | int) or not str(value).strip():
        raise ValueError(f"{value!r} is not a name.")
    return str(value).strip()


def sentence(value: object) -> str:
    """A text, which may be null."""
    if not isinstance(value, str | None):
        raise ValueError(f"{value!r:.60} is not a sentence.")
    return value or ""
