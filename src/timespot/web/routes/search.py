"""Routes for searching and asking, and for placing a list of steps."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter
from fastapi.responses import FileResponse
from pydantic import BaseModel, ConfigDict, Field

import timespot
from timespot import Moment, Place, Step, TimespotError, Understanding
from timespot.api.front_ends import MAX_EXAMPLES, MAX_SECONDS, Pointer, pasted_steps
from timespot.api.marking import Piece, marked
from timespot.core.grounder import Verdict
from timespot.core.logs import collected_warnings
from timespot.core.spans import PICTURE, Evidence, LikeNote
from timespot.web.context import (
    IN_BODY,
    Current,
    Id,
    Key,
    Pasted,
    RequestBody,
    Seconds,
    Sentence,
    TypedPath,
    Upload,
    Viewer,
)
from timespot.web.routes.judge import Judged, Judging
from timespot.web.uploads import keep_picture, kept_picture

router = APIRouter()


class Reason(BaseModel):
    """A piece of evidence, with the words that were searched for marked. `source` says whose a like note is."""

    channel: str
    source: str | None
    pieces: list[Piece]


@dataclass(frozen=True, kw_only=True)
class Found(Moment):
    evidence: tuple[LikeNote | Evidence, ...] = ()
    video_id: int
    content: str
    reasons: list[Reason]


class Results(BaseModel):
    """`conclusion` has the verdict, and any count, as a sentence."""

    query: str
    verdict: Verdict
    conclusion: str
    moments: list[Found]
    understood: Understanding
    warnings: list[str]


class Worded(Results):
    """The rest is as for `timespot ask --json`."""

    answer: str | None
    quoted: bool
    frame: float | None


class Stretch(RequestBody):
    video_id: Id
    start: Seconds
    end: Seconds


class Picture(RequestBody):
    picture: Key


Examples = Annotated[tuple[Stretch | Picture, ...], Field(max_length=MAX_EXAMPLES)]


class Question(RequestBody):
    """As for `timespot ask`. `folder` holds videos of the library."""

    model_config = ConfigDict(extra="forbid")

    q: Sentence = ""
    video: Id | None = None
    folder: TypedPath | None = None
    top: int = 12
    model: str | None = None
    channels: Annotated[str | None, Field(validation_alias="in")] = None
    order: str | None = None
    after: Sentence | None = None
    before: Sentence | None = None
    since: Sentence | None = None
    until: Sentence | None = None
    literal: bool = False


class Search(Question):
    """As for `timespot search`. A picture is from `POST /pictures`."""

    like: Examples = ()
    unlike: Examples = ()
    all: bool = False
    closer: bool = False


class Curve(BaseModel):
    times: list[float]
    scores: list[float]


class PlacedSteps(BaseModel):
    verdict: Verdict
    steps: list[Step]
    warnings: list[str]


@router.post("/search")
def search(viewer: Current, judging: Judged, wanted: Search) -> Results:
    """The moments that fit a sentence, some examples, or both."""
    like, unlike = ([_pointer(viewer, example) for example in side] for side in (wanted.like, wanted.unlike))
    moments = viewer.library.search(wanted.q, like=like, unlike=unlike, **_options(viewer, judging, wanted))
    return _results(viewer, moments)


@router.post("/ask")
def ask(viewer: Current, judging: Judged, wanted: Question) -> Worded:
    """A question's answer in words, and its moments, led by the one that gives it."""
    found = viewer.library.ask(wanted.q, **_options(viewer, judging, wanted))
    return Worded(answer=found.answer, quoted=found.quoted, frame=found.frame, **dict(_results(viewer, found)))


def _options(viewer: Viewer, judging: Judging, wanted: Question) -> dict[str, Any]:
    given = wanted.model_dump(exclude={"q", "like", "unlike", "folder"})
    return given | vars(judging) | {"video": _scope(viewer, wanted), "model": viewer.loaded(wanted.model)}


def _results(viewer: Viewer, moments: timespot.Results) -> Results:
    places, understood = viewer.library.places(), moments.understood
    found = [_found(moment, places[moment.video], understood.sentence) for moment in moments if moment.video in places]
    return Results(
        query=moments.query,
        verdict=understood.verdict,
        conclusion=understood.conclusion(),
        moments=found,
        understood=understood,
        warnings=understood.warnings(),
    )


def _pointer(viewer: Viewer, example: Stretch | Picture) -> Pointer:
    """Of a long moment, the beginning stands for it."""
    if isinstance(example, Picture):
        return kept_picture(example.picture)
    video = viewer.library.video(example.video_id)
    if video.changed or video.state == "displaced":  # the search would encode whatever is at its path now
        raise TimespotError(f"{video.path} has changed since it was indexed.", kind="changed-video")
    return video.path, example.start, min(example.end, example.start + MAX_SECONDS)


def _scope(viewer: Viewer, wanted: Question) -> int | str | None:
    if wanted.video is not None or wanted.folder is None:
        return wanted.video
    if not any(Path(path).is_relative_to(wanted.folder) for path in viewer.library.places()):
        raise TimespotError("The library has no videos in that folder.", kind="no-such-folder")
    return wanted.folder


def _found(moment: Moment, place: Place, sentence: str) -> Found:
    texts = dict.fromkeys(
        (each.channel, str(each) if isinstance(each, LikeNote) else None, each.text * (each.channel != PICTURE))
        for each in moment.evidence
    )
    reasons = [Reason(channel=channel, source=source, pieces=marked(text, sentence)) for channel, source, text in texts]
    return Found(video_id=place.id, content=place.content, reasons=reasons, **vars(moment))


@router.post("/pictures", status_code=201)
def add_picture(viewer: Current, content: Upload) -> Picture:
    """The body is a picture file to search by."""
    return Picture(picture=keep_picture(content))


@router.get("/pictures/{picture}")
def picture(viewer: Current, picture: Key) -> FileResponse:
    return FileResponse(kept_picture(picture), media_type="image/jpeg")


@router.get("/videos/{video}/curve")
def curve(viewer: Current, video: Id, q: Sentence, model: str | None = None) -> Curve:
    """How well the picture fits a sentence, across a whole video."""
    times, scores = viewer.library.curve(q, video, model=viewer.loaded(model)).round(3).T
    return Curve(times=times.tolist(), scores=scores.tolist())


@router.post("/videos/{video}/steps")
def steps(
    viewer: Current,
    judging: Judged,
    video: Id,
    text: Pasted,
    model: Annotated[str | None, IN_BODY] = None,
    in_order: Annotated[bool, IN_BODY] = False,
) -> PlacedSteps:
    """When each step was done, as `timespot steps --json` gives it. The `text` has one a line."""
    with collected_warnings() as warnings:
        sentences = pasted_steps(text)
        placed = viewer.library.steps(video, sentences, model=viewer.loaded(model), in_order=in_order, **vars(judging))
    return PlacedSteps(verdict=placed.verdict, steps=placed, warnings=warnings)
