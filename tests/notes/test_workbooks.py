"""Notes in .xlsx workbooks."""

import datetime
import zipfile

import openpyxl
import pytest

from timespot import TimespotError
from timespot.notes import workbooks
from timespot.notes.files import read_notes


def test_a_spreadsheet_is_read_as_it_is_shown(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Kitchen"], [], ["Video", "Time", "Note"], ["walk", datetime.time(0, 5), "stir, then wait"]):
        book.active.append(row)
    book.active.append(["walk", datetime.time(0, 1, 5, 500_000), "café"])
    book.active["B4"].number_format, book.active["B5"].number_format = "h:mm", "mm:ss.0"
    book.save(tmp_path / "n.xlsx")
    assert [note[:3] for note in read_notes(tmp_path / "n.xlsx")] == [
        ("walk", "stir, then wait", 5),
        ("walk", "café", 65.5),
    ]


def test_a_spreadsheets_time_cell_is_not_scaled_by_its_heading(tmp_path, caplog):
    book = openpyxl.Workbook()
    cells = {
        "h:mm": datetime.time(1, 5),
        "h:mm:ss": datetime.time(1, 0, 5),
        "[h]:mm:ss": datetime.timedelta(hours=25.5),
    }
    book.active.append(["video", "time (min)", "text"])
    for row, (form, value) in enumerate({**cells, "General": 1.5}.items(), start=2):
        book.active.append(["w", value, "a"])
        book.active.cell(row, 2).number_format = form
    book.create_sheet("Totals").append(["many"])
    book.save(tmp_path / "n.xlsx")
    assert [note.start for note in read_notes(tmp_path / "n.xlsx")] == [65, 3605, 1530, 90]
    assert "the sheet 'Totals' has no notes" in caplog.text


def test_a_workbook_that_unpacks_hugely_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "n.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(workbooks.MAX_UNPACKED_BYTES + 1))
    with pytest.raises(TimespotError, match="unpacks to over 64 MiB"):
        read_notes(tmp_path / "n.xlsx")
