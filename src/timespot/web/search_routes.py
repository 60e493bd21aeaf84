"""Routes for the library's contents, searching it, and exporting the results."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, Field

from timespot.common.errors import TimespotError
from timespot.exporting.export import as_document
from timespot.exporting.selections import Selection
from timespot.media.probe import Video
from timespot.search.parse import MAX_TOP
from timespot.search.understanding import Understanding
from timespot.store.catalogue import State
from timespot.timeline.spans import Evidence, Span
from timespot.web.context import Current, Id, Seconds, Sentence

router = APIRouter()


class ListedVideo(BaseModel):
    id: int
    path: str
    name: str
    duration: float
    state: State


class Contents(BaseModel):
    path: str
    videos: list[ListedVideo]
    models: list[str]
    model: str


class Clip(BaseModel):
    video_id: Id
    start: Seconds
    end: Seconds
    score: float | None = None
    match: bool | None = None
    evidence: list[Evidence] = []
    recorded: str | None = None


class Found(Clip):
    video: str
    missing: bool = False


class Results(BaseModel):
    query: str
    moments: list[Found]
    understood: Understanding
    messages: list[str]
    """`understood` in words, and its warnings."""


class Curve(BaseModel):
    times: list[float]
    scores: list[float]


class Export(BaseModel):
    query: Sentence
    moments: Annotated[list[Clip], Field(max_length=MAX_TOP)]
    format: Literal["csv", "otio", "edl", "xml", "srt", "vtt"]


_MEDIA_TYPES = {
    "csv": "text/csv",
    "otio": "application/json",
    "edl": "text/plain",
    "xml": "application/xml",
    "srt": "application/x-subrip",
    "vtt": "text/vtt",
}


@router.get("/library")
def library(viewer: Current) -> Contents:
    """The videos in recording order, each once, the models on offer, and the one used when none is named."""
    sounds = {sound.path for sound in viewer.library.sounds()}
    entries = (replace(e, ready=True) if e.path in sounds else e for e in viewer.catalogue.in_order())
    videos = [
        ListedVideo(id=e.id, path=e.path, name=Path(e.path).name, duration=e.duration, state=e.state()) for e in entries
    ]
    return Contents(
        path=str(viewer.library.path), videos=videos, models=viewer.models.names(), model=viewer.models.default
    )


@router.get("/search")
def search(
    viewer: Current,
    q: Sentence,
    *,
    video: Id | None = None,
    top: int = 12,
    model: str | None = None,
    all: bool = False,
    closer: bool = False,
    channels: Annotated[str | None, Query(alias="in")] = None,
    order: str | None = None,
    after: Sentence | None = None,
    before: Sentence | None = None,
    since: Sentence | None = None,
    until: Sentence | None = None,
    literal: bool = False,
) -> Results:
    """The moments that fit a sentence, best first. From `all` on, the parameters are as for `timespot search`."""
    scope = None if video is None else viewer.path(video)
    moments = viewer.library.search(
        q,
        channels=channels,
        video=scope,
        top=top,
        model=viewer.models.get(model),
        all=all,
        closer=closer,
        order=order,
        after=after,
        before=before,
        since=since,
        until=until,
        literal=literal,
    )
    ids, understood = viewer.ids(), moments.understood
    found = [Found(video_id=ids[m.video], **vars(m)) for m in moments if m.video in ids]
    messages = [f"Understood as: {understood}."] * bool(str(understood)) + understood.warnings()
    return Results(query=q, moments=found, understood=understood, messages=messages)


@router.get("/videos/{video}/curve")
def curve(viewer: Current, video: Id, q: Sentence, model: str | None = None) -> Curve:
    """A sentence's score across a whole video."""
    times, scores = viewer.library.curve(q, viewer.path(video), model=viewer.models.get(model)).round(3).T
    return Curve(times=times.tolist(), scores=scores.tolist())


@router.post("/export")
def export(viewer: Current, wanted: Export) -> Response:
    """Moments as a table, a timeline or chapters. `X-Files-Left-Out` counts the files that could not be opened."""
    entries = {moment.video_id: viewer.entry(moment.video_id) for moment in wanted.moments}
    by_path, left_out = {entry.path: entry for entry in entries.values()}, set()

    def opener(path: str) -> Video:
        try:
            return viewer.file(by_path[path])
        except (HTTPException, TimespotError) as error:
            left_out.add(path)
            if left_out == set(by_path):
                raise
            raise TimespotError(error.detail if isinstance(error, HTTPException) else error) from error

    selections = []
    for m in wanted.moments:
        span = Span(m.start, max(m.start, m.end))
        path = entries[m.video_id].path
        selections.append(Selection(path, span, wanted.query, m.score, m.match, m.recorded, m.evidence))
    content = as_document(selections, wanted.format, wanted.query, opener)
    headers = {
        "Content-Disposition": f"attachment; filename=moments.{wanted.format}",
        "X-Files-Left-Out": str(len(left_out)),
    }
    return Response(content, media_type=_MEDIA_TYPES[wanted.format], headers=headers)
