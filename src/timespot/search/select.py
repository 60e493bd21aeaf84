"""Which of the ranked candidates to give."""

import logging
from collections.abc import Sequence
from functools import cache
from itertools import islice, takewhile

from timespot.core.channels import PICTURE
from timespot.core.errors import TimespotError
from timespot.search.question import HOPELESS, Candidate, Channel, Question
from timespot.store.catalogue import Entry

log = logging.getLogger(__name__)

_NEARLY_AS_GOOD = 0.5  # log-odds below the best, down to which a weak candidate is an occurrence too


def select(question: Question, channels: Sequence[Channel], candidates: list[Candidate]) -> list[Candidate]:
    """The first `top` or every occurrence, leaving out those of files that now hold something else."""
    is_current = cache(_is_current)
    current = (candidate for candidate in candidates if is_current(candidate.video))
    kept = list(islice(current, 1 if question.all else question.top))
    if question.all and kept:
        least = min(0, max(HOPELESS, kept[0].log_odds - _NEARLY_AS_GOOD))
        kept += takewhile(lambda candidate: candidate.log_odds >= least, current)
    if not kept and (candidates or (PICTURE in question.channels and question.videos)):
        raise TimespotError("No video here has up-to-date features. Index them again.")
    return kept


def _is_current(video: Entry) -> bool:
    state = video.state()
    if state == "changed":
        log.warning("%s has changed since it was indexed, and is left out. Index it again.", video.path)
    return state != "changed"
