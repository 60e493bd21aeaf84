"""Whether words that look like time are only the wording of something said, shown or noted."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from timespot.core.channels import PICTURE
from timespot.core.errors import TimespotError
from timespot.core.terms import COMMON, terms_of
from timespot.search.channels import Channels
from timespot.search.parse import Request, parse
from timespot.search.pipeline import ranked
from timespot.store.catalogue import Entry
from timespot.store.folder import LibraryFolder

_ENOUGH_TO_MISHEAR = 4  # terms, of which one may differ


class Wording:
    """Called with a cue, such as "after", and the words around and including it. It searches only if it is called."""

    def __init__(self, folder: LibraryFolder, channels: Channels, request: Request, entries: Sequence[Entry]) -> None:
        self._folder, self._channels, self._request, self._entries = folder, channels, request, entries

    @cached_property
    def _lines(self) -> list[tuple[str, ...]]:
        """The terms of the lines and notes that match the whole sentence."""
        names = [name for name in self._channels.chosen(self._request.channels) if name != PICTURE]
        with suppress(TimespotError):  # there are no words here
            request = replace(self._request, channels=names, top=5, like=(), unlike=(), all=False, closer=0)
            found = ranked(parse(self._folder, self._channels, request, self._entries), self._channels)
            return [terms_of(why.text) for each in found if each.log_odds >= 0 for why in each.evidence]
        return []

    def __call__(self, cue: str, phrase: str) -> bool:
        terms = terms_of(phrase)
        runs = (line[first : first + len(terms)] for line in self._lines for first in range(len(line) - len(terms) + 1))
        if len(terms_of(cue)) > 1 and any(
            set(terms) - COMMON | set(terms_of(cue)) <= set(line) for line in self._lines
        ):
            return True  # "the meeting on Monday", where someone says "the meeting is on Monday"
        return any(
            set(terms_of(cue)) <= set(run) and sum(map(str.__ne__, run, terms)) <= (len(terms) >= _ENOUGH_TO_MISHEAR)
            for run in runs
        )
