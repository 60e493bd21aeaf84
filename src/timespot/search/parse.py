"""From a caller's arguments to a question."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from timespot.core.channels import NOTES, PICTURE
from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import PathLike, as_paths
from timespot.core.grounder import Grounder
from timespot.core.sentences import clean_sentence
from timespot.search.by_example.brief import Brief
from timespot.search.by_example.method import ByExample, grounder_with_notes
from timespot.search.by_example.notebook import Advice, Notebook
from timespot.search.by_example.spans import WEIGHTS, Weights
from timespot.search.by_example.taught import Taught
from timespot.search.channels import Channels
from timespot.search.english.dates import When
from timespot.search.examples import Pointed, Pointer, shown
from timespot.search.models import Model, grounder_for, load_model
from timespot.search.question import Allowance, Question
from timespot.search.zero_shot.method import ZeroShot, zero_shot_for
from timespot.store.catalogue import Entry, at_hand, one_each
from timespot.store.folder import LibraryFolder

MAX_TOP = 1000
CLOSER_BUDGET, FILLING_BUDGET, MAX_BUDGET = 30.0, 10.0, 3600.0
"""Seconds for a closer look, and for the rows that a quick pass left out."""


def check_request(sentence: str, top: int, *, may_be_empty: bool = False) -> str:
    """The cleaned sentence. Needs no library, so a caller can refuse bad input before slow work."""
    if not isinstance(sentence, str):
        raise UsageError(f"A sentence is a string, not a {type(sentence).__name__}. For several, use search_many.")
    if not 1 <= top <= MAX_TOP:
        raise UsageError(f"Ask for between 1 and {MAX_TOP} moments, not {top}.")
    return "" if may_be_empty and not sentence.strip() else clean_sentence(sentence)


def budgets(seconds: float | None, closer: bool) -> tuple[float, Allowance]:
    """For a closer look, and for filling in."""
    if seconds is None:
        return CLOSER_BUDGET * closer, Allowance(FILLING_BUDGET)
    if not 0 <= seconds <= MAX_BUDGET or (closer and not seconds):
        raise UsageError(f"The budget is in seconds up to {MAX_BUDGET:.0f}, and above 0 with closer; not {seconds}.")
    return seconds * closer, Allowance(seconds, granted=seconds > 0)


@dataclass(frozen=True)
class Request:
    """The arguments of `Library.search`."""

    sentence: str
    video: PathLike | Iterable[PathLike] | None
    top: int
    model: PathLike | Model
    channels: str | Iterable[str] | None = None
    like: Sequence[Pointed] = ()
    unlike: Sequence[Pointed] = ()
    all: bool = False
    closer: float = 0.0
    """Seconds."""
    filling: Allowance = field(default_factory=Allowance)
    order: str | None = None
    after: Pointer | None = None
    before: Pointer | None = None
    since: When | None = None
    until: When | None = None
    literal: bool = False


@dataclass(frozen=True)
class Sources:
    """What a question is to be answered from."""

    channels: tuple[str, ...]
    grounder: Grounder
    """The model's own."""
    notebook: Notebook | None

    @property
    def learns(self) -> bool:
        """Whether the model takes examples. A trained one has had its own."""
        return isinstance(self.grounder, ZeroShot | Taught)

    @property
    def weights(self) -> Weights:
        return self.grounder.weights if isinstance(self.grounder, Taught) else WEIGHTS


def sources(
    folder: LibraryFolder, channels: Channels, model: PathLike | Model, names: str | Iterable[str] | None
) -> Sources:
    """By default every channel is asked, but a trained model answers without the notes."""
    grounder = grounder_for(load_model(model), folder.encoder, folder.stride, f"the library {folder.path}")
    chosen = channels.chosen(names)
    if names is None and not isinstance(grounder, ZeroShot | Taught):
        chosen = tuple(name for name in chosen if name != NOTES)
    if isinstance(grounder, Taught):
        return Sources(chosen, grounder, channels.notes.notebook(grounder) if NOTES in chosen else grounder.notebook)
    return Sources(chosen, grounder, channels.notes.notebook() if NOTES in chosen else None)


def in_scope(folder: LibraryFolder, names: PathLike | Iterable[PathLike] | None) -> list[Entry]:
    """The videos and recordings of sound that the names mean, each once; by default all. There is at least one."""
    recordings = folder.videos.searchable()
    if names is not None:
        if not (named := {entry for name in as_paths(names) for entry in folder.videos.scope(name, recordings)}):
            raise UsageError("The list of videos to search is empty.")
        recordings = at_hand([entry for entry in recordings if entry in named], recordings)
    if not recordings or folder.encoder is None:
        raise TimespotError(f"The library {folder.path} has no videos yet. Add some with: timespot index FOLDER")
    return one_each(recordings)


def parse(folder: LibraryFolder, channels: Channels, request: Request, recordings: Sequence[Entry]) -> Question:
    """The sentence is taken as it stands. `Inquiry` deals with time."""
    if request.unlike and not request.like and not request.sentence.strip():
        raise UsageError("Say what to look for as well: give a sentence, or an example with --like.")
    sentence = check_request(request.sentence, request.top, may_be_empty=bool(request.like))
    given = sources(folder, channels, request.model, request.channels)
    if request.like or request.unlike:
        grounder = _with_examples(folder, channels, replace(request, sentence=sentence), given)
    elif given.learns and given.notebook and PICTURE in given.channels:
        grounder = grounder_with_notes(str(folder.encoder), given.notebook, sentence, given.weights)
    else:
        grounder = given.grounder.stand_in(sentence) or given.grounder
    videos = [entry for entry in recordings if entry.has_picture]
    question = Question(
        sentence, videos, request.top, grounder, given.channels, given.notebook, request.all, request.closer, recordings
    )
    asked = [channel for channel in channels if channel.name in given.channels]
    if not any(channel.has_any(question) for channel in asked):
        raise TimespotError(" ".join(channel.nothing_here for channel in asked[:2]))
    return replace(question, filling=request.filling)


def _with_examples(folder: LibraryFolder, channels: Channels, request: Request, given: Sources) -> Grounder:
    if not given.learns or PICTURE not in given.channels:
        raise UsageError("Examples need the picture channel, and zero-shot or a model from teach.")
    if not (pictured := folder.videos.pictured()):
        raise TimespotError(f"Examples are compared with pictures, and the library {folder.path} has none.")
    usual, sentence = folder.pictures.usual_row(pictured), request.sentence
    like, unlike = (shown(folder, channels.picture.lens, usual, each) for each in (request.like, request.unlike))
    zero_shot = zero_shot_for(str(folder.encoder), len(usual))
    if like.photos and not zero_shot:
        raise TimespotError(f"Without the encoder {folder.encoder}, an example needs a start and an end.")
    advice = given.notebook.advice(sentence) if given.notebook and sentence else Advice()
    return ByExample(Brief(zero_shot, sentence, usual, advice, like, unlike), given.weights)
