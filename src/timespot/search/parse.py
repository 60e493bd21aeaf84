"""From a caller's arguments to a question."""

from timespot.channels.base import Question
from timespot.common.errors import TimespotError, UsageError
from timespot.common.files import PathLike
from timespot.common.sentences import clean_sentence
from timespot.grounders.base import Grounder
from timespot.grounders.models import Model, grounder_for, load_model
from timespot.store.folder import LibraryFolder

MAX_TOP = 1000
DEFAULT_BUDGET, MAX_BUDGET = 30.0, 3600.0
"""Seconds for a closer look."""


def check_request(sentence: str, top: int) -> str:
    """The cleaned sentence. Needs no library, so a caller can refuse bad input before slow work."""
    if not 1 <= top <= MAX_TOP:
        raise UsageError(f"Ask for between 1 and {MAX_TOP} moments, not {top}.")
    return clean_sentence(sentence)


def check_budget(seconds: float) -> float:
    if not 0 < seconds <= MAX_BUDGET:
        raise UsageError(f"The budget is in seconds, above 0 and up to {MAX_BUDGET:.0f}, not {seconds}.")
    return seconds


def picture_grounder(folder: LibraryFolder, model: PathLike | Model) -> Grounder:
    """The model's grounder, if it suits the library's features."""
    return grounder_for(load_model(model), folder.encoder, folder.stride, f"the library {folder.path}")


def parse(
    folder: LibraryFolder, sentence: str, *, video: PathLike | None, top: int, model: PathLike | Model
) -> Question:
    sentence, videos = check_request(sentence, top), folder.catalogue.ready()
    if video is not None:
        videos = folder.scope(video, videos)
    if not videos:
        raise TimespotError(f"The library {folder.path} has no videos yet. Add some with: timespot index FOLDER")
    grounder = picture_grounder(folder, model)
    return Question(sentence, videos, top, grounder.stand_in(sentence) or grounder)
