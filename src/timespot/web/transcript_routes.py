"""Routes for what is said in a video."""

from collections.abc import Sequence
from typing import Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel

from timespot.core.channels import SPEECH
from timespot.core.words import timed_lines
from timespot.exporting.transcripts import formatted
from timespot.web.context import Current, Id

router = APIRouter(prefix="/videos/{video}")


class Transcript(BaseModel):
    """Each line is a list of words, and each word is its start, end and text. `heard` is false until there is one."""

    heard: bool
    lines: Sequence[Sequence[tuple[float, float, str]]]


@router.get("/transcript")
def transcript(viewer: Current, video: Id) -> Transcript:
    rows = viewer.folder.tracks(SPEECH).mapped(viewer.entry(video).fingerprint)
    return Transcript(heard=rows is not None, lines=[] if rows is None else timed_lines(rows))


@router.get("/transcript.{kind}")
def transcript_file(viewer: Current, video: Id, kind: Literal["srt", "vtt", "txt"]) -> Response:
    """As `timespot transcript` writes it."""
    content = formatted(viewer.folder.utterances(SPEECH, viewer.entry(video).fingerprint), kind)
    return Response(content, media_type="text/plain", headers={"Content-Disposition": "attachment"})
