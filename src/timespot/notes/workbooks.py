"""The cells of an .xlsx workbook, as a spreadsheet shows them."""

import datetime
import re
import warnings
import zipfile
import zlib
from itertools import islice
from pathlib import Path
from typing import IO, Any

from timespot.core.errors import TimespotError
from timespot.notes.headings import MOST_COLUMNS
from timespot.notes.records import HEAD_ROWS, Cells
from timespot.notes.written import check_count

SUFFIXES = ".xlsx", ".xlsm"
MAX_UNPACKED_BYTES = 64 << 20
"""Of its XML, pictures aside. The most notes that a file may hold take about a third of this."""
_MOST_ROWS = 1 << 20  # Excel's last
_DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, LookupError, ValueError, TypeError, SyntaxError, RuntimeError


def read_sheets(path: Path) -> dict[str, Cells]:
    """The rows that hold anything, by the name of their sheet."""
    import openpyxl

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            _check_unpacked(file, path)
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            return {sheet.title: _rows(sheet, path) for sheet in book.worksheets}
    except OSError as error:
        raise TimespotError(f"Cannot read {path}: {error.strerror or error}.") from error
    except _DAMAGE as error:
        raise TimespotError(f"{path} is not a readable .xlsx workbook. If it has a password, remove that.") from error


def _check_unpacked(file: IO[bytes], path: Path) -> None:
    """`zipfile` unpacks no more than the size that the archive's directory gives."""
    with zipfile.ZipFile(file) as archive:
        size = sum(part.file_size for part in archive.infolist() if not part.filename.startswith("xl/media/"))
    if size > MAX_UNPACKED_BYTES:
        limit = f"{MAX_UNPACKED_BYTES >> 20} MiB, which is the limit"
        raise TimespotError(f"{path} unpacks to over {limit}. Save the sheet of notes alone, or as CSV.")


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
