"""Taking into a library what `extract` wrote."""

from pathlib import Path

import numpy as np

from timespot.core.channels import PICTURE
from timespot.core.progress import Progress
from timespot.core.report import Report
from timespot.index.leftovers import changing
from timespot.index.plan import settle_report
from timespot.media.discovery.identity import Stamp
from timespot.store import feature_folder
from timespot.store.folder import QUICK, LibraryFolder


def import_features(folder: LibraryFolder, source: Path, report: Report, progress: Progress) -> None:
    """The videos need not be here: indexing them later only notes where they are."""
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
