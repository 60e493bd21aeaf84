"""Routes for what the library holds, and for how things stand."""

from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel

from timespot import IndexedVideo, IndexingStatus
from timespot.web.context import Current
from timespot.web.routes.judge import JudgeInUse, judge_in_use
from timespot.web.tasks import Task

router = APIRouter()


class ListedVideo(BaseModel):
    """`content` is its fingerprint. `recorded` is what a clock on the spot showed, in ISO 8601."""

    id: int
    path: str
    name: str
    duration: float
    state: Literal["ready", "indexing", "missing", "changed"]
    content: str
    searchable: bool
    only_words: bool
    recorded: str | None


class ListedFolder(BaseModel):
    path: str
    missing: bool
    narration: bool


class Contents(BaseModel):
    """`displaced` has the videos whose path now holds another."""

    path: str
    videos: list[ListedVideo]
    displaced: list[ListedVideo]
    folders: list[ListedFolder]
    channels: list[str]
    models: list[str]
    model: str


class Status(BaseModel):
    """`library` identifies the one that is served. `local` says whether this client may manage footage and the judge.

    Each of the `revisions` changes when the library, or its notes, collections or lists of steps do.
    """

    library: str
    local: bool
    judge: JudgeInUse
    revisions: dict[str, str]
    indexing: IndexingStatus
    teaching: Task
    reel: Task


@router.get("/library")
def contents(viewer: Current) -> Contents:
    """The videos in recording order, each once, the models on offer, and the one used when none is named."""
    library, videos = viewer.library, viewer.library.videos("all")
    return Contents(
        path=str(library.path),
        videos=[_listed(video) for video in videos if video.state != "displaced"],
        displaced=[_listed(video) for video in videos if video.state == "displaced"],
        folders=[
            ListedFolder(path=path, missing=not Path(path).is_dir(), narration=library.indexing.is_narrated(path))
            for path in library.folders()
        ],
        channels=library.indexing.channels(),
        models=list(viewer.models()),
        model=viewer.default_model,
    )


def _listed(video: IndexedVideo) -> ListedVideo:
    is_finished = video.state in ("ready", "words")
    return ListedVideo(
        id=video.id,
        path=video.path,
        name=Path(video.path).name,
        duration=video.duration,
        state="changed" if video.changed else "missing" if video.missing else "ready" if is_finished else "indexing",
        content=video.content,
        searchable=is_finished or video.state == "unfinished",
        only_words=video.state == "words",
        recorded=video.local_time,
    )


@router.get("/status")
def status(viewer: Current, request: Request) -> Status:
    """All that changes by itself. The page asks every second or two."""
    return Status(
        library=viewer.identity,
        local=viewer.is_local(request),
        judge=judge_in_use(viewer, request),
        indexing=viewer.library.indexing.status(),
        teaching=viewer.teaching.latest,
        reel=viewer.reel.latest,
        revisions=viewer.library.revisions(),  # read last, so that they are as new as the work that is told of
    )
