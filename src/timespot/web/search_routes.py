"""Routes for the library's contents, searching it, and exporting the results."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from timespot.exporting.tables import as_csv, as_timeline
from timespot.search.parse import MAX_TOP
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


class Found(Clip):
    video: str
    evidence: list[Evidence] = []


class Results(BaseModel):
    query: str
    moments: list[Found]


class Curve(BaseModel):
    times: list[float]
    scores: list[float]


class Export(BaseModel):
    query: Sentence
    moments: Annotated[list[Clip], Field(max_length=MAX_TOP)]
    format: Literal["csv", "otio"]


@router.get("/library")
def library(viewer: Current) -> Contents:
    """The videos in recording order, the models on offer, and the one used when none is named."""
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
) -> Results:
    """The moments that fit a sentence, best first. `all`, `closer` and `in` are as for `timespot search`."""
    scope = None if video is None else viewer.entry(video).path
    moments = viewer.library.search(
        q, channels=channels, video=scope, top=top, model=viewer.models.get(model), all=all, closer=closer
    )
    ids = viewer.ids()
    return Results(query=q, moments=[Found(video_id=ids[m.video], **vars(m)) for m in moments if m.video in ids])


@router.get("/videos/{video}/curve")
def curve(viewer: Current, video: Id, q: Sentence, model: str | None = None) -> Curve:
    """A sentence's score across a whole video."""
    times, scores = viewer.library.curve(q, viewer.entry(video).path, model=viewer.models.get(model)).round(3).T
    return Curve(times=times.tolist(), scores=scores.tolist())


@router.post("/export")
def export(viewer: Current, wanted: Export) -> Response:
    """A list of moments as CSV or as an OpenTimelineIO timeline."""
    moments = [(viewer.entry(moment.video_id), moment) for moment in wanted.moments]
    if wanted.format == "csv":
        rows = [(e.path, m.start, m.end, m.score and round(m.score, 4), m.match, wanted.query) for e, m in moments]
        content, kind = as_csv(("video", "start", "end", "score", "match", "query"), rows), "text/csv"
    else:
        clips = [(Path(e.path), e.duration, viewer.file(e).frame_rate, Span(m.start, m.end)) for e, m in moments]
        content, kind = as_timeline(wanted.query, clips), "application/json"
    return Response(
        content, media_type=kind, headers={"Content-Disposition": f"attachment; filename=moments.{wanted.format}"}
    )
