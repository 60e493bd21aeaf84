"""Routes that send a video's pictures, sound and words."""

from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel

from timespot import Media, TimespotError, cut
from timespot.web.context import Current, Id, Scratch, Seconds

router = APIRouter(prefix="/videos/{video}")
_SOUND_TYPES = {".wav": "audio/wav", ".flac": "audio/flac"}


class Transcript(BaseModel):
    """Each line is a list of words, and each word is its start, end and text. `heard` is false until there is one."""

    heard: bool
    lines: list[list[tuple[float, float, str]]]


def _addressed(viewer: Current, video: Id, content: str = "") -> Media:
    media = viewer.library.media(video)
    if content not in ("", media.content):
        raise TimespotError("That video is no longer in the library.", kind="no-such-video")
    return media


Addressed = Annotated[Media, Depends(_addressed)]


@router.get("")
def details(media: Addressed) -> Media:
    """`playable` says whether browsers play `media`; if not, use `preview`."""
    return media


@router.get("/thumbnail")
def thumbnail(media: Addressed, time: Seconds, content: str = "") -> Response:
    """A small JPEG of the picture at a time. A browser may keep it if the address has the video's `content`."""
    headers = {"Cache-Control": "private, max-age=86400"} if content else {}
    return Response(media.poster(time), headers=headers, media_type="image/jpeg")


@router.get("/media")
def file(media: Addressed) -> FileResponse:
    """The file itself, with range requests."""
    kind = _SOUND_TYPES.get(Path(media.path).suffix.lower(), "video/mp4")
    return FileResponse(media.path, media_type=kind if media.playable else "application/octet-stream")


@router.get("/preview")
def preview(media: Addressed, start: Seconds, end: Seconds) -> FileResponse:
    """Up to two minutes, converted small for a browser, with range requests."""
    return FileResponse(media.preview(start, end), media_type="video/mp4")


@router.get("/clip")
def clip(media: Addressed, scratch: Scratch, start: Seconds, end: Seconds) -> FileResponse:
    """A moment at full size, as `timespot cut` writes it."""
    name = f"{Path(media.path).stem} {start:.1f}-{end:.1f}.mp4"
    return FileResponse(cut(media.path, start, end, scratch / "clip.mp4"), filename=name)


@router.get("/transcript")
def transcript(viewer: Current, video: Id) -> Transcript:
    lines = viewer.library.words(video)
    return Transcript(heard=lines is not None, lines=lines or [])


@router.get("/transcript.{kind}")
def transcript_file(viewer: Current, scratch: Scratch, video: Id, kind: Literal["srt", "vtt", "txt"]) -> FileResponse:
    """As `timespot transcript` writes it."""
    viewer.library.transcript(video, file := scratch / f"transcript.{kind}")
    return FileResponse(file, filename=file.name)
