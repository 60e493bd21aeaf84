"""Results and notes for spreadsheets and video editors."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from timespot.datasets.tables import as_text_cell
from timespot.timeline.spans import Span


def as_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """With the byte-order mark by which Excel knows UTF-8."""
    out = io.StringIO()
    csv.writer(out).writerows([header, *([as_text_cell(c) if isinstance(c, str) else c for c in row] for row in rows)])
    return out.getvalue().encode("utf-8-sig")


def as_timeline(name: str, clips: Sequence[tuple[Path, float, float, Span]]) -> bytes:
    """An OpenTimelineIO file that plays the clips in turn. Each is a path, its duration, its frame rate and a span."""
    from opentimelineio import adapters, opentime, schema

    def frames(span: Span, rate: float) -> object:
        first = math.floor(span.start * rate + 1e-3)
        count = max(1, math.ceil(span.end * rate - 1e-3) - first)
        return opentime.TimeRange(opentime.RationalTime(first, rate), opentime.RationalTime(count, rate))

    track = schema.Track(name="Moments")
    for path, duration, rate, span in clips:
        media = schema.ExternalReference(path.as_uri(), frames(Span(0, duration), rate))
        track.append(schema.Clip(path.name, media, frames(span, rate)))
    return adapters.write_to_string(schema.Timeline(name, [track])).encode()
