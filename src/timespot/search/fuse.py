"""One ranking from all the channels' candidates."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from timespot.core.spans import Span, covered
from timespot.search.question import Candidate, Channel, Question
from timespot.store.catalogue import Entry

_SAME_MOMENT = 0.4  # the share of a candidate that another channel's better one may cover; none, for every occurrence
_FAR_LONGER, _LONG = 4.0, 30.0  # times, and seconds


def fuse(question: Question, channels: Sequence[Channel], candidates: list[Candidate]) -> list[Candidate]:
    """Add to each candidate the log-odds of the other channels, and keep the best of any that coincide."""

    def with_others(candidate: Candidate) -> Candidate:
        others = (channel for channel in channels if channel.name != candidate.channel)
        added = sum(channel.score(question, candidate) for channel in others)
        return replace(candidate, log_odds=candidate.log_odds + added)

    ranked, kept = list[Candidate](), defaultdict[Entry, list[int]](list)
    least = 0 if question.all else _SAME_MOMENT
    for candidate in sorted(map(with_others, candidates), key=lambda candidate: -candidate.log_odds):
        rivals = (rank for rank in kept[candidate.video] if ranked[rank].channel != candidate.channel)
        rank = next((rank for rank in rivals if _is_part(candidate.span, ranked[rank].span, least)), None)
        if rank is None:
            kept[candidate.video].append(len(ranked))
            ranked.append(candidate)
        elif candidate.log_odds >= 0:
            evidence = dict.fromkeys([*ranked[rank].evidence, *candidate.evidence])
            ranked[rank] = replace(ranked[rank], evidence=tuple(evidence))
    return ranked


def _is_part(span: Span, of: Span, least: float) -> bool:
    """A span inside a far longer one is an answer of its own."""
    return covered(span, of) > least and of.length < max(_LONG, _FAR_LONGER * span.length)
