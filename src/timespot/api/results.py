"""What a search gives."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

from timespot.core.grounder import Verdict
from timespot.core.spans import Moment
from timespot.exporting.tables import as_html
from timespot.search.time.understanding import Understanding


class Results(list[Moment]):
    """A list of moments that knows its question. In a notebook it shows as a table of thumbnails.

    Attributes:
        query: The sentence as it was given.
        understood: How it was read.
    """

    def __init__(self, query: str, moments: Iterable[Moment], understood: Understanding) -> None:
        super().__init__(moment if moment.query else replace(moment, query=query) for moment in moments)
        self.query, self.understood = query, understood

    @property
    def verdict(self) -> Verdict:
        """One of "found", "unsure" and "absent". The moments are the best guesses, whatever it is."""
        return self.understood.verdict

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return Results(self.query, found, self.understood) if isinstance(index, slice) else found

    def as_json(self) -> dict[str, Any]:
        """What `timespot search --json` prints, as plain data."""
        moments = [asdict(moment) | {"score": round(moment.score, 4)} for moment in self]
        moments = [{key: value for key, value in moment.items() if key != "query"} for moment in moments]
        return {"query": self.query, "verdict": self.verdict, "moments": moments, "understood": asdict(self.understood)}

    def _repr_html_(self) -> str:
        understood = self.understood
        return as_html(self, [str(understood) or self.query, understood.conclusion(), *understood.warnings()])
