"""Results and notes for spreadsheets."""

import csv
import io
from collections.abc import Iterable, Sequence

from timespot.exporting.selections import Selection
from timespot.notes.tables import as_text_cell

COLUMNS = "video", "start", "end", "score", "match", "query", "recorded", "evidence"


def as_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """With the byte-order mark by which Excel knows UTF-8."""
    out = io.StringIO()
    csv.writer(out).writerows([header, *([as_text_cell(c) if isinstance(c, str) else c for c in row] for row in rows)])
    return out.getvalue().encode("utf-8-sig", "replace")


def as_table(selections: Iterable[Selection]) -> bytes:
    """A row for each. A skipped step has no times."""
    return as_csv(COLUMNS, map(_row, selections))


def _row(selection: Selection) -> Sequence[object]:
    start, end = (round(float(time), 3) for time in selection.span) if selection.span else (None, None)
    score = None if selection.score is None else round(selection.score, 4)
    evidence = " | ".join(f"{reason.channel}: {reason.text}" for reason in selection.evidence)
    return selection.video, start, end, score, selection.match, selection.text, selection.recorded, evidence
