"""Routes for collections. The client picks the ids, so any request may safely be sent again."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from timespot import Collection, Kept, Origin
from timespot.web.context import IN_BODY, Current, Id, Key, RequestBody, Seconds, Sentence, TypedPath

router = APIRouter(prefix="/collections")


class Choice(RequestBody):
    """`content` is the video's, as `/library` gives it. `video` is shown should that leave the library."""

    content: Key
    video: TypedPath = ""
    start: Seconds
    end: Seconds
    text: Sentence = ""
    origin: Origin | None = None


@router.get("")
def collections(viewer: Current) -> list[Collection]:
    """Every collection, with its moments in order."""
    return viewer.library.collections.all()


@router.put("/{collection}", status_code=204)
def name_collection(viewer: Current, collection: Key, name: Annotated[str, Field(max_length=200), IN_BODY]) -> None:
    """Make a collection, or rename it."""
    viewer.library.collections.save(name, collection)


@router.delete("/{collection}", status_code=204)
def delete_collection(viewer: Current, collection: Key) -> None:
    viewer.library.collections.delete(collection)


@router.put("/{collection}/moments/{moment}", status_code=204)
def keep(viewer: Current, collection: Key, moment: Key, choice: Choice, position: Id | None = None) -> None:
    """Add, change or move a moment. Without a `position`, a new one goes last."""
    viewer.library.collections.keep(collection, Kept(moment, **vars(choice)), position)


@router.delete("/{collection}/moments/{moment}", status_code=204)
def discard(viewer: Current, collection: Key, moment: Key) -> None:
    viewer.library.collections.discard(collection, moment)
