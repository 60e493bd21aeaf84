"""The rows of CSV and JSON Lines files, each with its line number."""

import csv
import io
import json
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from timespot.common.errors import TimespotError
from timespot.datasets.query import Query
from timespot.timeline.clock import parse_time

Row = dict[str, Any]
Parsed = TypeVar("Parsed")


def json_values(text: str, path: Path) -> list[tuple[int, Any]]:
    """The values of a JSON or JSON Lines file. A file that is one array counts as its elements."""
    decoder, values, position, line = json.JSONDecoder(), [], 0, 1
    while True:
        start = json.decoder.WHITESPACE.match(text, position).end()  # type: ignore[attr-defined]
        if start == len(text):
            break
        line += text.count("\n", position, start)
        try:
            value, position = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise TimespotError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}).") from error
        values.append((line, value))
        line += text.count("\n", start, position)
    if len(values) == 1 and isinstance(values[0][1], list):
        return list(enumerate(values[0][1], start=1))
    return values


def csv_cells(text: str, path: Path, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, each with the line on which it starts."""
    reader, line = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=delimiter != "\t"), 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise TimespotError(f"{path}, line {line}: {error}.") from error


def csv_rows(text: str, path: Path, key: str) -> list[tuple[int, Row]]:
    """The rows under the header that has the column `key`; none if there is no such header."""
    for delimiter in ",;\t":
        rows = csv_cells(text, path, delimiter)
        for _, (_, cells) in zip(range(20), rows, strict=False):
            header = [cell.lower().replace(" ", "_") for cell in cells]
            if key in header:
                return [(line, named_cells(header, row, f"{path}, line {line}")) for line, row in rows if row != cells]
    return []


def named_cells(header: list[str], cells: list[str], where: str) -> Row:
    if any(cells[len(header) :]):
        raise TimespotError(f"{where}: {len(cells)} cells under {len(header)} headings. Put the text in quotes.")
    repeated = [name for name in header if name and header.count(name) > 1]
    if repeated:
        raise TimespotError(f"{where}: two columns are both called {repeated[0]!r}. Remove one.")
    return dict(zip(header, cells + [""] * len(header), strict=False))


def parse_rows(rows: Iterable[tuple[int, Any]], parse: Callable[[Row], Parsed], path: Path) -> list[Parsed]:
    """Apply `parse` to each row, naming the line of any that does not fit."""
    parsed = []
    for line, row in rows:
        try:
            parsed.append(parse(row))
        except (KeyError, ValueError, TypeError, AttributeError, IndexError, TimespotError) as error:
            reason = f"it has no {error}." if isinstance(error, KeyError) else str(error)
            raise TimespotError(f"{path}, line {line}: {reason}") from error
    return parsed


def with_lines(rows: Iterable[tuple[int, Any]], queries: list[Query]) -> list[Query]:
    return [replace(query, line=line) for (line, _), query in zip(rows, queries, strict=True)]


def seconds(value: object) -> float:
    """A time given as a number or as text."""
    if isinstance(value, str):
        return -parse_time(value[1:]) if value.startswith("-") else parse_time(value)
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        raise ValueError(f"{value!r} is not a time in seconds.")
    return float(value)


def optional_seconds(value: object) -> float | None:
    return None if value is None or value == "" else seconds(value)


def name(value: object) -> str:
    """An id, which may have been written as a number."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(value, str | int) or not str(value).strip():
        raise ValueError(f"{value!r} is not a name.")
    return str(value).strip()
