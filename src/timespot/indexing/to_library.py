"""Bringing a library up to date with files, doing only what is missing."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from timespot.channels.base import Extractor
from timespot.channels.picture_rows import PictureExtractor, QuickExtractor
from timespot.common.progress import Progress
from timespot.common.report import Report, attempt
from timespot.datasets import features as extracted
from timespot.encoders.spec import encoder_spec
from timespot.indexing.extracted_tags import read_extracted_tags
from timespot.indexing.extracted_tracks import ExtractedTracks
from timespot.indexing.loop import extract_tracks
from timespot.indexing.plan import settle_report, usable_file
from timespot.media.discover import SOUND_SUFFIXES
from timespot.media.identity import Stamp, VideoFile
from timespot.store.folder import PICTURE, QUICK, SPEECH, LibraryFolder

_WORTH_A_QUICK_PASS = 120.0  # seconds of new video, below which the full pass is over as soon


class _LibraryTracks:
    """Only the picture decides whether the catalogue lists a video."""

    def __init__(self, folder: LibraryFolder, channel: str, extractor: Extractor) -> None:
        self._folder, self._channel, self._tracks = folder, channel, folder.tracks(channel)
        self.extractor, self.drafts = extractor, self._tracks.drafts

    def holds(self, path: Path, content: str) -> bool:
        if self._channel == QUICK and self._folder.tracks(PICTURE).has(content):
            return True
        track = self._tracks.mapped(content)
        return track is not None and self.extractor.is_current(path, track)

    def has(self, file: VideoFile) -> bool:
        return self.holds(file.video.path, file.fingerprint) or (file.video.only_sound and self._channel != SPEECH)

    def write(self, file: VideoFile, rows: np.ndarray) -> None:
        self._tracks.write(file.fingerprint, rows)

    def settle(self, file: VideoFile, *, succeeded: bool) -> None:
        if self._channel == PICTURE and succeeded:
            _record(self._folder, file)
        elif self._channel in (PICTURE, QUICK) and not succeeded:
            self._folder.tracks(QUICK).remove(file.fingerprint)
            self._folder.catalogue.remove([str(file.video.path)])
            self._folder.recordings.remove(self._folder.catalogue.unused([file.fingerprint]))


def index_videos(
    folder: LibraryFolder,
    paths: Sequence[Path],
    extractors: dict[str, Extractor],
    report: Report,
    progress: Progress,
    *,
    quick: bool = False,
) -> None:
    """Give every video each of those channels' tracks, one channel after another; or only its quick pass."""
    if isinstance(picture := extractors.get(PICTURE), PictureExtractor):
        picture.known_rows = folder.coarse.of
        extractors = {QUICK: QuickExtractor(picture)} | ({} if quick else extractors)
    destinations = {name: _LibraryTracks(folder, name, extractor) for name, extractor in extractors.items()}
    known, files, outcome = {entry.path: entry for entry in folder.searchable()}, [], Report(failed=report.failed)
    for number, path in enumerate(paths):
        progress("Checking files", number, len(paths))
        with attempt(report, path):
            entry, is_sound = known.get(str(path)), path.suffix.lower() in SOUND_SUFFIXES
            wanted = [each for name, each in destinations.items() if name == SPEECH or not is_sound]
            untouched = entry and entry.stamp == Stamp.of(path) and (quick or not entry.coarse)
            if not (entry and untouched and all(each.holds(path, entry.fingerprint) for each in wanted)):
                files.append(usable_file(path, extractors))
    if files:
        encoder = next(iter(extractors.values())).encoder
        folder.start(encoder, encoder_spec(encoder).stride)
    # Record all before dropping any: two files may have swapped names.
    folder.drop_unused([replaced for file in files for replaced in _record(folder, file)])
    folder.recordings.save({file.fingerprint: file.video.tags for file in files})
    folder.recordings.fill_in(progress)
    for name, destination in destinations.items():
        missing = [file for file in files if not destination.has(file) and str(file.video.path) not in report.failed]
        extractor = destination.extractor
        extractor.seconds = sum(file.video.duration for file in missing)
        if name == QUICK and picture:
            picture.seconds = extractor.seconds
            if extractor.seconds < _WORTH_A_QUICK_PASS and not quick:
                continue
        extract_tracks([(file, extractor.blocks) for file in missing], extractor, destination, outcome, progress)
    settle_report(report, paths, outcome)


def _record(folder: LibraryFolder, file: VideoFile) -> list[str]:
    ready = folder.tracks(PICTURE).has(file.fingerprint)
    path, content = str(file.video.path), file.fingerprint
    replaced = folder.catalogue.record(path, content, file.video.duration, file.stamp, ready=ready)
    if ready:
        folder.tracks(QUICK).remove(content)
    return replaced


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
        folder.tracks(QUICK).remove(video.fingerprint)
        report.done.append(video.path)
    _import_other_tracks(folder, source, report)
    folder.recordings.save(read_extracted_tags(source, {entry.fingerprint for entry in folder.catalogue.entries()}))


def _import_other_tracks(folder: LibraryFolder, source: Path, report: Report) -> None:
    """One that the library already has stays, since it may come from corrected subtitles."""
    known = {entry.fingerprint for entry in folder.catalogue.entries()}
    for extracted_tracks in map(ExtractedTracks, source.glob("tracks/*/")):
        tracks = folder.tracks(extracted_tracks.channel)
        for file, rows in extracted_tracks.finished():
            if not tracks.has(file.fingerprint):
                tracks.write(file.fingerprint, rows)
                if file.fingerprint not in known:
                    known.add(file.fingerprint)
                    folder.catalogue.record(file.path, file.fingerprint, file.duration, Stamp(0, 0), ready=False)
                report.unchanged[:] = [path for path in report.unchanged if path != file.path]
                report.done += [file.path] * (file.path not in report.done)
