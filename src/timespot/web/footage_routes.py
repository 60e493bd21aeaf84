"""Routes that add and remove footage, and steer its indexing. They answer only on the viewer's own machine."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, HTTPException, Request
from pydantic import BaseModel, Field

from timespot.index.extractors.base import Hearing
from timespot.index.plan import checked_extractors
from timespot.models.encoder.spec import DEFAULT_ENCODER
from timespot.web.context import Current, Id, Viewer
from timespot.web.wording import for_page

TypedPath = Annotated[str, Field(max_length=4096)]


def _only_local(viewer: Current, request: Request) -> None:
    if not viewer.is_local(request):
        raise HTTPException(403, "Footage can be added and removed only on the computer that runs the viewer.")


router = APIRouter(dependencies=[Depends(_only_local)])


class Listing(BaseModel):
    """`parent` is null at the top of what may be seen."""

    path: str
    parent: str | None
    folders: list[str]
    roots: list[str]


class Folder(BaseModel):
    path: TypedPath


class Narration(Folder):
    narration: bool


class Tracks(BaseModel):
    channels: Annotated[list[Literal["picture", "speech", "screen"]], Field(min_length=1, max_length=3)]


class Problem(BaseModel):
    path: str
    kind: Literal["failed", "warning", "skipped"]
    reason: str


@router.get("/folders")
def subfolders(viewer: Current, path: TypedPath = "") -> Listing:
    """The folders in one, which is by default the user's home."""
    roots, folder = viewer.roots, viewer.roots.folder(path)
    return Listing(
        path=str(folder),
        parent=str(folder.parent) if folder.parent != folder and roots.holds(folder.parent) else None,
        folders=[str(each) for each in roots.subfolders(folder)],
        roots=roots.paths,
    )


@router.post("/folders", status_code=202)
def add_folder(viewer: Current, folder: Folder) -> Folder:
    """Index a folder, and watch it."""
    viewer.job.add(path := viewer.roots.folder(folder.path))
    return Folder(path=str(path))


@router.patch("/folders", status_code=204)
def mark_narration(viewer: Current, folder: Narration) -> None:
    """Say whether the speech in one of the library's folders describes what is being done."""
    path = _remembered(viewer, folder.path)
    viewer.folder.change_settings(lambda old: old.marked([path], folder.narration))


@router.delete("/folders", status_code=204)
def forget_folder(viewer: Current, path: TypedPath) -> None:
    """As `timespot forget`. Files, notes and collections stay."""
    folder = _remembered(viewer, path)
    with viewer.job.interrupted():
        viewer.library.forget(folder)


def _remembered(viewer: Viewer, path: str) -> Path:
    if path not in viewer.library.folders():
        raise HTTPException(404, "That folder is no longer in the library.")
    return Path(path)


@router.delete("/videos/{video}", status_code=204)
def forget_video(viewer: Current, video: Id) -> None:
    """Likewise, with its copies."""
    content = viewer.entry(video).fingerprint
    with viewer.job.interrupted():
        if paths := [place.path for place in viewer.catalogue.entries() if place.fingerprint == content]:
            viewer.library.forget(paths)
        viewer.folder.forget([place for place in viewer.catalogue.every_place() if place.fingerprint == content])


@router.delete("/missing", status_code=204)
def forget_missing(viewer: Current) -> None:
    """As `timespot forget --missing`."""
    with viewer.job.interrupted():
        viewer.library.forget(missing=True)


@router.put("/channels", status_code=204)
def choose_channels(viewer: Current, wanted: Tracks) -> None:
    """What is indexed from now on. No track is deleted."""
    names = list(checked_extractors(wanted.channels, viewer.folder.encoder or DEFAULT_ENCODER, "auto", Hearing()))
    with viewer.job.interrupted():
        viewer.folder.change_settings(lambda old: replace(old, channels=names))


@router.post("/indexing/{order}", status_code=204)
def steer(viewer: Current, order: Literal["pause", "resume", "cancel", "finish"]) -> None:
    """`cancel` leaves the present files as far as they have got, and `finish` takes that back."""
    job = viewer.job
    {"pause": job.pause, "resume": job.resume, "cancel": job.cancel, "finish": job.finish}[order]()


@router.get("/indexing/problems")
def problems(viewer: Current) -> list[Problem]:
    """The files that could not be used, wholly or in part."""
    report = viewer.job.report
    return [
        *(Problem(path=path, kind="failed", reason=for_page(why)) for path, why in report.failed.items()),
        *(Problem(path=path, kind="warning", reason=" ".join(each)) for path, each in report.warnings.items()),
        *(Problem(path=path, kind="skipped", reason=for_page(why)) for path, why in report.skipped.items()),
    ]
