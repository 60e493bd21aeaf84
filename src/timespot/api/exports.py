"""Files made of what a library holds: chosen clips, and its notes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from timespot.api.media import indexed_file
from timespot.api.videos import VideoName, entry_of
from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import write_bytes
from timespot.core.outputs import Output
from timespot.core.progress import Progress
from timespot.core.spans import Evidence, Span
from timespot.exporting.export import check_export, write_selections
from timespot.exporting.selections import Selection
from timespot.exporting.tables import as_csv
from timespot.media.decode.probe import Video
from timespot.notes.written import video_name
from timespot.store.collections import Kept
from timespot.store.folder import LibraryFolder
from timespot.store.notes import Note


@dataclass(frozen=True)
class Clip:
    """A stretch of a library's video, for `Library.export`.

    Attributes:
        video: Its path, the end of that, or its id.
        text: Its label. By default the export's title.
        score: This and the next two are as in `Moment`, and appear in a table.
    """

    video: VideoName
    start: float
    end: float
    text: str | None = None
    score: float | None = None
    match: bool | None = None
    evidence: Sequence[Evidence] = ()


def write_clips(
    folder: LibraryFolder, chosen: Iterable[Clip | Kept], out: Path, title: str, force: bool, progress: Progress
) -> list[str]:
    places = folder.catalogue.every_place()
    check_export(out, 0, force, (place.path for place in places))
    ids = {place.fingerprint: place.id for place in places}
    clips = [each if isinstance(each, Clip) else _as_clip(each, ids) for each in chosen]
    videos = {name: entry_of(folder, name) for name in {clip.video for clip in clips}}
    times, selections, left_out = folder.recordings.times(list(videos.values())), [], set[str]()
    for clip in clips:
        if not 0 <= clip.start <= clip.end < float("inf"):
            raise UsageError(f"A clip needs 0 <= start <= end, not {clip.start:g} and {clip.end:g}.")
        path, span = videos[clip.video].path, Span(clip.start, clip.end)
        text = title if clip.text is None else clip.text
        recorded = times[path].at(clip.start) if path in times else None
        selections.append(Selection(path, span, text, clip.score, clip.match, recorded, clip.evidence))

    def opened(path: str) -> Video:
        """Two videos that were at one path cannot be told apart in a timeline, so neither is opened."""
        held = [video for video in videos.values() if video.path == path]
        try:
            return indexed_file(next((video for video in held if not video.is_there()), held[0]))
        except TimespotError:
            left_out.add(path)
            raise

    write_selections(selections, out, title=title, pad=0, force=force, progress=progress, opener=opened)
    return sorted(left_out)


def _as_clip(kept: Kept, ids: dict[str, int]) -> Clip:
    if kept.content not in ids:
        raise TimespotError(f"{kept.video} is no longer in the library. Index it again.", kind="no-such-video")
    score, evidence = (kept.origin.score, kept.origin.evidence) if kept.origin else (None, [])
    return Clip(ids[kept.content], kept.start, kept.end, kept.text or None, score, evidence=evidence)


def write_notes(notes: Iterable[Note], out: Path, force: bool) -> None:
    if out.suffix.lower() != ".csv":
        raise UsageError(f"Notes are exported as a table; name the output {out.stem}.csv.")
    rows = [(video_name(vars(n)), f"{n.start:.3f}", n.end and f"{n.end:.3f}", n.text, n.fingerprint) for n in notes]
    with Output(out, "export_notes", force).writing():
        write_bytes(out, as_csv(("video", "start", "end", "text", "fingerprint"), rows))
