"""Videos to a folder of features that record their encoder and stride."""

import shutil
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from timespot.channels.picture import PictureExtractor
from timespot.common.errors import TimespotError
from timespot.common.files import PathLike, as_paths
from timespot.common.progress import Progress, silent
from timespot.common.report import Report, attempt
from timespot.datasets import features as stored
from timespot.encoders.hub import canonical
from timespot.encoders.spec import DEFAULT_ENCODER, encoder_spec
from timespot.encoders.vision import Precision
from timespot.indexing.cluster import cluster_tasks
from timespot.indexing.loop import extract_tracks
from timespot.media.discover import find_videos
from timespot.media.identity import VideoFile


class _FeatureFolder:
    activity = "Encoding"

    def __init__(self, folder: Path, precision: Precision) -> None:
        self._folder, self.drafts = folder, folder / ".unfinished" / precision
        self._finished = {video.name: video for video in stored.finished_videos(folder)}
        self._owners = {name: video.path for name, video in self._finished.items()}

    def has(self, file: VideoFile) -> bool:
        found = self._finished.get(stored.name_for(file.video.path, self._owners))
        return found is not None and found.fingerprint == file.fingerprint

    def write(self, file: VideoFile, rows: np.ndarray) -> None:
        path = file.video.path
        record = stored.Extracted(stored.name_for(path, self._owners), str(path), file.fingerprint, file.video.duration)
        stored.write_video(self._folder, record, rows)

    def settle(self, file: VideoFile, *, succeeded: bool) -> None:
        """A folder has no catalogue to update."""


def extract(
    paths: PathLike | Iterable[PathLike],
    out: PathLike,
    *,
    encoder: str | None = None,
    precision: Precision = "auto",
    ray: str | None = None,
    progress: Progress = silent,
) -> Report:
    """Encode the videos that a folder of features lacks. A stopped run resumes.

    Args:
        paths: Videos, or folders to look through.
        out: The folder. `train`, `predict` and `Library.index` read it.
        encoder: A model id or folder. By default the one that `out` records, or else SigLIP 2.
        precision: "auto" is the fastest here; or "int8", "half" or "fp32".
        ray: A Ray cluster's address, or "local" to start one.
        progress: Called with what is being done, how much is done, and the total.

    Returns:
        What became of each video. A bad one is reported there, not raised.

    Example:
        >>> report = timespot.extract("footage", "features")
    """
    folder, videos, report = Path(out), find_videos(as_paths(paths)), Report()
    name = canonical(encoder or stored.read_manifest(folder).get("encoder") or DEFAULT_ENCODER)
    stored.start_folder(folder, name, encoder_spec(name).stride)
    try:
        with FileLock(folder / ".lock", timeout=0):
            destination, missing = _FeatureFolder(folder, precision), []
            for path in videos:
                with attempt(report, path):
                    if destination.has(file := VideoFile.of(path)):
                        report.unchanged.append(str(path))
                    else:
                        missing.append(file)
            extractor = PictureExtractor(name, precision, sum(file.video.duration for file in missing))
            here = [(file, extractor.blocks) for file in missing]
            tasks = here if ray is None or not missing else cluster_tasks(ray, extractor, missing)
            extract_tracks(tasks, extractor.seconds, destination, report, progress)
            if not report.failed:
                shutil.rmtree(destination.drafts.parent, ignore_errors=True)
    except Timeout as error:
        raise TimespotError(f"Another run is extracting into {folder}.") from error
    return report
