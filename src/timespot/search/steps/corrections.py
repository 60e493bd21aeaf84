"""People's corrections to a list's steps teach as notes do, though they are not stored as notes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from timespot.search.by_example.target import Target
from timespot.search.notes.notebook import Notebook, Noted
from timespot.search.notes.relevance import Wordings
from timespot.store.folder import LibraryFolder


def with_corrections(
    folder: LibraryFolder, target: Callable[[str], Target], corrected: Sequence[Noted], notebook: Notebook | None
) -> Callable[[str], Target]:
    """A correction is in its step's own words, so no model has to read it."""
    videos = folder.catalogue.ready_contents()
    every = dict.fromkeys([*corrected, *(notebook.notes if notebook else ())])
    notes = [note for note in every if note.content in videos]
    taught = Notebook(
        notes,
        Wordings(list(dict.fromkeys(note.text for note in notes)), None),
        lambda content, span: folder.pictures.features(videos[content], span),
        target(corrected[0].text).shown.usual,
        str(folder.encoder),
    )
    known = {note.text for note in corrected if note.content in videos}

    @cache
    def corrected_target(sentence: str) -> Target:
        return replace(target(sentence), advice=taught.advice(sentence)) if sentence in known else target(sentence)

    return corrected_target
