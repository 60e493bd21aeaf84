"""A recipe, checklist or procedure as people type it: one step a line."""

import logging
import os
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise, zip_longest
from pathlib import Path

from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import PathLike, read_text
from timespot.core.sentences import clean_sentence
from timespot.notes import workbooks
from timespot.notes.recipes import recipe_method
from timespot.notes.records import HEAD_ROWS, Cells, csv_cells, first_rows

log = logging.getLogger(__name__)

MAX_STEPS = 500
MAX_BYTES = 1 << 20

_MARKER = re.compile(
    r"""(?: [-*+>–—]\s | -(?=[^\W\d]) | [•◦‣▪●○·☐☑☒✓✔□\uf0b7] | \[[ x]?\]  # bullets and check boxes
          | (?:step\s*|\#)\d+ (?:\s*[-–—.):]|\s)                            # Step 1:   #1
          | \(?\d{1,3}(?:\.\d+)* \ ? (?:[.):,;](?!\d) | [、\t] | [-–—]\s(?!\d))  # 1.  (2)  3.1.  4 -  not 1.5 cups
          | \(?(?:[a-z]|[ivx]{2,5}) (?:\)|\.\s)                               # a)   iv.
          | (?<=\S)\s+
        )+""",
    re.IGNORECASE | re.VERBOSE,
)
_TITLES = "steps?|instructions?|directions|method|preparation|checklist|tasks?|action|description|text"
_TITLE = re.compile(rf"\W*+({_TITLES})\W*", re.IGNORECASE)
_HEADING = re.compile(r"#+\s.*|[^:]*:")
_NO_TEXT = re.compile(r"(?i)(?:[\W\d]|(?<=\d) ?(?:h|ms?|min|s|sec))*+|\S+\.\w\w[\dvist]|yes|no|true|false|n/?a|x")
"""Times, the names of files, and ticks."""
_STOPS = ".", "!", "?", "。"
_BREAKS = (
    r"(?<=[.!?]) +(?=[^\Wa-z\d]|\d+[.)] )|(?<=。)(?=.)",
    r"(?<=\D) (?=\d\d?[.)] )",
    r"(?i)(?<=[.!?])(?<!tsp\.)(?<!tbsp\.)(?<!approx\.)(?<!\b\w\.)(?<!oz\.)(?<!lb\.) (?=\D)|; ",
)
_WRAPPED = 40  # characters, from which a line may have been broken to fit


def as_steps(steps: PathLike | Iterable[str]) -> list[str]:
    """Clean sentences, from some sentences or from the file that lists them."""
    if isinstance(steps, str | os.PathLike):
        return pasted_steps(_text(Path(steps)), os.fspath(steps))
    cleaned = []
    for number, step in enumerate(steps, start=1):
        if number > MAX_STEPS:
            raise UsageError(f"There are more than {MAX_STEPS} steps, which is the limit.")
        try:
            cleaned.append(clean_sentence(step))
        except UsageError as error:
            raise UsageError(f"Step {number}: {error}") from error
    if not cleaned:
        raise UsageError("There are no steps. Write one on each line, or a table with a column of text.")
    return cleaned


def _text(path: Path) -> str:
    """Of a table, the column that holds the steps, a cell on each line."""
    if path.suffix.lower() in workbooks.SUFFIXES:
        sheets = workbooks.read_sheets(path, MAX_BYTES).values()
        return _column(max(sheets, key=lambda rows: bool(_headings(rows)[1]), default=[]))
    text = re.sub(r"\Asep=.\n", "\n", read_text(path, MAX_BYTES))
    for delimiter in "\t;," if path.suffix.lower() in (".csv", ".tsv") else "":
        rows = first_rows(text, delimiter)
        columns = list(zip_longest(*(cells for _, cells in rows)))
        has_numbers = columns[1:] and None not in columns[-1] and not all(_letters(c[1:] or c) for c in columns)
        if has_numbers or len(_headings(rows)[1]) > 1:
            return _column(csv_cells(text, path, delimiter))
    quoted = r'(?m)^"((?:[^"\n]|"")*+)"$'  # as a spreadsheet saves a line that holds a comma
    return re.sub(quoted, lambda cell: cell[1].replace('""', '"'), text)


def _headings(rows: Cells) -> tuple[int, list[str]]:
    """The line and cells of the fullest row near the top that has a heading such as "Step"."""
    titled = (row for row in rows[:HEAD_ROWS] if any(map(_TITLE.fullmatch, row[1])) and not row[1][0].isdecimal())
    return max(titled, key=lambda row: sum(map(bool, row[1])), default=(0, []))


def _column(rows: Cells) -> str:
    """The one with the most letters, of those with such a heading if any has words under it."""
    line, headings = _headings(rows)
    columns = list(zip_longest(*(cells for number, cells in rows if number > line), fillvalue=""))
    headed = [column for heading, column in zip(headings, columns, strict=False) if _TITLE.fullmatch(heading)]
    worded = [*filter(_letters, headed)] or [column for column in columns if _letters(column[1:] or column)]
    return "\n".join(" ".join(cell.split()) for cell in max(worded, key=_letters, default=()))


def _letters(cells: Sequence[str]) -> int:
    return sum(character.isalpha() for cell in cells if not _NO_TEXT.fullmatch(cell[:300]) for character in cell)


def pasted_steps(text: str, source: str = "The list") -> list[str]:
    """The steps without their numbers or bullets. What is no step is left out, and named."""
    plain = re.sub(r"[^\S\t\r\n]", " ", "\n".join(text.splitlines())).replace("**", "")  # as a page or a chat gives it
    method, left_out = recipe_method(plain, source)
    steps, headings = _steps(_with_marks([line for line in method if any(map(str.isalnum, line))]))
    if len(steps) == 2 and not steps[0].endswith(_STOPS) and len(_sentences(steps[1])) > 2:  # a title and a paragraph
        headings.append(steps.pop(0))
    if len(steps) == 1:
        steps, _ = _steps(_sentences(steps[0]))
    try:
        steps = as_steps(steps if 2 * sum(bool(_letters([step])) for step in steps) > len(steps) else [])
    except UsageError as error:
        raise TimespotError(f"{source}: {error}") from error
    if left_out := [*filter(str.strip, left_out), *headings]:
        log.warning("%s: taken for headings or ingredients, not steps: %.300s", source, ", ".join(map(repr, left_out)))
    return steps


def _sentences(paragraph: str) -> list[str]:
    """By the surest sign of a break that it has."""
    return next((parts for sign in _BREAKS if len(parts := re.split(sign, paragraph)) > 1), [paragraph])


def _with_marks(lines: list[str]) -> list[str]:
    """A number with no mark after it may be an amount, unless such numbers count up from 1."""
    numbers = [int(found[1]) for line in lines if (found := re.match(r"(?i)\W*+(?:step ?)?(\d{1,3})", line))]
    if len(numbers) < max(2, len(lines) / 2) or numbers != list(range(1, len(numbers) + 1)):
        return lines
    return [re.sub(r"^\s*+(\d+)\s++(?:[-–—]\s+|(?![.):]))", r"\1. ", line) for line in lines]


def _steps(lines: list[str]) -> tuple[list[str], list[str]]:
    """And the headings. Where most lines have a marker, those above are a title, and an indented one continues."""
    markers = [found[0] if (found := _MARKER.match(line.strip() + " ")) else "" for line in lines]
    marked = [n for n, marker in enumerate(markers) if marker]
    is_list = 2 * len(marked) >= len(lines) and len(marked) > 1
    title = marked[0] if is_list and not re.search("[2-9]", markers[marked[0]]) else 0  # or step 1 lacks its number
    is_wrapped = _is_wrapped(lines)
    steps, headings = list[list[str]](), []
    for n, (line, marker) in enumerate(zip(lines, markers, strict=True)):
        text = line.strip()[len(marker) :]
        if not marker and (n < title or _HEADING.fullmatch(text) or (n == 0 and _TITLE.fullmatch(text))):
            headings.append(text)
        elif steps and not marker and (steps[-1] == [""] or (is_list and line[0].isspace()) or is_wrapped):
            steps[-1].append(text)
        else:
            steps.append([text])
    return [" ".join(parts) for parts in steps if any(parts)], headings


def _is_wrapped(lines: list[str]) -> bool:
    """Whether they are prose: it has stops inside its lines and at its end, and a long line runs on into the next."""
    runs_on = (len(a) >= _WRAPPED and not a.rstrip().endswith(_STOPS) and b[0].islower() for a, b in pairwise(lines))
    return any(runs_on) and lines[-1].rstrip().endswith(_STOPS) and any(re.search(_BREAKS[0], line) for line in lines)
