"""Routes for notes, and for teaching from them."""

import tempfile
from pathlib import Path, PureWindowsPath
from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from timespot.core.errors import TimespotError, UsageError
from timespot.exporting.tables import as_csv
from timespot.notes.step_lists import MAX_STEPS
from timespot.notes.written import video_name
from timespot.store.notes import Note
from timespot.web.context import Current, Id, Seconds, Sentence, Upload
from timespot.web.models import Teaching
from timespot.web.wording import collected_warnings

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


class Imported(BaseModel):
    notes: list[Saved]
    warnings: list[str]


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


@router.post("/notes/new")
def add_new_notes(viewer: Current, drafts: Annotated[list[Draft], Field(max_length=MAX_STEPS)]) -> list[Saved]:
    """Store those that are not there yet, and give them. So this may safely be sent again."""
    videos = {video: viewer.entry(video) for video in {draft.video_id for draft in drafts}}
    for video in videos.values():
        viewer.folder.check_takes_notes(video)
    return _saved(viewer, viewer.folder.notes.save_new([(videos[d.video_id], d.text, d.start, d.end) for d in drafts]))


@router.post("/notes/import")
def import_notes(
    viewer: Current, content: Upload, name: Annotated[str, Field(max_length=200)], video: Id | None = None
) -> Imported:
    """The body is a file called `name`, as for `timespot notes import`. `video` is for one that names no video."""
    if not (plain := PureWindowsPath(name.replace("\0", "")).name.replace(":", "").strip(". ")):
        raise UsageError("The file needs a name.")
    with tempfile.TemporaryDirectory() as scratch, collected_warnings() as warnings:
        (file := Path(scratch, plain)).write_bytes(content)
        try:
            new = viewer.library.import_notes(file, video=None if video is None else viewer.path(video))
        except TimespotError as error:
            raise UsageError(str(error).replace(str(file), plain)) from error
    return Imported(notes=_saved(viewer, new), warnings=[each.replace(str(file), plain) for each in warnings])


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
