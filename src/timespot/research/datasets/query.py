"""One sentence about one video, whichever file it came from."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from operator import attrgetter
from typing import Any

from timespot.core.spans import Span
from timespot.core.terms import stem

_FILLERS = frozenset("a an the c person he she they i we his her their my our its it some is are was were then".split())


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

    def says_the_same(self, other: "Query") -> bool:
        """By CliMer's rule (section 4): the same verb classes and a noun class in common, or no nouns at all.

        Or else the same words, once case, articles, pronouns and endings are set aside.
        """
        if _stems(self.text) == _stems(other.text):
            return True
        if not self.verbs or self.nouns is None or other.nouns is None or self.verbs != other.verbs:
            return False
        return bool(set(self.nouns) & set(other.nouns)) or not (self.nouns or other.nouns)


@lru_cache(maxsize=1 << 18)
def _stems(text: str) -> frozenset[str]:
    return frozenset(stem(word) for word in re.findall(r"\w+", text.casefold()) if word not in _FILLERS)


def grouped(queries: Iterable[Query], *fields: str) -> dict[Any, list[Query]]:
    """By the value of one field, or the tuple of several, in the order in which they come."""
    groups, key = defaultdict(list), attrgetter(*fields)
    for query in queries:
        groups[key(query)].append(query)
    return dict(groups)


def split_by_video(queries: list[Query], val: float, test: float) -> list[Query]:
    """Give those shares of the videos to val and test and the rest to train, the same way on every machine."""
    videos = sorted({q.source_video or q.video for q in queries}, key=lambda v: hashlib.sha256(v.encode()).digest())
    counts = [max(round(share * len(videos)), share > 0) for share in (val, test)]
    splits = dict(zip(videos, ["val"] * counts[0] + ["test"] * counts[1], strict=False))
    return [replace(query, split=splits.get(query.source_video or query.video, "train")) for query in queries]
