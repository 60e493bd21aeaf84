"""Routes for notes, and for teaching from them."""

import datetime
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from timespot import Note, TimespotError, teach
from timespot.api.front_ends import MAX_STEPS
from timespot.core.progress import Progress
from timespot.web.context import Current, Id, RequestBody, Scratch, Seconds, Sentence, Upload, Viewer
from timespot.web.tasks import Task
from timespot.web.uploads import uploaded

router = APIRouter()


class Draft(RequestBody):
    """Without an end, the start is a rough timestamp."""

    video_id: Id
    text: Sentence
    start: Seconds
    end: Seconds | None = None


class SeenNote(RequestBody):
    text: Sentence
    start: Seconds
    end: Seconds | None


class Revision(Draft):
    """With the note as it was `seen`, another client's change is not overwritten."""

    seen: SeenNote | None = None


class Move(RequestBody):
    """`fingerprint` is that of the notes, and `shift` the seconds to add to their times."""

    fingerprint: Sentence
    video_id: Id
    shift: float = 0.0


class MovedCounts(BaseModel):
    notes: int
    moments: int
    left: int


@dataclass(frozen=True, kw_only=True)
class Saved(Note):
    """`video_id` is null while the video is not in the library."""

    video_id: int | None


class Imported(BaseModel):
    notes: list[Saved]
    warnings: list[str]


def with_ids(viewer: Viewer, notes: list[Note]) -> list[Saved]:
    ids = {path: place.id for path, place in viewer.library.places().items()}
    return [Saved(video_id=ids.get(note.video) if note.indexed else None, **vars(note)) for note in notes]


@router.get("/notes")
def notes(viewer: Current) -> list[Saved]:
    """Every note, by video and time."""
    return with_ids(viewer, viewer.library.notes())


@router.get("/notes.csv")
def notes_csv(viewer: Current, scratch: Scratch) -> FileResponse:
    """Every note, in a table that `timespot teach` reads."""
    viewer.library.export_notes(file := scratch / "notes.csv")
    return FileResponse(file, filename=file.name)


@router.post("/notes", status_code=201)
def add_note(viewer: Current, draft: Draft) -> Saved:
    """The note is on disk before this answers."""
    return with_ids(viewer, [viewer.library.add_note(draft.video_id, draft.text, draft.start, draft.end)])[0]


@router.post("/notes/new")
def add_new_notes(viewer: Current, drafts: Annotated[list[Draft], Field(max_length=MAX_STEPS)]) -> list[Saved]:
    """Store those that are not there yet, and give them. So this may safely be sent again."""
    return with_ids(viewer, viewer.library.add_notes((d.video_id, d.text, d.start, d.end) for d in drafts))


@router.post("/notes/import")
def import_notes(
    viewer: Current, content: Upload, name: Annotated[str, Field(max_length=200)], video: Id | None = None
) -> Imported:
    """The body is a file called `name`, as for `timespot notes import`. `video` is for one that names no video."""
    with uploaded(content, name) as (file, warnings):
        new = viewer.library.import_notes(file, video=video)
    return Imported(notes=with_ids(viewer, new), warnings=warnings)


@router.post("/notes/move")
def move_notes(viewer: Current, move: Move) -> MovedCounts:
    """As `timespot notes move`."""
    if all(note.fingerprint != move.fingerprint for note in viewer.library.notes()):
        raise TimespotError("Those notes have been moved or deleted meanwhile.", kind="no-such-note")
    return MovedCounts(**viewer.library.move_notes(move.fingerprint, move.video_id, shift=move.shift)._asdict())


@router.put("/notes/{note}")
def change_note(viewer: Current, note: Id, draft: Revision) -> Saved:
    seen = Note(note, "", **vars(draft.seen)) if draft.seen else note
    changed = viewer.library.add_note(draft.video_id, draft.text, draft.start, draft.end, replace=seen)
    return with_ids(viewer, [changed])[0]


@router.delete("/notes/{note}", status_code=204)
def delete_note(viewer: Current, note: Id) -> None:
    viewer.library.remove_note(note)


@router.post("/teach", status_code=202)
def start_teaching(viewer: Current) -> Task:
    """Teach from the notes in the background, unless that is already under way. `/status` follows it."""

    def work(_: Path, progress: Progress) -> dict[str, str]:
        out = viewer.library.path / "models" / f"taught-{datetime.datetime.now():%Y-%m-%d-%H%M%S}"
        return {"message": teach([], out, library=viewer.library, progress=progress).summary, "model": out.name}

    return viewer.teaching.start(work) or viewer.teaching.latest
