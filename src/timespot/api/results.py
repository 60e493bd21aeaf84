"""What a search or a question gives."""

from collections.abc import Iterable
from copy import copy
from dataclasses import asdict, replace
from typing import Any

from timespot.core.grounder import Verdict
from timespot.core.spans import Moment
from timespot.exporting.tables import as_html
from timespot.search.judging.answering import Worded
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
        if isinstance(index, slice):
            (part := copy(self))[:] = found
            return part
        return found

    def as_json(self) -> dict[str, Any]:
        """What `timespot search --json` prints, as plain data."""
        moments = [asdict(moment) | {"score": round(moment.score, 4)} for moment in self]
        moments = [{key: value for key, value in moment.items() if key != "query"} for moment in moments]
        return {"query": self.query, "verdict": self.verdict, "moments": moments, "understood": asdict(self.understood)}

    def _repr_html_(self) -> str:
        return as_html(self, self._caption())

    def _caption(self) -> list[str]:
        return [str(self.understood) or self.query, self.understood.conclusion(), *self.understood.warnings()]


class Answer(Results):
    """A question's answer in words, and its moments, led by the one that gives it. `str` gives it as a line.

    Attributes:
        answer: None if it cannot tell. It can be relied on only if the `verdict` is "found".
        quoted: It is not a judge's wording, but what was said, shown or noted at that moment.
        frame: The second of the first moment's video that shows it; None without an answer.
    """

    def __init__(self, query: str, moments: Iterable[Moment], understood: Understanding, worded: Worded) -> None:
        super().__init__(query, moments, understood)
        self.answer, self.quoted, self.frame = worded.answer, worded.is_quoted, worded.frame

    def __str__(self) -> str:
        if self.answer is None:
            return "There is no sign of that." if self.verdict == "absent" else "I cannot tell."
        return "Perhaps: " * (self.verdict != "found") + (f"“{self.answer}”" if self.quoted else self.answer)

    def as_json(self) -> dict[str, Any]:
        """What `timespot ask --json` prints, as plain data."""
        return super().as_json() | {"answer": self.answer, "quoted": self.quoted, "frame": self.frame}

    def _caption(self) -> list[str]:
        asked, *rest = super()._caption()
        return [asked, str(self), *rest]
