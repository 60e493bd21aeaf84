"""The rows of CSV and JSON files, each with its line number, and the values in them."""

import csv
import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from timespot.core.clock import parse_time
from timespot.core.errors import TimespotError

Row = dict[str, Any]
Cells = list[tuple[int, list[str]]]
"""Rows, each with the line on which it starts."""
Parsed = TypeVar("Parsed")

HEAD_ROWS = 50
"""A table's headings are looked for in this many rows, since a title and remarks may stand above them."""
_NOT_SPACE = re.compile(r"\S")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,'’ \xa0\u202f])\d{3}(?:\1\d{3})*([.,]\d+)?")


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
    return list(enumerate(values[0][1], start=1)) if len(values) == 1 and isinstance(values[0][1], list) else values


def first_rows(text: str, delimiter: str) -> Cells:
    """Those among which the headings may be. The delimiter may be the wrong one, so nothing is an error."""
    reader = _reader(text[: csv.field_size_limit() - 1].split("\n"), delimiter)
    rows = ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    return list(islice((row for row in rows if any(row[1])), HEAD_ROWS))


def csv_cells(text: str, path: Path, delimiter: str) -> Cells:
    """The rows that hold anything."""
    lines = [*text.split("\n"), ""]  # so a quotation mark that stays open always takes in another line
    reader, rows, done = _reader(lines, delimiter), [], 0
    with suppress(csv.Error):
        for cells in reader:
            if reader.line_num > done + 1 and _is_left_open(lines[done : reader.line_num], len(cells), delimiter):
                break
            rows.append((done + 1, [cell.strip() for cell in cells]))
            done = reader.line_num
    if done < len(lines):
        cause = 'a quotation mark (") is not closed. Close it, or remove it' if '"' in lines[done] else "it is too long"
        raise TimespotError(f"{path}, line {done + 1}: {cause}.")
    return [row for row in rows if any(row[1])]


def _reader(lines: Iterable[str], delimiter: str, *, strict: bool = False) -> Any:
    ended = (line + "\n" for line in lines)
    return csv.reader(ended, delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=strict)


def _is_left_open(lines: list[str], width: int, delimiter: str) -> bool:
    """Whether a row of several lines has a quotation mark that nothing closes, or only a stray one in a later row."""
    try:
        list(_reader(map(str.rstrip, lines), delimiter, strict=True))
    except csv.Error:
        return True
    rows = [line.split(delimiter) for line in lines if line]
    return all(len(row) >= width > 1 and any(re.fullmatch(r" *\d[\d:;., ]*", cell) for cell in row) for row in rows)


def csv_rows(text: str, path: Path, key: str) -> list[tuple[int, Row]]:
    """The rows under the header that has the column `key`; none if there is no such header."""
    for delimiter in ",;\t":
        for line, cells in first_rows(text, delimiter):
            if key in (header := [cell.lower().replace(" ", "_") for cell in cells]):
                if twice := [heading for heading, count in Counter(filter(None, header)).items() if count > 1]:
                    raise TimespotError(f"{path}, line {line}: two columns are both called {twice[0]!r}. Remove one.")
                rows = rows_under(cells, [row for row in csv_cells(text, path, delimiter) if row[0] > line], path)
                return [(number, dict(zip(header, row, strict=True))) for number, row in rows]
    return []


def rows_under(headings: list[str], rows: Cells, path: Path) -> Cells:
    """With one cell for each heading. Tables that were pasted together repeat their headings, which are left out."""
    width = len(headings)
    for line, cells in rows:
        if any(cells[width:]):
            raise TimespotError(f"{path}, line {line}: {len(cells)} cells under {width} headings. Quote the text.")
    return [(line, cells[:width] + [""] * (width - len(cells))) for line, cells in rows if cells != headings]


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


def seconds(value: object) -> float:
    """A time given as a number or as text, which a spreadsheet may show with an exponent or thousands marks."""
    if not isinstance(value, str):
        if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
            raise ValueError(f"{value!r} is not a time in seconds.")
        return float(value)
    sign, text = (-1, value[1:]) if value.startswith(("-", "−")) else (1, value)
    if re.fullmatch(r"\d([.,]\d{1,20})?[eE][-+]?\d\d?", text):
        return sign * float(text.replace(",", "."))
    if grouped := _THOUSANDS.fullmatch(text):
        mark, decimals = grouped.groups()
        if mark not in ".," or (decimals[0] != mark if decimals else text.count(mark) > 1):
            text = text.replace(mark, "").replace(",", ".")
    return sign * parse_time(text)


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
