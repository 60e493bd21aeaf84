"""Bringing a library up to date with videos or with a folder of their features, doing only what is missing."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from timespot.core.progress import Progress, Report
from timespot.core.rows import row_count
from timespot.core.spans import PICTURE, SPEECH
from timespot.index.extractors.base import Extractor
from timespot.index.extractors.picture import PictureExtractor, QuickExtractor
from timespot.index.forgetting import drop_places, drop_tracks
from timespot.index.leftovers import changing
from timespot.index.loop import Destination, Run, settle_report
from timespot.media.discovery.identity import Stamp, VideoFile
from timespot.media.discovery.kinds import SOUND_SUFFIXES
from timespot.models.encoder.spec import encoder_spec
from timespot.store import feature_folder
from timespot.store.catalogue import by_content
from timespot.store.folder import QUICK, LibraryFolder

log = logging.getLogger(__name__)

Places = Mapping[str, Sequence[Path]]
"""By content, the paths of a run that hold it."""

_ROWS_APART = 3  # by which two measurements of a length may differ
_WORTH_A_QUICK_PASS = 120.0  # seconds of new video, below which the full pass is over as soon


class _LibraryTracks(Destination):
    """Only the picture decides whether the catalogue lists a video."""

    def __init__(self, folder: LibraryFolder, channel: str, extractor: Extractor, places: Places) -> None:
        super().__init__(channel, extractor, folder.tracks(channel))
        self._folder = folder
        self._places = {content: extractor.preferred_first(paths) for content, paths in places.items()}

    def has(self, content: str, path: Path) -> bool:
        is_needless = self.channel == QUICK and self._folder.tracks(PICTURE).has(content)
        return is_needless or super().has(content, self._places[content][0])

    def wanted(self) -> Iterator[Path]:
        """Every place of each video that lacks its track: if one cannot be read, the next may."""
        for paths in (paths for content, paths in self._places.items() if not self.has(content, paths[0])):
            yield from (p for p in paths if self.channel == SPEECH or p.suffix.lower() not in SOUND_SUFFIXES)

    def settle(self, file: VideoFile, *, succeeded: bool) -> None:
        if self.channel == PICTURE and succeeded:
            _record(self._folder, file)
        elif self.channel in (PICTURE, QUICK) and not succeeded:
            self._folder.catalogue.remove([(str(file.video.path), file.fingerprint)])
            if file.fingerprint not in by_content(self._folder.catalogue.every_place()):
                self._folder.tracks(QUICK).remove(file.fingerprint)
                self._folder.recordings.remove([file.fingerprint])


def index_videos(
    folder: LibraryFolder, paths: Sequence[Path], extractors: dict[str, Extractor], run: Run, *, quick: bool
) -> None:
    """Give every video each of those channels' tracks, one channel after another; or only its quick pass."""
    if isinstance(picture := extractors.get(PICTURE), PictureExtractor):
        picture.known_rows = folder.pictures.coarse
        extractors = {QUICK: QuickExtractor(picture)} | ({} if quick else extractors)
    places, new = _identify(folder, paths, extractors, run)
    if new:
        encoder = next(iter(extractors.values())).encoder
        folder.start(encoder, encoder_spec(encoder).stride)
    with changing(folder) if folder.encoder else nullcontext():
        _catalogue(folder, new)
        folder.recordings.fill_in()
        for name, extractor in extractors.items():
            destination = _LibraryTracks(folder, name, extractor, places)
            missing = run.missing(destination.wanted(), destination)
            if name == QUICK and picture:
                picture.seconds = extractor.seconds
                if extractor.seconds < _WORTH_A_QUICK_PASS and not quick:
                    continue
            run.extract([(file, extractor.blocks) for file in missing], destination)
    settle_report(run.report, map(str, paths))


def import_features(folder: LibraryFolder, source: Path, report: Report, progress: Progress) -> None:
    """Take in what `extract` wrote. The videos need not be here: indexing them later only notes where they are."""
    manifest, videos = feature_folder.read_manifest(source), feature_folder.finished_videos(source)
    folder.start(manifest["encoder"], manifest["stride"])
    with changing(folder):
        ready, pictures = folder.catalogue.ready_contents(), folder.tracks(PICTURE)
        for number, video in enumerate(videos):
            progress("Copying features", number, len(videos))
            if video.fingerprint not in ready or not pictures.has(video.fingerprint):
                pictures.write(video.fingerprint, feature_folder.rows_of(source, video).astype(np.float16))
                folder.catalogue.record(video.path, video.fingerprint, video.duration, Stamp(0, 0), ready=True)
                folder.tracks(QUICK).remove(video.fingerprint)
                report.done.append(video.path)
        listed = {entry.fingerprint for entry in folder.catalogue.every_place()}
        for channel, video, rows in feature_folder.finished_tracks(source):
            if video.fingerprint not in listed:
                folder.catalogue.record(video.path, video.fingerprint, video.duration, Stamp(0, 0), ready=False)
            if not folder.tracks(channel).has(video.fingerprint):  # its own may come from corrected subtitles
                folder.tracks(channel).write(video.fingerprint, rows)
                report.done.append(video.path)
        folder.recordings.save(feature_folder.read_tags(source, folder.contents()))
    settle_report(report, (video.path for video in videos))


def _identify(
    folder: LibraryFolder, paths: Sequence[Path], channels: Iterable[str], run: Run
) -> tuple[Places, list[VideoFile]]:
    """Where each video lies among the paths; and the files that are new, changed, or lack a track, opened anew."""
    known = {entry.path: entry for entry in folder.catalogue.recorded()}
    places, new, finished = defaultdict[str, list[Path]](list), [], folder.pictures.stamps()
    others = [folder.tracks(channel).stamps() for channel in channels if channel not in (QUICK, PICTURE)]
    for number, path in enumerate(paths):
        run.progress("Checking files", number, len(paths))
        entry = known.get(str(path))
        is_settled = entry and entry.ready == (entry.fingerprint in finished) and entry.is_untouched()
        if entry and is_settled and all(entry.fingerprint in tracks for tracks in others):
            places[entry.fingerprint].append(path)
            continue
        for file in run.opened([path]):
            places[file.fingerprint].append(path)
            new.append(file)
    return places, new


def _catalogue(folder: LibraryFolder, files: Sequence[VideoFile]) -> None:
    """A recording that has grown keeps its notes. Any other video that a path held is kept, for when it returns."""
    before = {entry.path: entry for entry in folder.catalogue.recorded()} if files else {}
    for file in files:
        if (old := before.get(str(file.video.path))) and old.has_grown():
            has_copy = any(e.fingerprint == old.fingerprint and not e.has_grown() for e in before.values())
            folder.notes.pass_on(old.fingerprint, file.fingerprint, keep=has_copy)
            if not has_copy:
                folder.collections.pass_on(old.fingerprint, file.fingerprint)
            drop_places(folder, [old])
        if _misfits(folder, file):
            log.info("The features of %s do not fit its length, so it is indexed again.", file.video.path)
            drop_tracks(folder, [file.fingerprint])
        _record(folder, file)
    folder.recordings.save({file.fingerprint: file.video.tags for file in files})


def _misfits(folder: LibraryFolder, file: VideoFile) -> bool:
    rows = folder.tracks(PICTURE).mapped(file.fingerprint)
    return rows is not None and abs(len(rows) - row_count(file.video.duration, folder.stride)) > _ROWS_APART


def _record(folder: LibraryFolder, file: VideoFile) -> None:
    ready = folder.tracks(PICTURE).has(file.fingerprint)
    folder.catalogue.record(str(file.video.path), file.fingerprint, file.video.duration, file.stamp, ready=ready)
    if ready:
        folder.tracks(QUICK).remove(file.fingerprint)
