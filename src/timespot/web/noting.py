"""Routes for notes, and for teaching from them."""

from fastapi import APIRouter, Response
from pydantic import BaseModel

from timespot.library.notes import Note
from timespot.web.context import Current, Id, Seconds, Sentence
from timespot.web.exports import as_csv
from timespot.web.models import Teaching

router = APIRouter()


class Draft(BaseModel):
    """Without an end, the start is a rough timestamp."""

    video_id: Id
    text: Sentence
    start: Seconds
    end: Seconds | None = None


class Saved(BaseModel):
    """`video_id` is null while the video is not in the library."""

    id: int
    video_id: int | None
    video: str
    text: str
    start: float
    end: float | None


def _saved(viewer: Current, notes: list[Note]) -> list[Saved]:
    entries = {entry.fingerprint: (entry.id, entry.path) for entry in viewer.library._folder.catalogue.entries()}
    places = (entries.get(note.fingerprint, (None, note.path)) for note in notes)
    return [
        Saved(id=note.id, video_id=number, video=path, text=note.text, start=note.start, end=note.end)
        for note, (number, path) in zip(notes, places, strict=True)
    ]


@router.get("/notes")
def notes(viewer: Current) -> list[Saved]:
    """Every note, by video and time."""
    return _saved(viewer, viewer.library._folder.notes.all())


@router.get("/notes.csv")
def notes_csv(viewer: Current) -> Response:
    """Every note, in a table that `timespot teach` reads."""
    rows = [(n.video, f"{n.start:.3f}", n.end and f"{n.end:.3f}", n.text) for n in notes(viewer)]
    content = as_csv(("video", "start", "end", "text"), rows)
    return Response(content, media_type="text/csv", headers={"Content-Disposition": "attachment; filename=notes.csv"})


@router.post("/notes", status_code=201)
def add_note(viewer: Current, draft: Draft) -> Saved:
    """The note is on disk before this answers."""
    note = viewer.library._folder.notes.add(viewer.entry(draft.video_id), draft.text, draft.start, draft.end)
    return _saved(viewer, [note])[0]


@router.put("/notes/{note}")
def change_note(viewer: Current, note: Id, draft: Draft) -> Saved:
    changed = viewer.library._folder.notes.change(
        note, viewer.entry(draft.video_id), draft.text, draft.start, draft.end
    )
    return _saved(viewer, [changed])[0]


@router.delete("/notes/{note}", status_code=204)
def delete_note(viewer: Current, note: Id) -> None:
    viewer.library._folder.notes.remove(note)


@router.post("/teach", status_code=202)
def start_teaching(viewer: Current) -> Teaching:
    """Teach from the notes in the background, unless that is already under way."""
    return viewer.models.start_teaching()


@router.get("/teach")
def teaching(viewer: Current) -> Teaching:
    """How the latest teaching is going, or went."""
    return viewer.models.teaching
