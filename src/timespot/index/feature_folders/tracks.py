"""One channel's tracks in a folder that `extract` wrote, other than the picture's: FINGERPRINT.npy and .json."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from timespot.core.errors import TimespotError
from timespot.core.files import read_json, write_json
from timespot.index.extractors.base import Extractor, Origin
from timespot.media.discovery.identity import VideoFile
from timespot.store.feature_folder import Extracted
from timespot.store.tracks import Tracks

log = logging.getLogger(__name__)


class ExtractedTracks:
    """With an extractor, it is a destination for its tracks."""

    def __init__(self, folder: Path, extractor: Extractor | None = None) -> None:
        self.channel, self.drafts, self._extractor = folder.name, folder / "unfinished", extractor
        self._tracks = Tracks(folder, self.drafts)

    def has(self, file: VideoFile) -> bool:
        track = self._tracks.mapped(file.fingerprint)
        return track is not None and (not self._extractor or self._extractor.is_current(file.video.path, track))

    def write(self, file: VideoFile, rows: np.ndarray, origin: Origin) -> None:
        record = {"path": str(file.video.path), "duration": file.video.duration}
        write_json(self._tracks.folder / f"{file.fingerprint}.json", record)
        self._tracks.write(file.fingerprint, rows)

    def settle(self, file: VideoFile, *, succeeded: bool) -> None:
        """A folder has no catalogue to update."""

    def finished(self) -> Iterator[tuple[Extracted, np.ndarray]]:
        for content in sorted(self._tracks.stamps()):
            try:
                record, rows = read_json(self._tracks.folder / f"{content}.json"), self._tracks.mapped(content)
                file = Extracted(content, record["path"], content, record["duration"])
            except (TimespotError, KeyError):
                rows = None
            if rows is None:
                log.warning("%s is damaged.", self._tracks.folder / f"{content}.npy")
            else:
                yield file, rows
