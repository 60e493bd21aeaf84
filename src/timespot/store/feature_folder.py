"""The folder of features that `extract` writes, and that `index`, `train` and `predict` read.

timespot-features.json              the encoder and stride
NAME.npy, NAME.json                 a video's picture rows, and which video it is
tags/FINGERPRINT.json               its container's tags
tracks/CHANNEL/FINGERPRINT.npy      its other tracks, each with a .json
"""

import hashlib
import io
import logging
import os
import shutil
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from timespot.core.errors import TimespotError
from timespot.core.files import read_json, read_versioned, write_bytes, write_json
from timespot.media.metadata.tags import Tags, are_tags
from timespot.models.encoder.registry import check_same_encoder, encoder_record
from timespot.store.tracks import Tracks

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
MANIFEST = "timespot-features.json"
_LARGEST_RECORD = 1 << 16  # bytes


def unique_name(video: Path) -> str:
    return f"{video.stem}~{hashlib.sha256(os.fsencode(video)).hexdigest()[:8]}"


def read_manifest(folder: Path) -> dict:
    """Empty if it is no such folder."""
    file = folder / MANIFEST
    return read_versioned(file, FORMAT_VERSION, "Extract the features again.") if file.is_file() else {}


@dataclass(frozen=True)
class Extracted:
    """One video in a folder that `extract` wrote: NAME.npy, and NAME.json, which is written last."""

    name: str
    path: str
    fingerprint: str
    duration: float


def start_folder(folder: Path, encoder: str, stride: float) -> None:
    record = encoder_record(encoder)
    if manifest := read_manifest(folder):
        check_same_encoder(manifest, record, folder, "Use another folder.")
    if not manifest and any(folder.glob("*.npy")):
        raise TimespotError(f"{folder} already holds features from elsewhere. Use another folder.")
    write_json(folder / MANIFEST, {"format_version": FORMAT_VERSION, **record, "stride": stride, "offset": 0})


def finished_videos(folder: Path) -> list[Extracted]:
    """The videos whose rows and record are both whole."""
    finished = []
    for rows in sorted(folder.glob("*.npy")):
        try:
            record = read_json(rows.with_suffix(".json"))
            np.load(rows, mmap_mode="r")
            finished.append(Extracted(rows.stem, record["path"], record["fingerprint"], record["duration"]))
        except (TimespotError, KeyError, ValueError, EOFError):
            log.warning("%s is unfinished or damaged.", rows)
    return finished


class Names:
    """Gives each video its stem for a name, unless another video, or a JSON file of the user's, has that."""

    def __init__(self, folder: Path, finished: Iterable[Extracted]) -> None:
        theirs = (Extracted(path.stem, "", "", 0) for path in folder.glob("*.json") if not _is_record(path))
        self._owners = {_folded(video.name): video for video in (*theirs, *finished)}

    def given(self, path: Path, content: str) -> str:
        video, unique = Extracted(path.stem, str(path), content, 0), unique_name(path)
        owner = self._owners.get(_folded(video.name), video)
        is_own = owner.path == video.path or (owner.fingerprint == content and not Path(owner.path).exists())
        name = owner.name if is_own and _folded(unique) not in self._owners else unique
        self._owners[_folded(name)] = replace(video, name=name)
        return name


def _folded(name: str) -> str:
    """The same for any two names that macOS or Windows takes for one file."""
    return unicodedata.normalize("NFC", name).casefold()


def _is_record(path: Path) -> bool:
    with suppress(TimespotError):
        return path.stat().st_size < _LARGEST_RECORD and "fingerprint" in read_json(path)
    return False


def set_aside(folder: Path, video: Extracted) -> Path:
    """Copy a video's files into a folder of features inside this one, which is returned."""
    aside = folder / "replaced"
    write_json(aside / MANIFEST, read_manifest(folder))
    for suffix in (".json", ".npy"):
        shutil.copyfile(folder / f"{video.name}{suffix}", aside / f"{video.name}~{video.fingerprint[:8]}{suffix}")
    return aside


def write_video(folder: Path, video: Extracted, rows: np.ndarray, origin: Mapping[str, object] | None = None) -> None:
    """`origin` says how the rows were made."""
    record = folder / f"{video.name}.json"
    record.unlink(missing_ok=True)
    content = io.BytesIO()
    np.save(content, rows)  # given a real file, NumPy can miss that the disk is full
    write_bytes(folder / f"{video.name}.npy", content.getvalue())
    write_json(record, dict(path=video.path, fingerprint=video.fingerprint, duration=video.duration, **(origin or {})))


def rows_of(folder: Path, video: Extracted) -> np.ndarray:
    rows = np.load(folder / f"{video.name}.npy", mmap_mode="r")
    if len(bad := np.flatnonzero(~np.isfinite(rows).all(axis=1))):
        raise TimespotError(f"The features of {video.name} hold NaN or infinity, first in row {bad[0]}.")
    return rows


def finished_tracks(folder: Path) -> Iterator[tuple[str, Extracted, np.ndarray]]:
    """Each of the other tracks, with its channel and video."""
    for file in sorted(folder.glob("tracks/*/[!.]*.npy")):
        channel, content, video = file.parent.name, file.stem, None
        with suppress(TimespotError, KeyError):
            record = read_json(file.with_suffix(".json"))
            video = Extracted(content, record["path"], content, record["duration"])
        if video and (rows := Tracks.of(folder, channel).mapped(content)) is not None:
            yield channel, video, rows
        else:
            log.warning("%s is damaged.", file)


def write_tags(folder: Path, content: str, tags: Tags) -> None:
    write_json(folder / "tags" / f"{content}.json", {"format_version": FORMAT_VERSION, "tags": tags})


def read_tags(folder: Path, contents: Iterable[str]) -> dict[str, Tags]:
    """Of those videos that have any."""
    found = {}
    for file in filter(Path.exists, (folder / "tags" / f"{content}.json" for content in contents)):
        try:
            if not are_tags(tags := read_versioned(file, FORMAT_VERSION, "").get("tags", "")):
                raise TimespotError(f"{file} is damaged: it should hold tags.")
            found[file.stem] = tags
        except TimespotError as error:
            log.warning("%s Its recording time is left out.", error)
    return found
