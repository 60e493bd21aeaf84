"""The one loop that extracts tracks, block by block, so that a stopped run resumes inside a video."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Protocol

import numpy as np

from timespot.core.progress import Progress
from timespot.core.report import BadVideo, Report, attempt, remark
from timespot.index.extractors.base import Block, Extractor, LeftOut, Origin
from timespot.media.discovery.identity import Stamp, VideoFile
from timespot.store.tracks import Draft, locked

log = logging.getLogger(__name__)

Blocks = Callable[[VideoFile, Sequence[np.ndarray]], Iterator[Block]]
Task = tuple[VideoFile, Blocks]
"""A video, and where its blocks come from: an extractor's `blocks`, or a cluster's result."""


class Destination(Protocol):
    """Where one channel's finished tracks go."""

    drafts: Path

    def has(self, file: VideoFile) -> bool: ...

    def write(self, file: VideoFile, rows: np.ndarray, origin: Origin) -> None: ...

    def settle(self, file: VideoFile, *, succeeded: bool) -> None:
        """Called once the track is there or has failed."""
        return


def extract_tracks(
    tasks: Iterable[Task], extractor: Extractor, destination: Destination, report: Report, progress: Progress
) -> None:
    """Run the tasks, which are the extractor's. A bad video is reported and the rest are done."""
    before, seconds, told = 0.0, extractor.seconds, set[str]()
    for file, blocks in tasks:
        path, duration = file.video.path, file.video.duration
        claim = destination.drafts / f"{file.fingerprint}.lock"
        with attempt(report, path), locked(claim, f"Another process is indexing {path}; waiting for it."):
            draft = Draft(destination.drafts / file.fingerprint)
            try:
                if not destination.has(file):  # else it is a copy, or another process did it while we waited
                    reached = _extract(file, blocks, extractor, draft, destination)
                    for until in chain([0.0], reached):  # the first block may be long in coming
                        progress(f"{extractor.activity} {path.name}", before + min(until, duration), seconds)
                    report.done.append(str(path))
                    before += duration
            except LeftOut as why:  # the draft is kept, and the next run goes on with it
                if file.video.only_sound:
                    raise BadVideo(f"{path} is not indexed. {why}") from why
                if str(why) not in told:
                    log.warning("%s", why)
                told.add(str(why))
                remark(report, path, str(why))
                continue
            except BadVideo:
                if path.exists():  # else its drive may come back, and the work so far still holds
                    draft.discard()
                destination.settle(file, succeeded=False)
                before += duration
                raise
            draft.discard()
            destination.settle(file, succeeded=True)


def _extract(file: VideoFile, blocks: Blocks, extractor: Extractor, draft: Draft, to: Destination) -> Iterator[float]:
    """Finish the draft and store the track. Yields the seconds that it has reached."""
    if draft.blocks and not extractor.can_resume(file, draft.blocks):
        draft.discard()
    for block in blocks(file, tuple(draft.blocks)):
        draft.append(block.rows, block.origin)
        yield block.until
    if Stamp.of(file.video.path) != file.stamp:
        raise BadVideo(f"{file.video.path} changed while it was being read. Try again when it is complete.")
    to.write(file, np.concatenate(draft.blocks), draft.origin)
