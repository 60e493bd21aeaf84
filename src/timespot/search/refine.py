"""A second look at the best candidates, for those who will wait for it."""

from collections.abc import Sequence

from timespot.search.question import Candidate, Channel, Question


def refine(question: Question, channels: Sequence[Channel], candidates: list[Candidate]) -> list[Candidate]:
    for channel in channels if question.closer else ():
        candidates = channel.look_closer(question, candidates)
    return candidates
