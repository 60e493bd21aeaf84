"""Keeping candidates inside the parts of videos that a question about time leaves."""

from collections.abc import Sequence
from dataclasses import replace

from timespot.core.spans import common
from timespot.search.question import Candidate, Channel, Question


def within(question: Question, channels: Sequence[Channel], candidates: list[Candidate]) -> list[Candidate]:
    """Channels propose only what lies mostly inside, but a row or a line may reach over the edge."""
    windows = question.windows
    cut = (replace(c, span=common(c.span, windows[c.video])) if c.video in windows else c for c in candidates)
    return [candidate for candidate in cut if candidate.span.length > 0 or candidate.video not in windows]
