"""The vectors of queries' sentences."""

from collections.abc import Sequence
from pathlib import Path

from timespot.core.progress import preparing
from timespot.models.encoder.text import Text, TextSource
from timespot.research.datasets.query import Query
from timespot.research.datasets.spool import Spool, Spooled

_AT_ONCE = 512  # sentences
_LABEL = "Reading sentences"


class QueryTexts:
    """Many queries' vectors, computed or read once into a working copy in `folder`. Look them up by query."""

    def __init__(self, source: TextSource, queries: Sequence[Query], folder: Path | None = None) -> None:
        self._by_id, self._spool = source.is_stored, Spool(folder)
        self._places: dict[tuple[str, str], tuple[Spooled, Spooled]] = {}
        keys = list(dict.fromkeys(map(self._key, queries)))
        with preparing(_LABEL, announced=False) as progress:
            for first in range(0, len(keys), _AT_ONCE):
                progress(_LABEL, first, len(keys))
                part = keys[first : first + _AT_ONCE]
                texts = source.embed([sentence for sentence, _ in part], [name for _, name in part])
                for key, text in zip(part, texts, strict=True):
                    self._places[key] = self._spool.add(text.vector[None]), self._spool.add(text.tokens)

    def __getitem__(self, query: Query) -> Text:
        vector, tokens = map(self._spool.read, self._places[self._key(query)])
        return Text(query.text, vector[0], tokens)

    def _key(self, query: Query) -> tuple[str, str]:
        return query.text, query.id if self._by_id else ""
