"""Routes for adding and removing footage, indexing and backups. They answer only on the viewer's own machine."""

from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from timespot import Restored, TimespotError
from timespot.web.context import IN_BODY, Current, Id, Owner, Scratch, TypedPath, Upload, Viewer
from timespot.web.uploads import uploaded


def _leave_no_copy(viewer: Current, response: Response) -> None:
    """Footage that is forgotten may be in the last reel, and among the thumbnails that the browser keeps."""
    viewer.reel.drop()
    response.headers["Clear-Site-Data"] = '"cache"'


router = APIRouter(dependencies=[Owner])
_FORGETTING = [Depends(_leave_no_copy)]
Folder = Annotated[TypedPath, IN_BODY]
Tracks = Annotated[list[Literal["picture", "speech", "screen"]], Field(min_length=1, max_length=3), IN_BODY]


class Listing(BaseModel):
    """`parent` is null at the top of what may be seen."""

    path: str
    parent: str | None
    folders: list[str]
    roots: list[str]


class Problem(BaseModel):
    path: str
    kind: Literal["failed", "warning", "skipped"]
    reason: str


class Merged(BaseModel):
    added: Restored
    warnings: list[str]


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
def add_folder(viewer: Current, path: Folder) -> dict[str, str]:
    """Index a folder, and watch it."""
    viewer.library.indexing.add(folder := viewer.roots.folder(path))
    return {"path": str(folder)}


@router.patch("/folders", status_code=204)
def mark_narration(viewer: Current, path: Folder, narration: Annotated[bool, IN_BODY]) -> None:
    """Say whether the speech in one of the library's folders describes what is being done."""
    viewer.library.indexing.set_narrated(_remembered(viewer, path), narration)


@router.delete("/folders", status_code=204, dependencies=_FORGETTING)
def forget_folder(viewer: Current, path: TypedPath, keep_inner: bool = False) -> None:
    """As `timespot forget`. Files, notes and collections stay; with `keep_inner`, so do the library's folders in it."""
    inner = [other for other in viewer.library.folders() if keep_inner and Path(path) in Path(other).parents]
    viewer.library.forget(_remembered(viewer, path), keep=inner)


def _remembered(viewer: Viewer, path: str) -> str:
    if path not in viewer.library.folders():
        raise TimespotError("That folder is no longer in the library.", kind="no-such-folder")
    return path


@router.delete("/videos/{video}", status_code=204, dependencies=_FORGETTING)
def forget_video(viewer: Current, video: Id) -> None:
    """Likewise, with its copies."""
    viewer.library.forget(video)


@router.delete("/missing", status_code=204, dependencies=_FORGETTING)
def forget_missing(viewer: Current) -> None:
    """As `timespot forget --missing`."""
    viewer.library.forget(missing=True)


@router.get("/backup")
def backup(viewer: Current, scratch: Scratch) -> FileResponse:
    """As `timespot backup` writes it."""
    viewer.library.backup(file := scratch / "timespot-backup.zip")
    return FileResponse(file, filename=file.name)


@router.post("/restore", dependencies=_FORGETTING)
def restore(viewer: Current, content: Upload) -> Merged:
    """The body is a backup. As `timespot restore`, but it adds only folders that `POST /folders` would."""
    with uploaded(content, "That file") as (file, warnings):
        added = viewer.library.restore(file, roots=viewer.roots.paths)
    return Merged(added=added, warnings=warnings)


@router.put("/channels", status_code=204)
def choose_channels(viewer: Current, channels: Tracks) -> None:
    """What is indexed from now on. No track is deleted."""
    viewer.library.indexing.set_channels(channels)


@router.post("/indexing/{order}", status_code=204)
def steer(viewer: Current, order: Literal["pause", "resume", "cancel", "finish"]) -> None:
    """`cancel` leaves the present files as far as they have got, and `finish` takes that back."""
    getattr(viewer.library.indexing, order)()


@router.get("/indexing/problems")
def problems(viewer: Current) -> list[Problem]:
    """The files that could not be used, wholly or in part."""
    report = viewer.library.indexing.report()
    return [
        *(Problem(path=path, kind="failed", reason=why) for path, why in report.failed.items()),
        *(Problem(path=path, kind="warning", reason=" ".join(each)) for path, each in report.warnings.items()),
        *(Problem(path=path, kind="skipped", reason=why) for path, why in report.skipped.items()),
    ]
