"""Routes for notes, and for teaching from them."""

from fastapi import APIRouter, Response
from pydantic import BaseModel

from timespot.datasets.written import video_name
from timespot.exporting.tables import as_csv
from timespot.store.notes import Note
from timespot.web.context import Current, Id, Seconds, Sentence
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
    displaced: bool = False


def _saved(viewer: Current, notes: list[Note]) -> list[Saved]:
    ids = viewer.ids()
    return [Saved(video_id=ids.get(note.video) if note.indexed else None, **vars(note)) for note in notes]


@router.get("/notes")
def notes(viewer: Current) -> list[Saved]:
    """Every note, by video and time."""
    return _saved(viewer, viewer.library.notes())


@router.get("/notes.csv")
def notes_csv(viewer: Current) -> Response:
    """Every note, in a table that `timespot teach` reads."""
    rows = [(video_name(vars(n)), f"{n.start:.3f}", n.end and f"{n.end:.3f}", n.text) for n in notes(viewer)]
    content = as_csv(("video", "start", "end", "text"), rows)
    return Response(content, media_type="text/csv", headers={"Content-Disposition": "attachment; filename=notes.csv"})


@router.post("/notes", status_code=201)
def add_note(viewer: Current, draft: Draft) -> Saved:
    """The note is on disk before this answers."""
    note = viewer.library.add_note(viewer.path(draft.video_id), draft.text, draft.start, draft.end)
    return _saved(viewer, [note])[0]


@router.put("/notes/{note}")
def change_note(viewer: Current, note: Id, draft: Draft) -> Saved:
    video = viewer.path(draft.video_id)
    return _saved(viewer, [viewer.library.add_note(video, draft.text, draft.start, draft.end, replace=note)])[0]


@router.delete("/notes/{note}", status_code=204)
def delete_note(viewer: Current, note: Id) -> None:
    viewer.library.remove_note(note)


@router.post("/teach", status_code=202)
def start_teaching(viewer: Current) -> Teaching:
    """Teach from the notes in the background, unless that is already under way."""
    return viewer.models.start_teaching()


@router.get("/teach")
def teaching(viewer: Current) -> Teaching:
    """How the latest teaching is going, or went."""
    return viewer.models.teaching
