"""Bringing a library up to date with files, doing only what is missing."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from timespot.channels import CHANNELS
from timespot.common.progress import Progress
from timespot.common.report import Report, attempt
from timespot.datasets import features as extracted
from timespot.encoders.spec import encoder_spec
from timespot.encoders.vision import Precision
from timespot.indexing.loop import extract_tracks
from timespot.media.identity import Stamp, VideoFile
from timespot.store.folder import PICTURE, LibraryFolder


class _LibraryTracks:
    """Only the picture decides whether the catalogue lists a video."""

    activity = "Indexing"

    def __init__(self, folder: LibraryFolder, channel: str) -> None:
        self._folder, self._channel, self._tracks = folder, channel, folder.tracks(channel)
        self.drafts = self._tracks.drafts

    def has(self, file: VideoFile) -> bool:
        return self._tracks.has(file.fingerprint)

    def write(self, file: VideoFile, rows: np.ndarray) -> None:
        self._tracks.write(file.fingerprint, rows)

    def settle(self, file: VideoFile, *, succeeded: bool) -> None:
        if self._channel == PICTURE and succeeded:
            _record(self._folder, file)
        elif self._channel == PICTURE:
            self._folder.catalogue.remove([str(file.video.path)])


def index_videos(
    folder: LibraryFolder, paths: Sequence[Path], encoder: str, precision: Precision, report: Report, progress: Progress
) -> None:
    """Give every video every channel's track, one channel after another."""
    extractors = {channel.name: channel.extractor for channel in CHANNELS if channel.extractor}
    known, files, outcome = {entry.path: entry for entry in folder.catalogue.ready()}, [], Report(failed=report.failed)
    for number, path in enumerate(paths):
        progress("Checking files", number, len(paths))
        with attempt(report, path):
            entry = known.get(str(path))
            untouched = entry and entry.stamp == Stamp.of(path)
            if not (entry and untouched and all(folder.tracks(name).has(entry.fingerprint) for name in extractors)):
                files.append(VideoFile.of(path))
    if files:
        folder.start(encoder, encoder_spec(encoder).stride)
    # Record all before dropping any: two files may have swapped names.
    folder.drop_unused([replaced for file in files for replaced in _record(folder, file)])
    for name, extractor in extractors.items():
        destination = _LibraryTracks(folder, name)
        missing = [file for file in files if not destination.has(file) and str(file.video.path) not in report.failed]
        seconds = sum(file.video.duration for file in missing)
        blocks = extractor(encoder, precision, seconds).blocks
        extract_tracks([(file, blocks) for file in missing], seconds, destination, outcome, progress)
    worked_on = set(outcome.done)
    for name in (name for name in map(str, paths) if name not in report.failed):
        (report.done if name in worked_on else report.unchanged).append(name)


def _record(folder: LibraryFolder, file: VideoFile) -> list[str]:
    ready = folder.tracks(PICTURE).has(file.fingerprint)
    return folder.catalogue.record(str(file.video.path), file.fingerprint, file.video.duration, file.stamp, ready=ready)


def import_features(folder: LibraryFolder, source: Path, report: Report, progress: Progress) -> None:
    """Copy in what `extract` wrote. The videos need not be here: indexing them later only notes where they are."""
    manifest, videos = extracted.read_manifest(source), extracted.finished_videos(source)
    folder.start(manifest["encoder"], manifest["stride"])
    known, tracks = {entry.fingerprint for entry in folder.catalogue.ready()}, folder.tracks(PICTURE)
    for number, video in enumerate(videos):
        progress("Copying features", number, len(videos))
        if video.fingerprint in known and tracks.has(video.fingerprint):
            report.unchanged.append(video.path)
            continue
        tracks.write(video.fingerprint, extracted.rows_of(source, video).astype(np.float16))
        replaced = folder.catalogue.record(video.path, video.fingerprint, video.duration, Stamp(0, 0), ready=True)
        folder.drop_unused(replaced)
        report.done.append(video.path)
