"""The vectors of many queries' sentences, of which memory holds only those that are asked for."""

from collections.abc import Sequence
from pathlib import Path
from typing import overload

from timespot.core.progress import preparing
from timespot.models.encoder.text import Text, TextSource
from timespot.research.datasets.query import Query
from timespot.research.training.spool import Spool, Spooled

_AT_ONCE = 512  # sentences
_LABEL = "Reading sentences"


class QueryTexts(Sequence[Text]):
    """One for each query. They are computed or read once, into a working copy in `folder`."""

    def __init__(self, source: TextSource, queries: Sequence[Query], folder: Path | None = None) -> None:
        self._queries, self._spool = queries, Spool(folder)
        keys = [(query.text, query.id if source.is_stored else "") for query in queries]
        distinct, places = list(dict.fromkeys(keys)), dict[tuple[str, str], tuple[Spooled, Spooled]]()
        with preparing(_LABEL, announced=False) as progress:
            for first in range(0, len(distinct), _AT_ONCE):
                progress(_LABEL, first, len(distinct))
                part = distinct[first : first + _AT_ONCE]
                texts = source.embed([sentence for sentence, _ in part], [name for _, name in part])
                for key, text in zip(part, texts, strict=True):
                    places[key] = self._spool.add(text.vector[None]), self._spool.add(text.tokens)
        self._places = [places[key] for key in keys]

    def __len__(self) -> int:
        return len(self._queries)

    @overload
    def __getitem__(self, index: int) -> Text: ...

    @overload
    def __getitem__(self, index: slice) -> list[Text]: ...

    def __getitem__(self, index: int | slice) -> Text | list[Text]:
        if isinstance(index, slice):
            return [self[number] for number in range(len(self))[index]]
        vector, tokens = map(self._spool.read, self._places[index])
        return Text(self._queries[index].text, vector[0], tokens)
