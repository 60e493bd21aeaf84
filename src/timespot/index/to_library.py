"""Bringing a library up to date with videos or with a folder of their features, doing only what is missing."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np

from timespot.core.progress import Progress, Report
from timespot.core.spans import PICTURE, SPEECH
from timespot.index.extractors.base import Extractor, Hearing
from timespot.index.extractors.picture import PictureExtractor, QuickExtractor
from timespot.index.intake import Intake, Places, record
from timespot.index.leftovers import changing
from timespot.index.loop import Destination, Run, Withdrawn, settle_report
from timespot.media.discovery.identity import Stamp, VideoFile
from timespot.media.discovery.kinds import SOUND_SUFFIXES
from timespot.store import feature_folder
from timespot.store.folder import QUICK, LibraryFolder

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

    @contextmanager
    def writing(self, file: VideoFile) -> Iterator[None]:
        with self._folder.writing():
            if all(place.path != str(file.video.path) for place in self._folder.catalogue.places_of(file.fingerprint)):
                raise Withdrawn
            yield

    def settle(self, file: VideoFile, *, succeeded: bool) -> None:
        if self.channel == PICTURE and succeeded:
            record(self._folder, file)
        elif self.channel in (PICTURE, QUICK) and not succeeded:
            self._folder.catalogue.remove([(str(file.video.path), file.fingerprint)])
            if not self._folder.catalogue.places_of(file.fingerprint):
                self._folder.tracks(QUICK).remove(file.fingerprint)
                self._folder.recordings.remove([file.fingerprint])


def index_videos(
    folder: LibraryFolder, intake: Intake, extractors: dict[str, Extractor], run: Run, *, quick: bool
) -> None:
    """Give every video each of those channels' tracks, one channel after another; or only its quick pass."""
    if isinstance(picture := extractors.get(PICTURE), PictureExtractor):
        picture.known_rows = folder.pictures.coarse
        extractors = {QUICK: QuickExtractor(picture)} | ({} if quick else extractors)
    for batch in intake.take_in(extractors):
        if isinstance(picture, PictureExtractor):
            picture.seconds = math.inf  # more is to come, so the fastest tower is worth preparing
            destination = _LibraryTracks(folder, QUICK, first := extractors[QUICK], batch)
            with changing(folder):
                run.extract(
                    [(file, first.blocks) for file in run.missing(destination.wanted(), destination)], destination
                )
    places = intake.places(intake.paths)
    with changing(folder) if folder.encoder else nullcontext():
        with folder.writing() if folder.encoder else nullcontext():
            folder.recordings.fill_in()
        for name, each in extractors.items():
            for extractor, own in _by_hearing(folder, each, places) if name == SPEECH else [(each, places)]:
                destination = _LibraryTracks(folder, name, extractor, own)
                missing = run.missing(destination.wanted(), destination)
                if name == QUICK and picture:
                    picture.seconds = extractor.seconds
                    if extractor.seconds < _WORTH_A_QUICK_PASS and not quick:
                        continue
                run.extract([(file, extractor.blocks) for file in missing], destination)
        intake.finish()
    settle_report(run.report, map(str, intake.paths))


def _by_hearing(folder: LibraryFolder, extractor: Extractor, places: Places) -> Iterator[tuple[Extractor, Places]]:
    """Each video is heard as the library remembers for the first of its places that has a say."""
    settings, groups = folder.settings, defaultdict[Hearing, dict[str, Sequence[Path]]](dict)
    for content, paths in places.items():
        groups[Hearing(**next(filter(None, (settings.hearing_at(str(path)) for path in paths)), {}))][content] = paths
    for hearing, own in groups.items():
        yield extractor if hearing == extractor.hearing else replace(extractor, hearing=hearing), own


def import_features(folder: LibraryFolder, source: Path, report: Report, progress: Progress) -> None:
    """Take in what `extract` wrote. The videos need not be here: indexing them later only notes where they are."""
    manifest, videos = feature_folder.read_manifest(source), feature_folder.finished_videos(source)
    folder.start(manifest["encoder"], manifest["stride"], manifest.get("identity"))
    with changing(folder), folder.writing():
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
        folder.recordings.save(feature_folder.read_tags(source, contents := folder.contents()))
        back = (each for each in folder.identities.all().values() if each.erased and each.content in contents)
        folder.identities.save([replace(each, erased=False) for each in back])
    settle_report(report, (video.path for video in videos))
