"""Results as a file for a spreadsheet, an editor or a player, chosen by the file's suffix."""

import logging
import math
from collections.abc import Iterable, Sequence
from functools import cache
from numbers import Real
from pathlib import Path

from timespot.core.arguments import naming_wrong_types
from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import PathLike, write_bytes
from timespot.core.outputs import Output, has_content, is_among
from timespot.core.progress import Progress, silent
from timespot.core.spans import Moment, Step
from timespot.exporting.chapters import as_chapters, check_not_transcript, transcribed_by
from timespot.exporting.edl import as_edl
from timespot.exporting.fcp_xml import as_fcp_xml
from timespot.exporting.otio import as_otio, load_otio
from timespot.exporting.selections import Opener, Selection, as_selections, open_file, padded
from timespot.exporting.sequence import as_sequence
from timespot.exporting.tables import as_table
from timespot.media.encode.reel import Part, write_reel

log = logging.getLogger(__name__)

FORMATS = "csv", "otio", "edl", "xml", "srt", "vtt", "mp4"

_TIMELINES = {"otio": ("otio_json", as_otio), "edl": ("cmx_3600", as_edl), "xml": ("fcp_xml", as_fcp_xml)}
"""The adapter that each needs, and its writer."""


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
        title: Names the timeline and labels the moments. By default it is the sentence that was searched for.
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
    target = Path(out)
    _check_arguments(target, pad)
    title = title or getattr(results, "query", "") or ""
    selections = as_selections(results, video, title)
    if is_among(target, {selection.video for selection in selections}):
        raise TimespotError(f"{target} is a source video. Choose another name for the export.")
    check_export(target, pad, force)
    if not selections and not force and has_content(target) and target.read_bytes() != as_table([]):
        raise TimespotError(f"There is nothing to export: no results. {target} is left as it was.")
    output, opener = Output(target, "--export", force), cache(open_file)
    are_chapters = _format(target) in ("srt", "vtt") and len({selection.video for selection in selections}) == 1
    selections = padded(selections, pad, opener, apart=are_chapters)
    if _format(target) == "mp4":
        with output.writing():
            write_as_reel(selections, title, opener, target, progress)
        return target
    content = as_document(selections, _format(target), title, opener)
    with output.writing():
        write_bytes(target, content)
    if beside := transcribed_by(target):
        log.warning("If %s is indexed, %s will be taken for its transcript.", beside, target.name)
    return target


def check_export(out: Path, pad: float, force: bool = False, inputs: Iterable[PathLike] = ()) -> None:
    """Raise at once what `export` would about the suffix, the pad or the target, so that no search is wasted."""
    _check_arguments(out, pad)
    Output(out, "--export", force).check(inputs)
    check_not_transcript(out, force)
    if _format(out) in _TIMELINES:
        load_otio(_TIMELINES[_format(out)][0])


def as_document(selections: Sequence[Selection], kind: str, title: str, opener: Opener) -> bytes:
    """The content of a file in any of FORMATS but "mp4"."""
    if kind == "csv":
        return as_table(selections)
    if kind in _TIMELINES:
        _, writer = _TIMELINES[kind]
        return writer(as_sequence(selections, title, opener)).encode()
    return as_chapters(selections, kind).encode()


def write_as_reel(selections: Sequence[Selection], title: str, opener: Opener, out: Path, progress: Progress) -> None:
    sequence = as_sequence(selections, title, opener)
    parts = [Part(c.media.video, c.span, c.media.base.rate, bool(c.media.video.tracks)) for c in sequence.clips]
    write_reel(parts, sequence.size, sequence.base.rate, out, progress)


def _format(out: Path) -> str:
    return out.suffix.lower()[1:]


def _check_arguments(out: Path, pad: float) -> None:
    if _format(out) not in FORMATS:
        raise UsageError(f"Cannot export to {out.name}. End its name with one of .{', .'.join(FORMATS)}.")
    if not isinstance(pad, Real) or not 0 <= pad < math.inf:
        raise UsageError(f"The pad is a number of seconds, 0 or more, not {pad!r}.")
