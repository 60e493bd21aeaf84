"""Moments as a table of thumbnails, for a notebook."""

import base64
import io
from collections.abc import Sequence
from html import escape
from pathlib import Path

from timespot.core.clock import format_time
from timespot.core.errors import TimespotError
from timespot.core.spans import Moment
from timespot.media.decode.sample import frame_at

_ROWS, _PIXELS = 24, 200
_HEADER = ("", "video", "start", "end", "recorded", "score", "match", "why")


def as_html(moments: Sequence[Moment], caption: Sequence[str]) -> str:
    """The classes keep a notebook from reading the text between two dollar signs as mathematics."""
    more = [f"The first {_ROWS} of {len(moments)} moments."] * (len(moments) > _ROWS)
    return (
        '<table class="tex2jax_ignore mathjax_ignore">'
        f"<caption>{'<br>'.join(map(escape, [*caption, *more]))}</caption>"
        f"<thead><tr>{''.join(f'<th>{name}</th>' for name in _HEADER)}</tr></thead>"
        f"<tbody>{''.join(map(_row, moments[:_ROWS]))}</tbody></table>"
    )


def _row(moment: Moment) -> str:
    why = next((f"{each.channel}: {each.text}" for each in moment.evidence), "")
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
