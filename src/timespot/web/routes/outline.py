"""The route for chapters."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from timespot import Chapter, TimespotError
from timespot.api.front_ends import MAX_TOP
from timespot.core.logs import collected_warnings
from timespot.web.context import IN_BODY, Current, Id
from timespot.web.routes.judge import Judged

router = APIRouter()


@dataclass(frozen=True, kw_only=True)
class ListedChapter(Chapter):
    content: str


class Chapters(BaseModel):
    """`shapes` has the width over the height of each video that is at hand, by its content."""

    chapters: list[ListedChapter]
    shapes: dict[str, float]
    warnings: list[str]


@router.post("/outline")
def outline(
    viewer: Current,
    judging: Judged,
    videos: Annotated[list[Id], Field(max_length=MAX_TOP), IN_BODY],
    describe: Annotated[bool, IN_BODY] = False,
) -> Chapters:
    """As `timespot outline`, for those videos together."""
    places = viewer.library.places()
    if not set(videos) <= (paths := {place.id: path for path, place in places.items()}).keys():
        raise TimespotError("That video is no longer in the library.", kind="no-such-video")
    with collected_warnings() as warnings:
        found = viewer.library.outline([paths[video] for video in videos], describe=describe, **vars(judging))
    chapters = [ListedChapter(content=places[each.video].content, **vars(each)) for each in found]
    shapes = {}
    for video in videos:
        with suppress(TimespotError):
            if (media := viewer.library.media(video)).height:
                shapes[media.content] = media.width / media.height
    return Chapters(chapters=chapters, shapes=shapes, warnings=warnings)
