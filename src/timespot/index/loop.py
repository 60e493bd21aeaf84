"""The one loop that extracts tracks, block by block, so that a stopped run resumes inside a video."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np

from timespot.core.progress import BadVideo, Progress, Report
from timespot.core.spans import SPEECH
from timespot.index.extractors.base import Block, Extractor, LeftOut, Origin
from timespot.media.discovery.identity import Stamp, VideoFile
from timespot.store.tracks import Draft, Tracks, locked

log = logging.getLogger(__name__)

FORGOTTEN = "forgotten; to have it back, index it by the name of its file, or of the folder that was forgotten"
CHANGED = "{} changed while it was being read. Try again when it is complete."

Blocks = Callable[[VideoFile, Sequence[np.ndarray]], Iterator[Block]]
Task = tuple[VideoFile, Blocks]
"""A video, and where its blocks come from: an extractor's `blocks`, or a cluster's result."""


class Withdrawn(Exception):
    """The video is no longer wanted where its track was to go."""


@dataclass
class Destination:
    """Where one channel's finished tracks go."""

    channel: str
    extractor: Extractor
    tracks: Tracks

    def has(self, content: str, path: Path) -> bool:
        track = self.tracks.mapped(content)
        return track is not None and self.extractor.is_current(path, track)

    def writing(self, file: VideoFile) -> AbstractContextManager[object]:
        """Held while anything of the video is stored. It may raise `Withdrawn`."""
        return nullcontext()

    def write(self, file: VideoFile, rows: np.ndarray, origin: Origin) -> None:
        self.tracks.write(file.fingerprint, rows)

    def settle(self, file: VideoFile, *, succeeded: bool) -> None:
        """Called once the track is there or has failed."""


class Run:
    """One of `index` or `extract`. It opens each file once, if at all. A bad one is reported, and the rest are done."""

    def __init__(self, report: Report, progress: Progress, *, sounds: bool) -> None:
        self.report, self.progress, self._takes_sounds = report, progress, sounds
        self._opened, self._warn_once = dict[Path, VideoFile](), cache(log.warning)
        self.known: dict[Path, tuple[Stamp, str]] = {}
        """For the files that a library has recognised, how they were then, and their videos' contents."""

    def opened(self, paths: Iterable[Path]) -> Iterator[VideoFile]:
        for path in paths:
            if path not in self._opened and str(path) not in self.report.failed:
                with self.attempt(path):
                    file = self._opened[path] = VideoFile.of(path)
                    if file.video.only_sound and not self._takes_sounds:
                        remedy = "It is transcribed if speech is among the channels."
                        raise BadVideo(f"{path} has no video, only audio.", remedy)
                    if path in self.known and self.known[path][0] != file.stamp:
                        raise BadVideo(CHANGED.format(path))
                    self._remark(path, *file.video.warnings)
            if str(path) not in self.report.failed:
                file = self._opened[path]
                yield replace(file, fingerprint=self.known[path][1]) if path in self.known else file

    def missing(self, paths: Iterable[Path], to: Destination) -> list[VideoFile]:
        """Those that lack the channel's track. Its extractor is told their length."""
        usable = (file for file in self.opened(paths) if to.channel == SPEECH or not file.video.only_sound)
        files = [file for file in usable if not to.has(file.fingerprint, file.video.path)]
        to.extractor.seconds = sum({file.fingerprint: file.video.duration for file in files}.values())
        return files

    def extract(self, tasks: Iterable[Task], to: Destination) -> None:
        before, seconds = 0.0, to.extractor.seconds
        for file, blocks in tasks:
            path, duration = file.video.path, file.video.duration
            claim = to.tracks.drafts / f"{file.fingerprint}.lock"
            with self.attempt(path), locked(claim, f"Another process is indexing {path}; waiting for it."):
                draft, label = Draft(to.tracks.drafts / file.fingerprint), f"{to.extractor.activity} {path.name}"
                try:
                    if not to.has(file.fingerprint, path):  # else it is a copy, or another process did it meanwhile
                        with to.writing(file):  # no work is begun on a video that has been forgotten meanwhile
                            pass
                        for until in chain([0.0], _finish(draft, file, blocks, to)):  # the first block may be slow
                            self.progress(label, before + min(until, duration), seconds)
                        self.report.done.append(str(path))
                        before += duration
                except LeftOut as why:  # the draft is kept, and the next run goes on with it
                    if file.video.only_sound:
                        raise BadVideo(f"{path} is not indexed. {why}") from why
                    self._warn_once("%s", str(why))
                    self._remark(path, str(why))
                    continue
                except BadVideo:
                    if path.exists():  # else its drive may come back, and the work so far still holds
                        draft.discard()
                        with to.writing(file):
                            to.settle(file, succeeded=False)
                    before += duration
                    raise
                draft.discard()
                with to.writing(file):
                    to.settle(file, succeeded=True)

    @contextmanager
    def attempt(self, path: Path) -> Iterator[None]:
        """Record a fault in this file, and go on."""
        try:
            yield
        except Withdrawn:
            self.report.skipped[str(path)] = FORGOTTEN
        except BadVideo as error:
            self.report.failed[str(path)] = str(error)
            log.warning("%s", error)

    def _remark(self, path: Path, *warnings: str) -> None:
        """Record warnings that have been logged."""
        if warnings:
            self.report.warnings[str(path)] = list(dict.fromkeys([*self.report.warnings.get(str(path), ()), *warnings]))


def _finish(draft: Draft, file: VideoFile, blocks: Blocks, to: Destination) -> Iterator[float]:
    """Make the rest of a track, and store it. Yields the seconds that it has reached."""
    if draft.blocks and not to.extractor.can_resume(file, draft.blocks):
        draft.discard()
    for block in blocks(file, tuple(draft.blocks)):
        with to.writing(file):
            draft.append(block.rows, block.origin)
            draft.reach(block.until)
        yield block.until
    if not file.is_intact():
        raise BadVideo(CHANGED.format(file.video.path))
    with to.writing(file):
        to.write(file, np.concatenate(draft.blocks), draft.origin)


def settle_report(report: Report, paths: Iterable[str]) -> None:
    """Leave each path in one list. Until now, `done` has had it for each track that was made."""
    entered = {*report.failed, *report.skipped}
    report.done[:] = [path for path in dict.fromkeys(report.done) if path not in entered]
    entered.update(report.done)
    report.unchanged[:] = [path for path in dict.fromkeys([*report.unchanged, *paths]) if path not in entered]
