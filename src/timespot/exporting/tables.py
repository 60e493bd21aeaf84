"""Results as tables: CSV for a spreadsheet, and HTML with thumbnails for a notebook."""

import base64
import csv
import io
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

from timespot.core.clock import format_time
from timespot.core.errors import TimespotError
from timespot.core.spans import Evidence, LikeNote, Moment
from timespot.exporting.selections import Selection
from timespot.media.decode.sample import frame_at
from timespot.notes.tables import as_text_cell

COLUMNS = "video", "start", "end", "score", "match", "query", "recorded", "evidence"
_HTML_COLUMNS = "", "video", "start", "end", "recorded", "score", "match", "why"
_ROWS, _PIXELS = 24, 200  # of a table of thumbnails


def as_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """With the byte-order mark by which Excel knows UTF-8."""
    out = io.StringIO()
    csv.writer(out).writerows([header, *([as_text_cell(c) if isinstance(c, str) else c for c in row] for row in rows)])
    return out.getvalue().encode("utf-8-sig", "replace")


def as_table(selections: Iterable[Selection]) -> bytes:
    """A row for each. A skipped step has no times."""
    rows = []
    for each in selections:
        start, end = (round(float(time), 3) for time in each.span) if each.span else (None, None)
        score = None if each.score is None else round(each.score, 4)
        evidence = " | ".join(map(_reason, each.evidence))
        rows.append((each.video, start, end, score, each.match, each.text, each.recorded, evidence))
    return as_csv(COLUMNS, rows)


def _reason(evidence: Evidence) -> str:
    return f"{evidence if isinstance(evidence, LikeNote) else evidence.channel}: {evidence.text}"


def as_html(moments: Sequence[Moment], caption: Sequence[str]) -> str:
    """The classes keep a notebook from reading the text between two dollar signs as mathematics."""
    more = [f"The first {_ROWS} of {len(moments)} moments."] * (len(moments) > _ROWS)
    return (
        '<table class="tex2jax_ignore mathjax_ignore">'
        f"<caption>{'<br>'.join(map(escape, [*caption, *more]))}</caption>"
        f"<thead><tr>{''.join(f'<th>{name}</th>' for name in _HTML_COLUMNS)}</tr></thead>"
        f"<tbody>{''.join(map(_row, moments[:_ROWS]))}</tbody></table>"
    )


def _row(moment: Moment) -> str:
    why = next(map(_reason, moment.evidence), "")
    times = format_time(moment.start), format_time(moment.end), (moment.recorded or "").replace("T", " ")
    texts = Path(moment.video).name, *times, f"{moment.score:.2f}", "yes" if moment.match else "weak", why
    cells = "".join(f"<td>{cell}</td>" for cell in [_picture(moment), *map(escape, texts)])
    return f'<tr title="{escape(moment.video)}">{cells}</tr>'


def _picture(moment: Moment) -> str:
    jpeg = io.BytesIO()
    try:
        frame_at(Path(moment.video), (moment.start + moment.end) / 2, _PIXELS).save(jpeg, "JPEG")
    except TimespotError:
        return "missing" if moment.missing else "no picture"
    return f'<img alt="" src="data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}">'
