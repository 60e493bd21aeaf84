"""Routes that send pictures and video."""

import io
import os
import tempfile
from functools import lru_cache
from pathlib import Path

import numpy as np
from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import FileResponse
from PIL import Image
from pydantic import BaseModel
from starlette.background import BackgroundTask

from timespot.core.errors import UsageError
from timespot.media.audio.sound import samples
from timespot.media.decode.probe import Video
from timespot.media.decode.sample import thumbnail as picture_at
from timespot.media.encode.cut import clip_end, write_clip
from timespot.web.context import Current, Id, Seconds, Viewer
from timespot.web.previews import LONGEST

router = APIRouter(prefix="/videos/{video}")
_SOUND_TYPES = {".wav": "audio/wav", ".flac": "audio/flac"}


class Details(BaseModel):
    duration: float
    width: int
    height: int
    playable: bool


@router.get("")
def details(viewer: Current, video: Id) -> Details:
    """`playable` says whether browsers play `media`; if not, use `preview`."""
    file = viewer.file(viewer.entry(video))
    return Details(duration=file.duration, width=file.width, height=file.height, playable=file.plays_in_browser)


@router.get("/thumbnail")
def thumbnail(viewer: Current, video: Id, time: Seconds, content: str = "") -> Response:
    """A small JPEG of the picture at a time."""
    file, headers = _addressed(viewer, video, content)
    return Response(_jpeg(file, min(time, file.duration)), headers=headers, media_type="image/jpeg")


def _addressed(viewer: Viewer, video: int, content: str) -> tuple[Video, dict[str, str]]:
    """The file, and headers that let a browser keep the answer if the address names the video's content."""
    entry = viewer.entry(video)
    if content not in ("", entry.fingerprint):
        raise HTTPException(404, "That video is no longer in the library.")
    return viewer.file(entry), {"Cache-Control": "private, max-age=86400"} if content else {}


@lru_cache(maxsize=512)
def _jpeg(video: Video, time: float) -> bytes:
    out = io.BytesIO()
    Image.fromarray(_waveform(video, time) if video.only_sound else picture_at(video, time, 400)).save(
        out, "JPEG", quality=82
    )
    return out.getvalue()


def _waveform(video: Video, time: float) -> np.ndarray:
    """A grey picture of the loudness in the four seconds around a time."""
    blocks = samples(video, max(0, time - 2), time + 2, rate=8000, layout="mono")
    sound = np.concatenate([*(block[0] for block in blocks), np.zeros(32_000)])[:32_000]
    peaks = np.abs(sound).reshape(400, -1).max(1)
    return np.where(np.abs(np.linspace(-1.2, 1.2, 225))[:, None] * peaks.max() < peaks, 200, 45).astype(np.uint8)


@router.get("/media")
def media(viewer: Current, video: Id, content: str = "") -> FileResponse:
    """The file itself, with range requests."""
    file, _ = _addressed(viewer, video, content)
    kind = _SOUND_TYPES.get(file.path.suffix.lower(), "video/mp4")
    return FileResponse(file.path, media_type=kind if file.plays_in_browser else "application/octet-stream")


@router.get("/preview")
def preview(viewer: Current, video: Id, start: Seconds, end: Seconds, content: str = "") -> FileResponse:
    """Up to two minutes, converted small for a browser, with range requests."""
    entry, (file, _) = viewer.entry(video), _addressed(viewer, video, content)
    end = min(end, file.duration)
    if not 0 < end - start <= LONGEST:
        raise UsageError(f"A preview lies within its video and lasts up to {LONGEST:.0f} s.")
    return FileResponse(viewer.previews.file(file, entry.fingerprint, start, end), media_type="video/mp4")


@router.get("/clip")
def clip(viewer: Current, video: Id, start: Seconds, end: Seconds) -> FileResponse:
    """A moment at full size, as `timespot cut` writes it."""
    file = viewer.file(viewer.entry(video))
    out = Path(tempfile.gettempdir(), f"timespot-{os.urandom(8).hex()}.mp4")
    write_clip(file, start, clip_end(file, start, end), out)
    name = f"{file.path.stem} {start:.1f}-{end:.1f}.mp4"
    return FileResponse(out, media_type="video/mp4", filename=name, background=BackgroundTask(out.unlink))
