"""Making a model of some notes, and judging it on footage whose notes it has not seen."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from timespot.api.library import Library
from timespot.core.arguments import naming_wrong_types
from timespot.core.errors import TimespotError
from timespot.core.files import PathLike
from timespot.core.model_folder import check_destination
from timespot.core.progress import Progress, silent
from timespot.notes.attach import NoteSource, placed_notes
from timespot.search.models import Model, load_model
from timespot.search.notes.cross_validation import margin_of, overlaps
from timespot.search.notes.notebook import Noted
from timespot.search.notes.retriever import NotesRetriever
from timespot.search.notes.taught import Taught
from timespot.store.folder import LibraryFolder
from timespot.store.notes import KnownNotes

MIN_NOTES = 8
_ENOUGH_TO_JUDGE = 8  # notes held back


@dataclass(frozen=True)
class Lesson:
    """What `teach` made, and how it did on notes that were held back.

    Attributes:
        model: For the `model` argument of a search.
        notes: How many it learned from.
        held_back: How many it was judged on: those held back about which the others say something. A sentence
            counts once for each video.
        taught: The mean overlap in percent (mIoU) of its first answers with those notes' moments.
        zero_shot: The same with no notes at all; 0 for features that have no text tower.
        margin: Two standard errors of the difference between `taught` and `zero_shot`.
        whole_videos: Whether whole videos were held back, or else the end of the only one.
        rough_times: Whether some notes have no end, so that it was judged against estimated bounds.
    """

    model: Model
    notes: int
    held_back: int
    taught: float
    zero_shot: float
    margin: float = 0.0
    whole_videos: bool = False
    rough_times: bool = False

    @property
    def summary(self) -> str:
        """The verdict, in plain words."""
        learned, remedy = f"Learned from {self.notes} notes.", "Note the same things in another video."
        if not self.held_back:
            return f"{learned} There is too little to judge it by: no note held back is like the others. {remedy}"
        where = "in videos that it had not seen" if self.whole_videos else "in the last part of the video, unseen"
        untaught = f"against {self.zero_shot:.0f}% without notes" if self.zero_shot else "and without notes not at all"
        rough = ", as far as rough times show it," if self.rough_times else ""
        tried = (
            f"Asked for {self.held_back} of them {where}, its first answer overlapped the noted moment{rough} by "
            f"{self.taught:.0f}% on average, {untaught}."
        )
        if self.held_back < _ENOUGH_TO_JUDGE:
            verdict = f"That is too little to judge by. {remedy}"
        elif abs(self.taught - self.zero_shot) <= self.margin:
            verdict = "That difference could be chance."
        elif self.taught > self.zero_shot:
            verdict = "The notes help."
        else:
            verdict = "The notes do harm: their times may be off, or the videos unlike each other."
        return f"{learned} {tried} {verdict}"


@naming_wrong_types
def teach(
    notes: NoteSource | Iterable[NoteSource],
    out: PathLike,
    *,
    library: PathLike | Library | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> Lesson:
    """Make a model of these notes and the library's own, which works in any library of the same encoder.

    A library uses its stored notes without this. The lesson says whether they help.

    Args:
        notes: As for `Library.import_notes`. They are not stored in the library.
        out: The model folder to write.
        library: The one that holds the notes' videos. By default the user's own.
        force: Replace whatever model is in `out`. Otherwise it is kept beside the new one.
        progress: Called with what is being done, how much is done, and the total.

    Example:
        >>> notes = [{"video": "two", "text": "the lawn", "start": second} for second in range(13, 23)]
        >>> timespot.teach(notes, "my-model").notes
        10
    """
    check_destination(Path(out))
    folder = LibraryFolder(library.path if isinstance(library, Library) else library)
    entries = folder.catalogue.ready_contents()
    if not entries or folder.encoder is None:
        cause = f"The library {folder.path} has no videos yet."
        raise TimespotError(cause, "Index those that the notes are about.", kind="empty-library")
    placed = placed_notes(notes, folder.catalogue.ready(), known=folder.identities.all())
    given = [Noted(video.fingerprint, *rest) for video, *rest in placed]  # type: ignore[arg-type]
    stored, known = [note for note in NotesRetriever(folder).stored() if note.content in entries], KnownNotes()
    every = [note for note in (*stored, *reversed(given)) if known.add(*note)]
    if len(every) < MIN_NOTES:
        raise TimespotError(
            f"Teaching needs at least {MIN_NOTES} notes and has {len(every)}: add {MIN_NOTES - len(every)} more.",
            "A plain search uses even one, once it is stored with: timespot notes add, or timespot notes import",
            kind="too-few-notes",
        )
    contents = dict.fromkeys(note.content for note in every)
    videos = {content: folder.pictures.features(entries[content]) for content in contents}
    model = Taught(folder.encoder, every, videos, folder.pictures.usual_row(list(entries.values())))
    found = 100 * overlaps(model.notebook, progress)
    taught, zero_shot = found.mean(0).round(1).tolist() if len(found) else (0.0, 0.0)
    margin = margin_of(np.diff(found))
    record = {"notes": len(every), "held_back": len(found), "taught": taught, "zero_shot": zero_shot}
    with folder.writing():
        if not videos.keys() <= folder.catalogue.ready_contents().keys():
            raise TimespotError("One of the videos has left the library meanwhile. Teach again.", kind="no-such-video")
        model.write(Path(out), record, force=force)
    kinds = {"whole_videos": len(videos) > 1, "rough_times": any(note.end is None for note in every)}
    return Lesson(load_model(Path(out)), len(every), len(found), taught, zero_shot, margin, **kinds)
