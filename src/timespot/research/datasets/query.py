"""One sentence about one video, whichever file it came from."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from timespot.core.spans import Span


@dataclass(frozen=True)
class Query:
    """It has true spans, a rough timestamp, both or neither."""

    id: str
    video: str
    text: str
    spans: tuple[Span, ...] = ()
    timestamp: float | None = None
    split: str | None = None
    duration: float | None = None
    track: str = ""
    """The narration pass. Sentences are neighbours only within one."""
    verbs: tuple[int, ...] | None = None
    nouns: tuple[int, ...] | None = None
    template: str | None = None
    source_video: str | None = None
    """The longer video from which this one was cut, at `source_start` seconds."""
    source_start: float = 0.0
    line: int = field(default=0, compare=False, repr=False)
    """In its file, where the format has one query to a line."""

    def to_json(self) -> dict[str, Any]:
        row: dict[str, Any] = {"id": self.id, "video": self.video, "text": self.text}
        if self.spans:
            row["start"], row["end"] = self.spans[0]
        if len(self.spans) > 1:
            row["spans"] = self.spans
        optional = ("timestamp", "split", "duration", "verbs", "nouns", "template", "source_video")
        row |= {name: getattr(self, name) for name in optional if getattr(self, name) is not None}
        return row | {name: getattr(self, name) for name in ("track", "source_start") if getattr(self, name)}


def by_video(queries: Iterable[Query]) -> list[list[Query]]:
    groups = defaultdict(list)
    for query in queries:
        groups[query.video].append(query)
    return list(groups.values())
