"""One ranking from all the channels' candidates."""

from collections.abc import Sequence
from dataclasses import replace

from timespot.channels.base import Candidate, Channel, Question
from timespot.timeline.spans import iou

_SAME_MOMENT = 0.5  # the IoU above which two channels' candidates are one moment


def fuse(question: Question, channels: Sequence[Channel], candidates: list[Candidate]) -> list[Candidate]:
    """Add to each candidate the log-odds of the other channels, and keep the best of any that coincide."""

    def with_others(candidate: Candidate) -> Candidate:
        others = (channel for channel in channels if channel.name != candidate.channel)
        added = sum(channel.score(question, candidate.video, candidate.span) for channel in others)
        return replace(candidate, log_odds=candidate.log_odds + added)

    ranked, kept = [], {channel.name: list[Candidate]() for channel in channels}
    for candidate in sorted(map(with_others, candidates), key=lambda candidate: -candidate.log_odds):
        rivals = (rival for name, own in kept.items() if name != candidate.channel for rival in own)
        if not any(r.video == candidate.video and iou(r.span, candidate.span) > _SAME_MOMENT for r in rivals):
            kept[candidate.channel].append(candidate)
            ranked.append(candidate)
    return ranked
