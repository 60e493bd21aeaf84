"""Which sentences say the same thing, and splits in which each has one answer (CliMer, section 4)."""

import hashlib
import re
from collections import defaultdict
from dataclasses import replace
from functools import lru_cache

from timespot.research.datasets.query import Query

_FILLERS = frozenset("a an the c person he she they i we his her their my our its it some is are was were then".split())


@lru_cache(maxsize=1 << 18)
def stems(text: str) -> frozenset[str]:
    """Trained Spotters store hashes of these, and published splits depend on them, so the rule must not change."""
    words = (word for word in re.findall(r"\w+", text.casefold()) if word not in _FILLERS)
    return frozenset(re.sub(r"(?<=\w\w)(\w)\1$", r"\1", re.sub(r"(?<=\w{3})(ing|ed|es|s|e)$", "", w)) for w in words)


def equivalent(first: Query, second: Query) -> bool:
    """Whether two sentences describe the same thing.

    With classes: the same verb classes and a noun class in common (or no nouns at all). Without, or besides: the same
    set of words once case, articles, pronouns and the endings -s, -ed and -ing are set aside.
    """
    if stems(first.text) == stems(second.text):
        return True
    if not first.verbs or first.nouns is None or second.nouns is None or first.verbs != second.verbs:
        return False
    return bool(set(first.nouns) & set(second.nouns)) or not (first.nouns or second.nouns)


def distinct_only(queries: list[Query]) -> list[Query]:
    """Drop each val or test sentence that has an equivalent in its video and narration pass."""
    tracks = defaultdict(list)
    for query in queries:
        tracks[query.video, query.track].append(query)
    return [
        query
        for query in queries
        if query.split not in ("val", "test")
        or not any(other is not query and equivalent(query, other) for other in tracks[query.video, query.track])
    ]


def split_by_video(queries: list[Query], val: float, test: float) -> list[Query]:
    """Give those shares of the videos to val and test and the rest to train, the same way on every machine."""
    videos = sorted({q.source_video or q.video for q in queries}, key=lambda v: hashlib.sha256(v.encode()).digest())
    counts = [max(round(share * len(videos)), share > 0) for share in (val, test)]
    splits = dict(zip(videos, ["val"] * counts[0] + ["test"] * counts[1], strict=False))
    return [replace(query, split=splits.get(query.source_video or query.video, "train")) for query in queries]
