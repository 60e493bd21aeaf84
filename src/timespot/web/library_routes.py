"""Routes for what the library holds, and for how things stand."""

import hashlib
from dataclasses import replace
from pathlib import Path

from fastapi import APIRouter, Request
from pydantic import BaseModel

from timespot.api.job import State as JobState
from timespot.core.channels import SPEECH
from timespot.index.extractors import extractors_named
from timespot.media.discovery.walk import recording_order
from timespot.store.catalogue import Entry, State, one_each
from timespot.web.context import Current, Viewer
from timespot.web.coverage import Pass, passes
from timespot.web.models import Teaching
from timespot.web.reels import Reel
from timespot.web.wording import for_page

router = APIRouter()


class ListedVideo(BaseModel):
    """`content` is its fingerprint. `recorded` is what a clock on the spot showed, in ISO 8601."""

    id: int
    path: str
    name: str
    duration: float
    state: State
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


class Indexing(BaseModel):
    """`problems` counts the files that failed or have warnings, and `skipped` the others that were passed over."""

    state: JobState
    activity: str
    progress: float | None
    error: str
    cancelled: bool
    passes: list[Pass]
    problems: int
    skipped: int


class Revisions(BaseModel):
    """Each changes when what its route gives does."""

    library: str
    notes: str
    collections: str


class Status(BaseModel):
    """`library` identifies the one that is served. `local` says whether this client may add and remove footage."""

    library: str
    local: bool
    revisions: Revisions
    indexing: Indexing
    teaching: Teaching
    reel: Reel


@router.get("/library")
def library(viewer: Current) -> Contents:
    """The videos in recording order, each once, the models on offer, and the one used when none is named."""
    searchable, displaced = (
        {entry.fingerprint: entry for entry in viewer.folder.searchable()},
        viewer.catalogue.displaced(),
    )
    entries = sorted(one_each(viewer.catalogue.entries()), key=lambda entry: recording_order(Path(entry.path)))
    times = viewer.folder.recordings.times(entries)

    def listed(entry: Entry, *, is_displaced: bool = False) -> ListedVideo:
        found, time = searchable.get(entry.fingerprint), None if is_displaced else times.get(entry.path)
        is_finished = entry.ready or bool(found and not found.coarse)
        return ListedVideo(
            id=entry.id,
            path=entry.path,
            name=Path(entry.path).name,
            duration=entry.duration,
            state="missing" if is_displaced else replace(entry, ready=is_finished).state(),
            content=entry.fingerprint,
            searchable=bool(found),
            only_words=bool(found and not found.has_picture),
            recorded=time.wall_clock.isoformat(timespec="seconds") if time else None,
        )

    return Contents(
        path=str(viewer.library.path),
        videos=[listed(entry) for entry in entries],
        displaced=[listed(entry, is_displaced=True) for entry in displaced],
        folders=_folders(viewer),
        channels=list(extractors_named(viewer.folder.settings.channels)),
        models=viewer.models.names(),
        model=viewer.models.default,
    )


def _folders(viewer: Viewer) -> list[ListedFolder]:
    settings = viewer.folder.settings
    return [
        ListedFolder(path=path, missing=not Path(path).is_dir(), narration=bool(settings.is_narrated(path)))
        for path in settings.folders
    ]


@router.get("/status")
def status(viewer: Current, request: Request) -> Status:
    """All that changes by itself. The page asks every second or two."""
    folder, job = viewer.folder, viewer.job
    state, activity, report = job.state, job.activity, job.report
    videos = {entry: entry.state() for entry in one_each(folder.entries())}
    covered = passes(folder, videos, activity)
    held = [(entry.id, entry.path, entry.fingerprint, entry.coarse, each) for entry, each in videos.items()]
    about = held, len(folder.tracks(SPEECH).stamps()), _folders(viewer), folder.settings.channels, viewer.models.names()
    revision = hashlib.sha256(ascii(about).encode()).hexdigest()[:16]
    return Status(
        library=viewer.identity,
        local=viewer.is_local(request),
        revisions=Revisions(
            library=revision,
            notes=f"{revision}-{folder.notes.revision()}",
            collections=folder.collections.revision(),
        ),
        indexing=Indexing(
            state=state,
            activity=activity.label,
            progress=activity.done / activity.total if activity.total else None,
            error=for_page(job.error),
            cancelled=job.was_cancelled,
            passes=covered,
            problems=len(report.failed | report.warnings),
            skipped=len(report.skipped),
        ),
        teaching=viewer.models.teaching,
        reel=viewer.reels.latest,
    )
