"""Videos to a folder of features that record their encoder and stride."""

import logging
import shutil
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from timespot.core.arguments import naming_wrong_types
from timespot.core.encoder import Precision
from timespot.core.files import PathLike, as_path, as_paths, write_json
from timespot.core.progress import Progress, Report, silent
from timespot.core.rows import kept_stride
from timespot.core.spans import PICTURE, SPEECH
from timespot.index.extractors import checked_extractors
from timespot.index.extractors.base import Extractor, Hearing, Origin
from timespot.index.feature_folders.cluster import cluster_tasks
from timespot.index.loop import Destination, Run, settle_report
from timespot.media.discovery.identity import VideoFile
from timespot.media.discovery.walk import look_through
from timespot.models.encoder.registry import encoder_spec, recorded_name
from timespot.models.encoder.spec import DEFAULT_ENCODER
from timespot.store import feature_folder as stored
from timespot.store.tracks import Tracks, locked

log = logging.getLogger(__name__)


class _Pictures(Destination):
    def __init__(self, folder: Path, extractor: Extractor) -> None:
        super().__init__(PICTURE, extractor, Tracks(folder, folder / ".unfinished" / extractor.precision))
        self._finished = {video.name: video for video in stored.finished_videos(folder)}
        self._names = stored.Names(folder, self._finished.values())

    def has(self, content: str, path: Path) -> bool:
        found = self._finished.get(self._names.given(path, content))
        return found is not None and found.fingerprint == content

    def write(self, file: VideoFile, rows: np.ndarray, origin: Origin) -> None:
        name = self._names.given(path := file.video.path, file.fingerprint)
        if old := self._finished.get(name):
            kept = stored.set_aside(self.tracks.folder, old)
            log.warning("%s held another video before. That one's features are now in %s.", path, kept)
        record = stored.Extracted(name, str(path), file.fingerprint, file.video.duration)
        stored.write_video(self.tracks.folder, record, rows, origin)


class _OtherTracks(Destination):
    def write(self, file: VideoFile, rows: np.ndarray, origin: Origin) -> None:
        about = {"path": str(file.video.path), "duration": file.video.duration}
        write_json(self.tracks.folder / f"{file.fingerprint}.json", about)
        super().write(file, rows, origin)


@naming_wrong_types
def extract(
    paths: PathLike | Iterable[PathLike],
    out: PathLike,
    *,
    encoder: str | None = None,
    stride: float | None = None,
    precision: Precision = "auto",
    channels: str | Iterable[str] = PICTURE,
    speech_model: str | None = None,
    language: str | None = None,
    words: str | None = None,
    ray: str | None = None,
    progress: Progress = silent,
) -> Report:
    """Encode the videos that a folder of features lacks. A stopped run resumes.

    Args:
        paths: Videos, or folders to look through.
        out: The folder. `train`, `predict` and `Library.index` read it.
        encoder: As for `Library.index`. By default the one that `out` records, or else SigLIP 2.
        stride: Seconds from one row to the next. By default what `out` records, or else the encoder's own.
        precision: "auto" is the fastest here, and may blend rows that hardly change; or "int8", "half" or "fp32".
        channels: Which of "picture", "speech" and "screen" to extract.
        speech_model: A Whisper id or folder.
        language: The language that is spoken, such as "en". By default it is detected.
        words: Your own terms, with commas between, as they should be spelled.
        ray: A Ray cluster's address, or "local" to start one.
        progress: Called with what is being done, how much is done, and the total.

    Returns:
        What became of each video. A bad one is reported there, not raised.

    Example:
        >>> report = timespot.extract("footage", "features")
    """
    report, manifest = Report(), stored.read_manifest(folder := as_path(out))
    name, stride = (
        recorded_name(encoder or manifest.get("encoder") or DEFAULT_ENCODER),
        kept_stride(manifest.get("stride"), stride, folder),
    )
    extractors = checked_extractors(channels, name, precision, Hearing(speech_model, language, words), stride)
    found = look_through(as_paths(paths), sounds=SPEECH in extractors)
    videos, report.skipped = found.in_order(), found.skipped
    run = Run(report, progress, sounds=SPEECH in extractors)
    stored.start_folder(folder, name, encoder_spec(name, stride).stride)
    with locked(folder / ".lock", f"Another run is extracting into {folder}; waiting for it."):
        for file in run.opened(videos):
            stored.write_tags(folder, file.fingerprint, file.video.tags)
        for channel, extractor in extractors.items():
            tracks = Tracks.of(folder, channel)
            to = _Pictures(folder, extractor) if channel == PICTURE else _OtherTracks(channel, extractor, tracks)
            missing = run.missing(videos, to)
            here = [(file, extractor.blocks) for file in missing]
            run.extract(here if ray is None or not missing else cluster_tasks(ray, replace(extractor), missing), to)
        for leftover in (*folder.glob(".*.part"), *folder.glob("tags/.*.part"), *folder.glob("tracks/*/.*.part")):
            leftover.unlink()
        if not report.failed:
            shutil.rmtree(folder / ".unfinished", ignore_errors=True)
    settle_report(report, map(str, videos))
    return report
