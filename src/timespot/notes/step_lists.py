"""A recipe, checklist or procedure as people type it: one step a line."""

import logging
import os
import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import PathLike
from timespot.core.sentences import clean_sentence, without_debris
from timespot.notes import workbooks
from timespot.notes.records import Cells, csv_cells, first_rows, typed_text

log = logging.getLogger(__name__)

MAX_STEPS = 500
MAX_BYTES = 1 << 20
_MOST_LINES = 10 * MAX_STEPS  # a step may be wrapped, or have a heading

_MARKER = re.compile(
    r"""(?: [-*+>–—]\s | -(?=[^\W\d]) | [•◦‣▪●○·☐☑☒✓✔□\uf0b7] | \[[ x]?\]  # bullets and check boxes
          | (?:step\s*|\#)\d+ (?:\s*[-–—.):]|\s)                            # Step 1:   #1
          | \(?\d{1,3}(?:\.\d+)* \ ? (?:[.):,;](?!\d) | [、\t] | [-–—]\s(?!\d))  # 1.  (2)  3.1.  4 -  not 1.5 cups
          | \(?(?:[a-z]|[ivx]{2,5}) (?:\)|\.\s)                               # a)   iv.
          | (?<=\S)\s+
        )+""",
    re.IGNORECASE | re.VERBOSE,
)
_BARE_NUMBER = re.compile(r"(\d{1,3})\s+(?:[-–—]\s+)?")
_HEADING = re.compile(r"#+\s.*|[^:]*:")
_TITLE = re.compile(r"steps?|instructions?|directions|method|checklist|tasks?|action|description|text", re.IGNORECASE)
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


def as_steps(steps: PathLike | Iterable[str]) -> list[str]:
    """Clean sentences, from some sentences or from the file that lists them."""
    return read_steps(Path(steps)) if isinstance(steps, str | os.PathLike) else _checked(steps)


def read_steps(path: Path) -> list[str]:
    """The steps without their numbers or bullets. Headings, rules and empty lines are left out."""
    return _steps_in(_lines(path), str(path))


def pasted_steps(text: str) -> list[str]:
    """As `read_steps`, for the text itself."""
    return _steps_in(without_debris(text).splitlines(), "The list")


def _steps_in(typed: Sequence[str], source: str) -> list[str]:
    filled = [line for line in typed if any(map(str.isalnum, line))]
    if len(filled) > _MOST_LINES:
        raise TimespotError(f"{source} has {len(filled):,} lines, so more than {MAX_STEPS} steps, which is the limit.")
    try:
        return _checked(_steps(_with_bare_numbers([_parse(line) for line in filled]), source))
    except UsageError as error:
        raise TimespotError(f"{source}: {error}") from error


def _lines(path: Path) -> list[str]:
    """Of a table, the cells of the column that holds the steps."""
    if path.suffix.lower() in workbooks.SUFFIXES:
        return _column(next(iter(workbooks.read_sheets(path, MAX_BYTES).values()), []))
    text = re.sub(r"\Asep=.\n", "\n", typed_text(path, MAX_BYTES))
    for delimiter in "\t;," if path.suffix.lower() in (".csv", ".tsv") else "":
        if _is_table(first_rows(text, delimiter)):
            return _column(csv_cells(text, path, delimiter))
    return text.splitlines()


def _is_table(rows: Cells) -> bool:
    """Whether every row has as many cells, under a heading or beside a column without words."""
    widths = {len(cells) for _, cells in rows}
    if len(widths) != 1 or widths == {1}:
        return False
    columns = zip(*(cells for _, cells in rows), strict=True)
    return any(_TITLE.fullmatch(column[0]) or not _letters(column[1:] or column) for column in columns)


def _column(rows: Cells) -> list[str]:
    """The one with the most letters, of those with a heading such as "Step" if any has words under it."""
    columns = [list(filter(None, column)) for column in zip_longest(*(cells for _, cells in rows))]
    headed = [column[n + 1 :] for column in columns for n, cell in enumerate(column[:3]) if _TITLE.fullmatch(cell)]
    worded = [*filter(_letters, headed)] or [column for column in columns if _letters(column[1:] or column)]
    return [" ".join(cell.split()) for cell in max(worded, key=_letters, default=[])]


def _letters(cells: Sequence[str]) -> int:
    return sum(character.isalpha() for cell in cells for character in cell)


def _checked(steps: Iterable[str]) -> list[str]:
    """The cleaned steps, if there are neither too few nor too many."""
    cleaned = []
    for number, step in enumerate(steps, start=1):
        if number > MAX_STEPS:
            raise UsageError(f"There are more than {MAX_STEPS} steps, which is the limit.")
        try:
            cleaned.append(clean_sentence(step))
        except UsageError as error:
            raise UsageError(f"Step {number}: {error}") from error
    if not cleaned:
        raise UsageError("There are no steps. Write one on each line.")
    return cleaned


class _Line(NamedTuple):
    marker: str
    """Its number or bullet, if any."""
    text: str
    indented: bool


def _parse(raw: str) -> _Line:
    text = raw.strip()
    if cell := _QUOTED.fullmatch(text):  # as a spreadsheet saves one that holds a comma
        text = cell[1].replace('""', '"').strip()
    marker = found[0] if (found := _MARKER.match(text + " ")) else ""
    return _Line(marker, text[len(marker) :], raw[0].isspace())


def _with_bare_numbers(lines: list[_Line]) -> list[_Line]:
    """A number with no mark after it may be an amount, unless such numbers count up from 1."""
    bare = [None if line.marker else _BARE_NUMBER.match(line.text) for line in lines]
    found = (number or re.search(r"(\d+)", line.marker) for number, line in zip(bare, lines, strict=True))
    numbers = [number[1].lstrip("0") for number in found if number]
    if len(numbers) < max(2, len(lines) / 2) or numbers != [str(n + 1) for n in range(len(numbers))]:
        return lines
    return [_Line(n[0], line.text[n.end() :], False) if n else line for n, line in zip(bare, lines, strict=True)]


def _steps(lines: list[_Line], source: str) -> list[str]:
    """Where most lines have a marker, those above the first are a title, and an indented one continues its step."""
    markers = [line.marker for line in lines if line.marker]
    in_title = is_list = 2 * len(markers) >= len(lines) and len(markers) > 1
    if markers and re.search(r"[2-9]", markers[0]):  # step 1 only lacks its number
        in_title = False
    steps: list[list[str]] = []
    for line in lines:
        in_title = in_title and not line.marker
        is_heading = _HEADING.fullmatch(line.text) or (line is lines[0] and _TITLE.fullmatch(line.text))
        if in_title or (is_heading and not line.marker):
            log.warning("%s: %r is taken for a heading, not a step.", source, line.text[:60])
        elif steps and not line.marker and (steps[-1] == [""] or (is_list and line.indented)):
            steps[-1].append(line.text)
        else:
            steps.append([line.text])
    return [" ".join(parts) for parts in steps if any(parts)]
