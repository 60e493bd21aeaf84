"""Routes that turn moments into files."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from timespot.core.errors import TimespotError
from timespot.core.spans import Evidence, Span
from timespot.exporting.export import as_document
from timespot.exporting.selections import Selection
from timespot.media.decode.probe import Video
from timespot.search.parse import MAX_TOP
from timespot.store.catalogue import Entry
from timespot.web.context import Current, Id, Seconds, Sentence, Viewer
from timespot.web.reels import Reel

router = APIRouter()

_MEDIA_TYPES = {
    "csv": "text/csv",
    "otio": "application/json",
    "edl": "text/plain",
    "xml": "application/xml",
    "srt": "application/x-subrip",
    "vtt": "text/vtt",
}


class Clip(BaseModel):
    """By default `text` is the export's query, and `recorded` is worked out from the start."""

    video_id: Id
    start: Seconds
    end: Seconds
    score: float | None = None
    match: bool | None = None
    evidence: list[Evidence] = []
    recorded: str | None = None
    text: Sentence | None = None


class Clips(BaseModel):
    query: Sentence
    moments: Annotated[list[Clip], Field(max_length=MAX_TOP)]


class Export(Clips):
    format: Literal["csv", "otio", "edl", "xml", "srt", "vtt"]


@dataclass
class _Sources:
    """The files of some clips. Only what was indexed is opened."""

    viewer: Viewer
    entries: dict[int, Entry]
    left_out: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, viewer: Viewer, wanted: Clips) -> "_Sources":
        return cls(viewer, {video: viewer.entry(video) for video in {clip.video_id for clip in wanted.moments}})

    def selections(self, wanted: Clips) -> list[Selection]:
        times, selections = self.viewer.folder.recordings.times(list(self.entries.values())), []
        for clip in wanted.moments:
            path, span = self.entries[clip.video_id].path, Span(clip.start, max(clip.start, clip.end))
            recorded = clip.recorded or (times[path].at(clip.start) if path in times else None)
            text = wanted.query if clip.text is None else clip.text
            selections.append(Selection(path, span, text, clip.score, clip.match, recorded, clip.evidence))
        return selections

    def open(self, path: str) -> Video:
        try:
            return self._file(path)
        except (HTTPException, TimespotError) as error:
            self.left_out.add(path)
            raise TimespotError(error.detail if isinstance(error, HTTPException) else error) from error

    def check_any(self) -> None:
        """Raise, with its own status, what is wrong with the first file if none can be opened."""
        if self.entries and not any(map(Entry.is_there, self.entries.values())):
            self._file(next(iter(self.entries.values())).path)

    def _file(self, path: str) -> Video:
        """Two videos that were at one path cannot be told apart in a timeline, so neither is opened."""
        held = [entry for entry in self.entries.values() if entry.path == path]
        return self.viewer.file(next((entry for entry in held if not entry.is_there()), held[0]))


@router.post("/export")
def export(viewer: Current, wanted: Export) -> Response:
    """Moments as a table, a timeline or chapters. `X-Files-Left-Out` counts the files that could not be opened."""
    sources = _Sources.of(viewer, wanted)
    if wanted.format in ("otio", "edl", "xml"):
        sources.check_any()
    content = as_document(sources.selections(wanted), wanted.format, wanted.query, sources.open)
    headers = {
        "Content-Disposition": f"attachment; filename=moments.{wanted.format}",
        "X-Files-Left-Out": str(len(sources.left_out)),
    }
    return Response(content, media_type=_MEDIA_TYPES[wanted.format], headers=headers)


@router.post("/reel", status_code=202)
def start_reel(viewer: Current, wanted: Clips) -> Reel:
    """Join moments into one video in the background. `/status` follows it."""
    sources = _Sources.of(viewer, wanted)
    sources.check_any()
    return viewer.reels.start(sources.selections(wanted), wanted.query, sources.open)


@router.get("/reel")
def reel(viewer: Current) -> FileResponse:
    """The finished reel."""
    name = f"{' '.join(viewer.reels.latest.title.split())[:100] or 'reel'}.mp4"
    return FileResponse(viewer.reels.file(), media_type="video/mp4", filename=name)


@router.delete("/reel", status_code=204)
def drop_reel(viewer: Current) -> None:
    """Cancel the reel, or delete the finished one."""
    viewer.reels.drop()
