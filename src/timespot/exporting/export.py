"""Results as a file for a spreadsheet, an editor or a player, chosen by the file's suffix."""

import math
import os
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from timespot.core.arguments import naming_wrong_types
from timespot.core.errors import TimespotError, UsageError, require
from timespot.core.files import PathLike, write_bytes
from timespot.core.outputs import Output, has_content, written_by
from timespot.core.progress import Progress, silent
from timespot.core.spans import Moment, Step
from timespot.exporting.edl import as_edl
from timespot.exporting.fcp_xml import as_fcp_xml
from timespot.exporting.otio import as_otio
from timespot.exporting.selections import Opener, Selection, as_selection, padded
from timespot.exporting.sequence import as_sequence
from timespot.exporting.subtitles import as_chapters, mistaken_for_transcript
from timespot.exporting.tables import as_table
from timespot.media.decode.probe import Video, inspect_any
from timespot.media.encode.reel import Part, write_reel
from timespot.notes.sidecars import transcribed_by

FORMATS = "csv", "otio", "edl", "xml", "srt", "vtt", "mp4"
_TIMELINES = {"otio": as_otio, "edl": as_edl, "xml": as_fcp_xml}


@naming_wrong_types
def export(
    results: Iterable[Moment] | Iterable[Step],
    out: PathLike,
    *,
    pad: float = 0.0,
    video: PathLike | None = None,
    title: str = "",
    force: bool = False,
    progress: Progress = silent,
) -> Path:
    """Write moments or steps as a table, a timeline, chapters or one video.

    Every result is written, weak ones too, in the order given; only one video's chapters are put in time order.
    A timeline or a reel leaves out, with a warning, the clips of a file that is missing or unreadable.

    Args:
        results: What `search` or `steps` gave, or any part of it. A skipped step appears only in a table.
        out: Its suffix picks the format: .csv; .otio, .edl (CMX 3600) or .xml (Final Cut Pro 7) for a timeline;
            .srt or .vtt for chapters; .mp4 for a reel.
        pad: Seconds to add before and after each result, as far as its video goes.
        video: The file that steps belong to. Moments name their own.
        title: Names the timeline and labels the moments. By default each has the sentence that found it.
        force: Replace `out` even if it is not an unchanged export. A source video is never replaced.
        progress: Called while a reel is made.

    Returns:
        The path of the file.

    Raises:
        TimespotError: If `out` may not be replaced, or if there is nothing to put in it. A new table may be empty.

    Example:
        >>> moments = library.search("a red mug", top=1)
        >>> timespot.export(moments, "mug.edl", pad=2).name
        'mug.edl'
        >>> timespot.probe(timespot.export(moments, "reel.mp4")).duration
        5.0
    """
    listed = list(results) if isinstance(results, Iterable) else [results]
    selections = [as_selection(result, os.fspath(video or ""), title) for result in listed]
    title = title or " / ".join(dict.fromkeys(filter(None, (getattr(each, "query", "") for each in listed))))
    return write_selections(selections, Path(out), title, pad, force, progress, _open)


def _open(path: str) -> Video:
    return inspect_any(Path(path).absolute())


def write_selections(
    selections: Sequence[Selection], out: Path, title: str, pad: float, force: bool, progress: Progress, opener: Opener
) -> Path:
    """As `export`, for a caller that labels each clip, or decides which files may be opened."""
    kind, videos, opener = out.suffix.lower()[1:], {selection.video for selection in selections}, cache(opener)
    output = check_export(out, pad, force, videos)
    if not selections and not force and has_content(out) and out.read_bytes() != as_table([]):
        raise TimespotError(f"There is nothing to export: no results. {out} is left as it was.")
    apart = [each.span for each in selections if each.span] if kind in ("srt", "vtt") and len(videos) == 1 else []
    selections = [padded(each, pad, opener, apart) for each in selections] if pad else selections
    with output.writing():
        if kind == "mp4":
            sequence = as_sequence(selections, title, opener)
            parts = [Part(clip.video, clip.span, clip.base.rate) for clip in sequence.clips]
            write_reel(parts, sequence.size, sequence.base.rate, out, progress)
        elif kind in _TIMELINES:
            write_bytes(out, _TIMELINES[kind](as_sequence(selections, title, opener)).encode())
        else:
            write_bytes(out, as_table(selections) if kind == "csv" else as_chapters(selections, kind).encode())
    return out


def check_export(out: Path, pad: float, force: bool = False, inputs: Iterable[PathLike] = ()) -> Output:
    """Raise at once what `export` would about the suffix, the pad or the target, so that no search is wasted."""
    if out.suffix.lower()[1:] not in FORMATS:
        raise UsageError(f"Cannot export to {out.name}. End its name with one of .{', .'.join(FORMATS)}.")
    if not 0 <= pad < math.inf:
        raise UsageError(f"The pad is a number of seconds, 0 or more, not {pad!r}.")
    if out.suffix.lower() == ".otio":
        require("opentimelineio", "editors")
    if (video := transcribed_by(out)) and not force and not written_by(video):
        raise mistaken_for_transcript(out, video, f"Name it {video.stem}.chapters{out.suffix}")
    return Output(out, "--export", force).check(inputs)
