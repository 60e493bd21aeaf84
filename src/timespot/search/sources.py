"""What a search is answered from: the channels that are asked, the model, the notes and any examples."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass

from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import PathLike
from timespot.core.grounder import Grounder
from timespot.core.spans import DESCRIPTIONS, NOTES, PICTURE, SCREEN, SPEECH, channels_among
from timespot.search.by_example.method import ByExample
from timespot.search.by_example.target import Advice, Shown, Target
from timespot.search.models import Model, grounder_for, load_model
from timespot.search.notes.notebook import Notebook
from timespot.search.notes.retriever import NotesRetriever
from timespot.search.picture.retriever import PictureRetriever
from timespot.search.question import Question, Retriever, Scope
from timespot.search.words.retriever import WordRetriever
from timespot.search.zero_shot.method import zero_shot_for
from timespot.store.folder import LibraryFolder

log = logging.getLogger(__name__)

_READ_SCREENS = "timespot index FOLDER --channels picture,speech,screen"
_NOTHING_HERE = {
    PICTURE: ("no-picture", "No picture has been indexed here.", ""),
    SPEECH: ("no-speech", "No speech has been heard here.", "If there is some, run: timespot index FOLDER"),
    SCREEN: ("no-screen-text", "No text has been read here.", f"To read it, run: {_READ_SCREENS}"),
    NOTES: ("no-notes", "There are no notes here to search.", "Add one with: timespot notes add VIDEO TIME TEXT"),
    DESCRIPTIONS: ("no-descriptions", "Nothing has been described here.", "Run: timespot outline VIDEO --describe"),
}
"""For a channel that has nothing to search: the error's kind, cause and remedy."""
NOTHING_TO_SEARCH = frozenset(kind for kind, *_ in _NOTHING_HERE.values())


@dataclass(frozen=True)
class Sources:
    retrievers: dict[str, Retriever]
    """Those that are asked, by channel."""
    grounder: Grounder
    """The model's own."""
    learns: bool
    """Whether the model takes notes and examples. A trained one has had its own."""
    notebook: Notebook | None

    def grounder_for(self, sentence: str) -> Grounder:
        if self.learns and self.notebook and sentence and PICTURE in self.retrievers:
            return self.notebook.grounder(sentence)
        return self.grounder.stand_in(sentence) or self.grounder

    def grounder_with(self, encoder: str, sentence: str, shown: Shown) -> Grounder:
        """One that goes by examples as well."""
        zero_shot = zero_shot_for(encoder, len(shown.usual))
        if shown.photos and not zero_shot:
            cause = f"A photo or a single frame cannot be compared with these features of {encoder}."
            raise TimespotError(cause, "Point at a moment with a start and an end.")
        if sentence and not zero_shot and not self.notebook:
            log.warning("Going by the examples alone, since the encoder reads no sentences.")
        advice = self.notebook.advice(sentence) if self.notebook and sentence else Advice()
        return ByExample(Target(zero_shot, sentence, shown, advice))

    def check_takes_examples(self) -> None:
        if not self.learns or PICTURE not in self.retrievers:
            raise UsageError("Examples need the picture channel, and zero-shot or a model from teach.")

    def check_has_any(self, scope: Scope) -> None:
        question = Question("", scope, self.grounder, self.notebook, 1)
        if not any(retriever.has_any(question) for retriever in self.retrievers.values()):
            kind, cause, remedy = _NOTHING_HERE[next(iter(self.retrievers))]
            raise TimespotError(cause, remedy, kind=kind)


class Retrievers:
    """One for each channel of a library."""

    def __init__(self, folder: LibraryFolder) -> None:
        self.folder, self.picture, self.notes = folder, PictureRetriever(folder), NotesRetriever(folder)
        words = {channel: WordRetriever(folder, channel) for channel in (SPEECH, SCREEN)}
        described = {DESCRIPTIONS: WordRetriever(folder, DESCRIPTIONS)}
        self.by_channel: dict[str, Retriever] = {PICTURE: self.picture, **words, NOTES: self.notes, **described}

    def sources(self, model: PathLike | Model, channels: str | Iterable[str] | None) -> Sources:
        """By default every channel is asked, but a trained model answers without the notes."""
        folder, loaded = self.folder, load_model(model)
        folder.check_encoder(folder.encoder)
        grounder = grounder_for(loaded, folder.encoder, folder.stride, f"the library {folder.path}")
        taught, learns = loaded.taught, loaded.grounder is None or loaded.taught is not None
        usual = [channel for channel in self.by_channel if learns or channel != NOTES]
        chosen = usual if channels is None else channels_among(channels, list(self.by_channel))
        notebook = self.notes.notebook(taught) if NOTES in chosen else taught.notebook if taught else None
        retrievers = {channel: self.by_channel[channel] for channel in chosen}
        return Sources(retrievers, grounder, learns, notebook)
