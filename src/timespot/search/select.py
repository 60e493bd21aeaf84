"""Which of the ranked candidates to give."""

import logging
from collections.abc import Sequence
from functools import cache
from itertools import islice

from timespot.channels.base import Candidate, Channel, Question
from timespot.common.errors import TimespotError
from timespot.store.catalogue import Entry

log = logging.getLogger(__name__)


def select(question: Question, channels: Sequence[Channel], candidates: list[Candidate]) -> list[Candidate]:
    """The first `top`, leaving out those of files that now hold something else."""
    is_current = cache(_is_current)
    kept = list(islice((candidate for candidate in candidates if is_current(candidate.video)), question.top))
    if not kept:
        raise TimespotError("No video here has up-to-date features. Index them again.")
    return kept


def _is_current(video: Entry) -> bool:
    state = video.state()
    if state == "changed":
        log.warning("%s has changed since it was indexed, and is left out. Index it again.", video.path)
    elif state == "missing":
        log.warning("%s is no longer there. If it has moved, index its new place.", video.path)
    return state != "changed"
