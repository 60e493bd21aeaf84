"""The cells of an .xlsx workbook, as a spreadsheet shows them."""

import datetime
import io
import re
import warnings
import zlib
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from timespot.core.errors import TimespotError
from timespot.core.files import read_bytes
from timespot.notes.columns import MOST_COLUMNS
from timespot.notes.records import HEAD_ROWS, Cells
from timespot.notes.written import check_count

SUFFIXES = ".xlsx", ".xlsm"
MAX_UNPACKED_BYTES = 64 << 20
"""Of its XML, pictures aside. The most notes that a file may hold take about a third of this."""
_MOST_ROWS = 1 << 20  # Excel's last
_DAMAGE = BadZipFile, zlib.error, OSError, EOFError, LookupError, ValueError, TypeError, SyntaxError, RuntimeError


def read_sheets(path: Path, limit: int) -> dict[str, Cells]:
    """The rows that hold anything, by the name of their sheet, from a file of at most `limit` bytes."""
    import openpyxl

    file = io.BytesIO(read_bytes(path, limit))
    try:
        parts = ZipFile(file).infolist()  # no more is ever unpacked than the sizes that these give
        if sum(part.file_size for part in parts if not part.filename.startswith("xl/media/")) > MAX_UNPACKED_BYTES:
            most = f"{MAX_UNPACKED_BYTES >> 20} MiB, which is the limit"
            raise TimespotError(f"{path} unpacks to over {most}. Save the sheet of notes alone, or as CSV.")
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            return {sheet.title: rows for sheet in book.worksheets if (rows := _rows(sheet, path))}
    except _DAMAGE as error:
        raise TimespotError(f"{path} is not a readable .xlsx workbook. If it has a password, remove that.") from error


def _rows(sheet: Any, path: Path) -> Cells:
    sheet.reset_dimensions()  # some programs record a wrong size
    rows: Cells = []
    for line, row in enumerate(islice(sheet.rows, _MOST_ROWS), start=1):
        if any(cells := [_as_shown(cell) for cell in row[:MOST_COLUMNS]]):
            rows.append((line, cells))
            check_count(len(rows) - HEAD_ROWS, path)
    return rows


def _as_shown(cell: Any) -> str:
    """A spreadsheet takes a typed 1:05 for an hour and five minutes. Its format tells that no seconds were typed."""
    value = cell.value
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if not isinstance(value, datetime.timedelta):
        return "" if value is None else str(value).strip()
    total, form = round(value.total_seconds(), 3), re.sub(r"\[\$[^\]]*\]", "", cell.number_format.lower())
    typed_short = "s" not in form or (total >= 24 * 3600 and total % 60 == 0)
    minutes, seconds = divmod(round(abs(total) / 60 if typed_short else abs(total), 3), 60)
    places = f"{minutes:.0f}" if typed_short else f"{minutes // 60:.0f}:{minutes % 60:02.0f}"
    return f"{'-' * (total < 0)}{places}:{seconds:06.3f}"
