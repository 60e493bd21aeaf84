"""Taking into a library what `extract` wrote."""

from pathlib import Path

import numpy as np

from timespot.core.channels import PICTURE
from timespot.core.progress import Progress
from timespot.core.report import Report
from timespot.index.feature_folders.tags import read_extracted_tags
from timespot.index.feature_folders.tracks import ExtractedTracks
from timespot.media.discovery.identity import Stamp
from timespot.store import feature_folder as extracted
from timespot.store.folder import QUICK, LibraryFolder
from timespot.store.leftovers import changing


def import_features(folder: LibraryFolder, source: Path, report: Report, progress: Progress) -> None:
    """The videos need not be here: indexing them later only notes where they are."""
    manifest = extracted.read_manifest(source)
    folder.start(manifest["encoder"], manifest["stride"])
    with changing(folder):
        _import_pictures(folder, source, report, progress)
        _import_other_tracks(folder, source, report)
        folder.recordings.save(read_extracted_tags(source, {e.fingerprint for e in folder.catalogue.every_place()}))


def _import_pictures(folder: LibraryFolder, source: Path, report: Report, progress: Progress) -> None:
    videos, known, tracks = extracted.finished_videos(source), folder.catalogue.ready_contents(), folder.tracks(PICTURE)
    for number, video in enumerate(videos):
        progress("Copying features", number, len(videos))
        if video.fingerprint in known and tracks.has(video.fingerprint):
            report.unchanged.append(video.path)
            continue
        tracks.write(video.fingerprint, extracted.rows_of(source, video).astype(np.float16))
        folder.catalogue.record(video.path, video.fingerprint, video.duration, Stamp(0, 0), ready=True)
        folder.tracks(QUICK).remove(video.fingerprint)
        report.done.append(video.path)


def _import_other_tracks(folder: LibraryFolder, source: Path, report: Report) -> None:
    """One that the library already has stays, since it may come from corrected subtitles."""
    known = {entry.fingerprint for entry in folder.catalogue.every_place()}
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
