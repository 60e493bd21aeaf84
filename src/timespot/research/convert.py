"""Rewriting annotations in timespot's own format."""

import logging
from pathlib import Path
from typing import get_args

from timespot.core.arguments import naming_wrong_types
from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import Files, PathLike, as_paths, write_jsonl
from timespot.core.outputs import Output, has_content
from timespot.research.datasets import Query, grouped, read_annotations
from timespot.research.datasets.formats import MadSpans
from timespot.research.datasets.query import split_by_video

log = logging.getLogger(__name__)


@naming_wrong_types
def convert(
    annotations: Files,
    out: PathLike,
    *,
    hold_out: tuple[float, float] | None = None,
    distinct: bool = False,
    mad_spans: MadSpans | None = None,
    force: bool = False,
) -> int:
    """Write annotations as native JSON Lines, and return how many.

    Args:
        annotations: One or more files, in any format that the manual lists.
        out: The .jsonl file.
        hold_out: The shares of the videos that become val and test.
        distinct: Drop val and test sentences that have an equivalent in their video, as the CliMer paper does.
        mad_spans: Which of MAD's spans to keep: "ext_timestamps", the default, or "timestamps", which CONE uses.
        force: Replace `out` whatever it holds.
    """
    if mad_spans not in (None, *get_args(MadSpans)):
        raise UsageError(f"MAD's spans are {' or '.join(get_args(MadSpans))}, not {mad_spans!r}.")
    output, annotations = Output(Path(out), "convert", force), as_paths(annotations)
    output.check(annotations)
    read = read_annotations(annotations, mad_spans=mad_spans)
    queries = read.queries + read.blank  # a submission made from the result must still list the blank ones
    if hold_out is not None:
        if min(hold_out) < 0 or sum(hold_out) >= 1:
            raise UsageError("The val and test shares must not be negative, and must leave something to train on.")
        queries = split_by_video(queries, *hold_out)
    if distinct:
        before, queries = len(queries), _distinct(queries)
        log.info("%d val and test rows dropped: an equivalent sentence is in the same video.", before - len(queries))
    if not queries and has_content(output.path):
        raise TimespotError(f"No query is left to write, so {out} is left as it was.")
    with output.writing() as target:
        write_jsonl(target, (query.to_json() for query in queries))
    return len(queries)


def _distinct(queries: list[Query]) -> list[Query]:
    """Without the val and test sentences that have an equivalent in their video and narration pass."""
    tracks = grouped(queries, "video", "track")
    return [
        query
        for query in queries
        if query.split not in ("val", "test") or sum(map(query.says_the_same, tracks[query.video, query.track])) == 1
    ]
