"""What a judge is asked, what it replies, and how much that counts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from PIL.Image import Image

from timespot.core.errors import TimespotError
from timespot.core.spans import Judged

_CLEAR = 0.75  # the chance from which a judge has said yes


class JudgeFailed(TimespotError):
    """It is down or slow, or its reply is of no use."""


def too_slow() -> JudgeFailed:
    return JudgeFailed("The judge's time ran out.", "With a larger budget it goes further.", kind="judge-slow")


class Frame(NamedTuple):
    time: float
    picture: Image


@dataclass(frozen=True)
class Sighting:
    """What a judge made of one sentence in some frames."""

    chance: float
    """That they show it, in its own opinion."""
    seen: str = ""
    runs: Sequence[Sequence[int]] = ()
    """The first and last frame of each occurrence, counted from 0, if it says where."""

    @property
    def word(self) -> Judged:
        return "yes" if self.chance >= _CLEAR else "no" if self.chance <= 1 - _CLEAR else "unsure"


class Exhibit(NamedTuple):
    """A moment that may answer a question."""

    frames: Sequence[Frame]
    facts: Mapping[str, object]
    """What was said, shown and noted there, and when it was recorded."""


@dataclass(frozen=True)
class Reply:
    """An answer in words, or None; and the exhibit and the frame of it that show it, counted from 0."""

    answer: str | None = None
    exhibit: int = 0
    frame: int | None = None


@dataclass(frozen=True)
class Trust:
    """The log-odds that a judge's yes adds and that its no takes away."""

    yes: float
    no: float
    is_reliable: bool
    """If not, it changes scores, but makes no match, moves no bound and words no answer."""

    def weight(self, sighting: Sighting) -> float:
        return sighting.chance * self.yes - (1 - sighting.chance) * self.no


class Judge(Protocol):
    """Each call raises `JudgeFailed` if it has no usable reply in so many `seconds`."""

    frames: int
    """How many it is shown at a time."""
    side_by_side: int
    """How many calls may run at once, each on its own thread."""
    candidates: int
    """How far down the list it looks."""

    @property
    def host(self) -> str | None:
        """Where frames go, if that is beyond this machine."""

    def identify(self, seconds: float) -> tuple[str, str]:
        """Its name, and a text that changes whenever its replies could. This is called first."""

    def look(self, sentences: Sequence[str], frames: Sequence[Frame], seconds: float) -> list[Sighting]:
        """Whether, and where, the frames show each."""

    def answer(self, question: str, exhibits: Sequence[Exhibit], seconds: float) -> Reply:
        """From those alone."""


def as_plain(text: str, longest: int = 300) -> str:
    """A model's words as one line that can be shown anywhere."""
    line = "".join(filter(str.isprintable, " ".join(text[: 4 * longest].split())))
    return line if len(line) <= longest else line[: longest - 1] + "…"
