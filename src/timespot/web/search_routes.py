"""Routes for searching, and for placing a list of steps."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from timespot.core.channels import PICTURE
from timespot.core.spans import Evidence, Moment, Step
from timespot.notes.step_lists import pasted_steps
from timespot.search.examples import MAX_EXAMPLES, MAX_SECONDS, Pointer
from timespot.search.time.understanding import Understanding
from timespot.store.catalogue import Entry
from timespot.store.settings import is_under
from timespot.web.context import Current, Id, Key, Seconds, Sentence, Upload, Viewer
from timespot.web.marking import Piece, marked
from timespot.web.wording import collected_warnings, for_page

router = APIRouter()


class Reason(BaseModel):
    """A piece of evidence, with the words that were searched for marked."""

    channel: str
    pieces: list[Piece]


class Found(BaseModel):
    video_id: Id
    video: str
    content: str
    start: Seconds
    end: Seconds
    score: float
    match: bool
    evidence: list[Evidence]
    reasons: list[Reason]
    recorded: str | None
    missing: bool


class Results(BaseModel):
    query: str
    moments: list[Found]
    understood: Understanding
    messages: list[str]
    """`understood` in words, and its warnings."""
    warnings: list[str]
    """Only those."""


class Stretch(BaseModel):
    video_id: Id
    start: Seconds
    end: Seconds


class Picture(BaseModel):
    picture: Key


Examples = Annotated[list[Stretch | Picture], Field(max_length=MAX_EXAMPLES)]


class Search(BaseModel):
    """As the parameters of `GET /search`. `folder` is one that holds videos of the library."""

    q: Sentence = ""
    like: Examples = []
    unlike: Examples = []
    video: Id | None = None
    folder: Annotated[str | None, Field(max_length=4096)] = None
    top: int = 12
    model: str | None = None
    all: bool = False
    closer: bool = False
    channels: Annotated[str | None, Field(validation_alias="in")] = None
    order: str | None = None
    after: Sentence | None = None
    before: Sentence | None = None
    since: Sentence | None = None
    until: Sentence | None = None
    literal: bool = False


class Curve(BaseModel):
    times: list[float]
    scores: list[float]


class StepList(BaseModel):
    """One step a line, numbered or not."""

    text: str
    model: str | None = None


class PlacedSteps(BaseModel):
    steps: list[Step]
    warnings: list[str]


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
    about_time: dict[str, Any] = {"order": order, "after": after, "before": before, "since": since, "until": until}
    about_rest: dict[str, Any] = {"all": all, "closer": closer, "in": channels, "literal": literal}
    return search_with_examples(viewer, Search(q=q, video=video, top=top, model=model, **about_time, **about_rest))


@router.post("/search")
def search_with_examples(viewer: Current, wanted: Search) -> Results:
    """The same, with examples of what is wanted and what is not: moments, or pictures from `POST /pictures`."""
    moments = viewer.library.search(
        wanted.q,
        like=[_pointer(viewer, example) for example in wanted.like],
        unlike=[_pointer(viewer, example) for example in wanted.unlike],
        video=_scope(viewer, wanted),
        model=viewer.models.get(wanted.model),
        **wanted.model_dump(exclude={"q", "like", "unlike", "video", "folder", "model"}),
    )
    entries, understood = {entry.path: entry for entry in viewer.catalogue.entries()}, moments.understood
    found = [_found(m, entries[m.video], understood.sentence) for m in moments if m.video in entries]
    warnings = [for_page(warning) for warning in understood.warnings()]
    messages = [f"Understood as: {understood}."] * bool(str(understood)) + warnings
    return Results(query=wanted.q, moments=found, understood=understood, messages=messages, warnings=warnings)


def _pointer(viewer: Viewer, example: Stretch | Picture) -> Pointer:
    """Of a long moment, the beginning stands for it."""
    if isinstance(example, Picture):
        return viewer.pictures.file(example.picture)
    if (entry := viewer.entry(example.video_id)).state() == "changed":
        viewer.file(entry)  # raises; the search would encode whatever is at its path now
    return viewer.path(example.video_id), example.start, min(example.end, example.start + MAX_SECONDS)


def _scope(viewer: Viewer, wanted: Search) -> str | None:
    if wanted.video is not None:
        return viewer.path(wanted.video)
    if wanted.folder is not None and not any(is_under(path, [wanted.folder]) for path in viewer.ids()):
        raise HTTPException(404, "The library has no videos in that folder.")
    return wanted.folder


def _found(moment: Moment, video: Entry, sentence: str) -> Found:
    texts = dict.fromkeys((each.channel, "" if each.channel == PICTURE else each.text) for each in moment.evidence)
    reasons = [Reason(channel=channel, pieces=marked(text, sentence)) for channel, text in texts]
    return Found(video_id=video.id, content=video.fingerprint, reasons=reasons, **vars(moment))


@router.post("/pictures", status_code=201)
def add_picture(viewer: Current, content: Upload) -> Picture:
    """The body is a picture file to search by."""
    return Picture(picture=viewer.pictures.add(content))


@router.get("/pictures/{picture}")
def picture(viewer: Current, picture: Key) -> FileResponse:
    return FileResponse(viewer.pictures.file(picture), media_type="image/jpeg")


@router.get("/videos/{video}/curve")
def curve(viewer: Current, video: Id, q: Sentence, model: str | None = None) -> Curve:
    """A sentence's score across a whole video."""
    times, scores = viewer.library.curve(q, viewer.path(video), model=viewer.models.get(model)).round(3).T
    return Curve(times=times.tolist(), scores=scores.tolist())


@router.post("/videos/{video}/steps")
def steps(viewer: Current, video: Id, listed: StepList) -> PlacedSteps:
    """When each step was done, as `timespot steps --json` gives it."""
    with collected_warnings() as warnings:
        sentences = pasted_steps(listed.text)
    placed = viewer.library.steps(viewer.path(video), sentences, model=viewer.models.get(listed.model))
    return PlacedSteps(steps=placed, warnings=[each.removeprefix("The list: ") for each in warnings])
