"""Routes for collections. The client picks the ids, so any request may safely be sent again."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter

from timespot import Collection, Kept, Origin
from timespot.web.context import IN_BODY, Current, Id, Key, Name, RequestBody, Seconds, Sentence, TypedPath

router = APIRouter(prefix="/collections")


class SeenMoment(RequestBody):
    start: Seconds
    end: Seconds
    text: Sentence


class Choice(RequestBody):
    """`content` is the video's, as `/library` gives it. `video` is shown should that leave the library.

    With the moment as it was `seen`, another client's change is not overwritten.
    """

    content: Key
    video: TypedPath = ""
    start: Seconds
    end: Seconds
    text: Sentence = ""
    origin: Origin | None = None
    seen: SeenMoment | None = None


@router.get("")
def collections(viewer: Current) -> list[Collection]:
    """Every collection, with its moments in order."""
    return viewer.library.collections.all()


@router.put("/{collection}", status_code=204)
def name_collection(
    viewer: Current, collection: Key, name: Annotated[Name, IN_BODY], seen: Annotated[Name | None, IN_BODY] = None
) -> None:
    """Make a collection, or rename it."""
    viewer.library.collections.save(name, collection, seen=seen)


@router.delete("/{collection}", status_code=204)
def delete_collection(viewer: Current, collection: Key) -> None:
    viewer.library.collections.delete(collection)


@router.put("/{collection}/moments/{moment}", status_code=204)
def keep(viewer: Current, collection: Key, moment: Key, choice: Choice, position: Id | None = None) -> None:
    """Add, change or move a moment. Without a `position`, a new one goes last."""
    kept = Kept(moment, choice.content, choice.video, choice.start, choice.end, choice.text, choice.origin)
    seen = replace(kept, **vars(choice.seen)) if choice.seen else None
    viewer.library.collections.keep(collection, kept, position, seen=seen)


@router.delete("/{collection}/moments/{moment}", status_code=204)
def discard(viewer: Current, collection: Key, moment: Key) -> None:
    viewer.library.collections.discard(collection, moment)
