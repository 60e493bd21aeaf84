"""Routes for what has been deleted."""

from typing import Annotated

from fastapi import APIRouter

from timespot import Deleted
from timespot.web.context import IN_BODY, Current, Sentence

router = APIRouter(prefix="/trash")


@router.get("")
def trash(viewer: Current) -> list[Deleted]:
    """What was deleted in the last 30 days, the latest first."""
    return viewer.library.trash.all()


@router.post("/restore", status_code=204)
def undelete(viewer: Current, id: Annotated[Sentence, IN_BODY]) -> None:
    viewer.library.trash.restore(id)


@router.delete("", status_code=204)
def empty_trash(viewer: Current) -> None:
    viewer.library.trash.empty()
