"""Routes for collections. The client picks the ids, so any request may safely be sent again."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from timespot.core.errors import UsageError
from timespot.store.collections import MAX_MOMENTS, Kept, Origin
from timespot.web.context import Current, Key, Seconds, Sentence
from timespot.web.guard import MAX_BODY

router = APIRouter(prefix="/collections")


class Name(BaseModel):
    name: Annotated[str, Field(max_length=200)]


class Cited(BaseModel):
    channel: Key
    text: Annotated[str, Field(max_length=MAX_BODY)]


class Result(BaseModel):
    """What the search gave, before any correction."""

    query: Sentence
    start: Seconds
    end: Seconds
    score: Annotated[float, Field(ge=0, le=1)] | None = None
    evidence: list[Cited] = []


class Choice(BaseModel):
    """`content` is the video's, as `/library` gives it. `video` is shown should that leave the library."""

    content: Key
    video: Annotated[str, Field(max_length=4096)] = ""
    start: Seconds
    end: Seconds
    text: Sentence = ""
    origin: Result | None = None


class KeptMoment(Choice):
    id: str


class NamedCollection(Name):
    id: str
    moments: list[KeptMoment]


@router.get("")
def collections(viewer: Current) -> list[NamedCollection]:
    """Every collection, with its moments in order."""
    return [
        NamedCollection(id=each.id, name=each.name, moments=[_shown(kept) for kept in each.moments])
        for each in viewer.folder.collections.all()
    ]


def _shown(kept: Kept) -> KeptMoment:
    start, end = kept.start, kept.end
    origin = Result.model_validate(kept.origin, from_attributes=True) if kept.origin else None
    return KeptMoment(
        id=kept.id, content=kept.content, video=kept.video, start=start, end=end, text=kept.text, origin=origin
    )


@router.put("/{collection}", status_code=204)
def name_collection(viewer: Current, collection: Key, named: Name) -> None:
    """Make a collection, or rename it."""
    viewer.folder.collections.name(collection, named.name)


@router.delete("/{collection}", status_code=204)
def delete_collection(viewer: Current, collection: Key) -> None:
    viewer.folder.collections.delete(collection)


@router.put("/{collection}/moments/{moment}", status_code=204)
def keep(
    viewer: Current,
    collection: Key,
    moment: Key,
    choice: Choice,
    position: Annotated[int | None, Field(ge=0, le=MAX_MOMENTS)] = None,
) -> None:
    """Add, change or move a moment. Without a `position`, a new one goes last."""
    if choice.end <= choice.start:
        raise UsageError("A moment must end after it starts.")
    origin = Origin.of(choice.origin.model_dump()) if choice.origin else None
    kept = Kept(moment, choice.content, choice.video, choice.start, choice.end, choice.text, origin)
    viewer.folder.collections.put(collection, kept, position)


@router.delete("/{collection}/moments/{moment}", status_code=204)
def discard(viewer: Current, collection: Key, moment: Key) -> None:
    viewer.folder.collections.remove(collection, moment)
