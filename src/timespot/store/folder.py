"""The parts of a library folder, and where each lies."""

import hashlib
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import lru_cache
from itertools import product
from pathlib import Path

import numpy as np
import platformdirs
from filelock import FileLock

from timespot.core.channels import PICTURE, SCREEN, SPEECH
from timespot.core.errors import TimespotError
from timespot.core.files import PathLike, as_path, read_versioned, write_json
from timespot.core.rows import Features, row_count, unit
from timespot.core.spans import Span
from timespot.core.terms import TERMS_VERSION
from timespot.core.words import Utterance, utterances_in
from timespot.media.discovery.names import UnclearName, VideoNames
from timespot.store.catalogue import Catalogue, Entry, at_hand, by_content
from timespot.store.collections import Collections
from timespot.store.database import FORMAT_VERSION
from timespot.store.notes import Notes
from timespot.store.quick_rows import CoarseRows
from timespot.store.recordings import Recordings
from timespot.store.settings import Settings, is_under
from timespot.store.sparse_rows import filled
from timespot.store.tracks import DamagedTrack, Tracks
from timespot.store.vectors import remove_videos
from timespot.store.words import WordIndex

QUICK = "quick"
"""The track of a video's coarse picture rows, until it is ready."""
_SAMPLED_VIDEOS, _SAMPLED_ROWS = 16, 64
_MANIFEST = "library.json"
_RESTORING = "run timespot index, with the same --encoder as at first, if any. Nothing is encoded again."


class LibraryFolder:
    """Nothing is created until something is written."""

    def __init__(self, path: PathLike | None) -> None:
        chosen = path or os.environ.get("TIMESPOT_LIBRARY") or platformdirs.user_data_path("timespot") / "library"
        self.path = as_path(chosen).expanduser().absolute()
        if self.path.is_file():
            raise TimespotError(f"{self.path} is a file. A library is a folder.")
        self.catalogue, self.models = Catalogue(self.path), self.path / "models"
        self.derived = self.path / "search"
        """What can be made again from the rest."""
        self._usual_row = lru_cache(1)(self._mean_row)
        self.notes = Notes(self.path, self.catalogue)
        self.collections = Collections(self.path)
        self.recordings = Recordings(self.path, self.catalogue)
        self.coarse = CoarseRows(self.tracks(QUICK))
        self._manifest: dict = {}
        self._read_manifest()

    def _read_manifest(self) -> dict:
        if not self._manifest and (file := self.path / _MANIFEST).exists():
            manifest = read_versioned(file, FORMAT_VERSION, f"Delete it, and then {_RESTORING}")
            if not isinstance(manifest.get("encoder"), str) or not isinstance(manifest.get("stride"), int | float):
                raise TimespotError(f"{file} is damaged. Delete it, and then {_RESTORING}")
            self._manifest = manifest
        return self._manifest

    @property
    def has_lost_manifest(self) -> bool:
        """Whether it has been filled, but no longer says by which encoder."""
        is_filled = any((self.path / part).exists() for part in ("catalogue.sqlite", "unfinished"))
        return is_filled and not self._read_manifest()  # read last: another process may be starting the library

    @property
    def encoder(self) -> str | None:
        """None until the first video is indexed."""
        if not self._manifest and self.has_lost_manifest:
            raise TimespotError(f"{self.path / _MANIFEST} is missing. To write it again, {_RESTORING}")
        return self._read_manifest().get("encoder")

    @property
    def stride(self) -> float:
        """Seconds per row of the picture track."""
        return self._read_manifest().get("stride", 1.0)

    def check_encoder(self, encoder: str) -> None:
        if self.encoder not in (None, encoder):
            raise TimespotError(
                f"The library {self.path} holds features of {self.encoder}, not {encoder}. Use another --library."
            )

    def start(self, encoder: str, stride: float) -> None:
        """Bind a new library to its encoder."""
        if not self._read_manifest():
            with self.locked():
                if not self._read_manifest():
                    manifest = {"format_version": FORMAT_VERSION, "encoder": encoder, "stride": stride}
                    write_json(self.path / _MANIFEST, manifest)
        self.check_encoder(encoder)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Held briefly, to create or change the files at the top of the folder."""
        with ExitStack() as held:
            try:
                self.path.mkdir(parents=True, exist_ok=True)
                held.enter_context(FileLock(self.path / ".lock"))
            except OSError as error:
                raise TimespotError(f"Cannot write to the library {self.path}: {error.strerror}.") from error
            yield

    @property
    def settings(self) -> Settings:
        return Settings.read(self.path / "settings.json")

    def change_settings(self, change: Callable[[Settings], Settings]) -> None:
        """Another process's change is not lost."""
        if change(settings := self.settings) != settings:
            with self.locked():
                change(self.settings).write(self.path / "settings.json")

    def entries(self) -> list[Entry]:
        """The catalogue's, with the coarse ones marked."""
        coarse = self.coarse.contents()
        return [
            replace(e, coarse=True) if e.fingerprint in coarse and not e.ready else e for e in self.catalogue.entries()
        ]

    def pictured(self) -> list[Entry]:
        """The places of the videos whose picture can be searched."""
        return [entry for entry in self.entries() if entry.has_picture]

    def searchable(self) -> list[Entry]:
        """Those, and the files that have only words, such as recordings of sound."""
        worded = self.tracks(SPEECH), self.tracks(SCREEN)
        return [e for e in self.entries() if e.has_picture or any(each.has(e.fingerprint) for each in worded)]

    def check_takes_notes(self, video: Entry) -> None:
        if not video.ready and video in self.searchable() and video not in self.pictured():
            raise TimespotError(f"A note is about the picture, and only the words of {video.path} are indexed.")

    def picture_stamps(self) -> Mapping[str, str]:
        """By content. A coarse video has none, so the rows that searches add to it do not renew its keys."""
        return self.tracks(PICTURE).stamps()

    def scope(self, name: PathLike, entries: Sequence[Entry]) -> list[Entry]:
        """Those of `entries` that a typed name means: all under a folder and its links, or else places of one video."""
        if (path := os.path.realpath(as_path(name))) in {entry.path for entry in entries}:
            return [entry for entry in entries if entry.path == path]
        reached = self.settings.reach([path])
        return [entry for entry in entries if is_under(entry.path, reached)] or self._named(name, entries)

    def video(self, name: PathLike) -> Entry:
        """The one video that a typed name means. If the file is missing there, a copy stands in."""
        entries = self.entries()
        return at_hand(self._named(as_path(name), entries), entries)[0]

    def _named(self, name: PathLike, entries: Sequence[Entry]) -> list[Entry]:
        names = self._names(entries)
        paths = set(names.matches(name))
        if len(by_content(named := [entry for entry in entries if entry.path in paths])) > 1:
            names.one(name)  # refuses a name that fits several paths
        is_elsewhere = os.path.isfile(name) and (typed := os.path.realpath(name)) not in paths
        if is_elsewhere and not replace(named[0], path=typed, modified=0).is_there():
            raise UnclearName(f"{typed} is not in the library. Index it; or write {named[0].path}, if that is meant.")
        return named

    def _names(self, entries: Sequence[Entry]) -> VideoNames:
        where = f"the library {self.path}. See what is with: timespot list"
        return VideoNames((entry.path for entry in entries), where)

    def tracks(self, channel: str) -> Tracks:
        """Format 1 takes everything in `features` for picture rows, so other channels go elsewhere."""
        if channel == PICTURE:
            return Tracks(self.path / "features", self.path / "unfinished")
        return Tracks(self.path / "tracks" / channel, self.path / "tracks" / channel / "unfinished")

    def features(self, entry: Entry, stretch: Span | None = None) -> Features:
        """A video's picture rows, or only those of a stretch of it."""
        part = stretch if stretch and (stretch.start > 0 or stretch.end < entry.duration) else None
        if entry.coarse and (coarse := self.coarse.of(entry.fingerprint)) is not None:
            numbers = np.arange(row_count(entry.duration, self.stride))
            grid = Features(numbers, self.stride, entry.duration, content=entry.fingerprint)
            grid = grid.excerpt(part) if part else grid
            return replace(grid, rows=np.array(filled(coarse, grid.rows)))
        rows = self.tracks(PICTURE).mapped(entry.fingerprint, verified=not part)  # a checksum reads the whole file
        if rows is not None and rows.dtype == np.float16 and rows.ndim == 2:
            features = Features(rows, self.stride, entry.duration, content=entry.fingerprint)
            features = features.excerpt(part) if part else features
            if not part or np.isfinite(features.rows).all():
                return replace(features, rows=np.array(features.rows))  # a copy, so that the file is closed
        raise DamagedTrack(f"The stored features of {entry.path} are damaged or missing. Index it again.")

    def utterances(self, channel: str, content: str) -> list[Utterance]:
        """Of a track of words; none if it is missing or damaged."""
        rows = self.tracks(channel).mapped(content)
        return [] if rows is None else utterances_in(rows)

    def word_index_file(self, channel: str) -> Path:
        return self.derived / f"{channel}-words-{TERMS_VERSION}.sqlite"

    def usual_row(self, entries: Sequence[Entry]) -> np.ndarray:
        """The mean of a sample of the videos' unit rows."""
        return self._usual_row(tuple(entry.fingerprint for entry in entries[:: -(-len(entries) // _SAMPLED_VIDEOS)]))

    def _mean_row(self, contents: tuple[str, ...]) -> np.ndarray:
        tracks = (rows for rows in map(self._any_rows, contents) if rows is not None)
        means = [unit(rows[:: -(-len(rows) // _SAMPLED_ROWS)]).mean(0) for rows in tracks]
        if not means:
            raise DamagedTrack("The stored features are damaged or missing. Index the videos again.")
        return np.mean(means, axis=0)

    def _any_rows(self, content: str) -> np.ndarray | None:
        coarse = self.coarse.of(content)
        return self.tracks(PICTURE).mapped(content) if coarse is None else coarse["vector"]

    def vector_index_folder(self, identity: str) -> Path:
        return self.derived / hashlib.sha256(identity.encode()).hexdigest()[:16]

    def every_tracks(self) -> list[Tracks]:
        others = (folder.name for folder in self.path.glob("tracks/*/"))
        return [self.tracks(channel) for channel in (PICTURE, *others)]

    def unlisted(self) -> list[str]:
        """The contents that have tracks but no place, as after the catalogue was deleted and only partly made again."""
        listed = {entry.fingerprint for entry in self.catalogue.every_place()}
        stored = {content for tracks in self.every_tracks() for content in tracks.stamps()} if listed else set()
        return sorted(stored - listed)

    def forget(self, places: Collection[Entry]) -> list[Entry]:
        """Drop places and, of the videos that have no other, every track, index and tag. Returns one place of each."""
        going = {(place.path, place.fingerprint) for place in places}
        staying = {e.fingerprint for e in self.catalogue.every_place() if (e.path, e.fingerprint) not in going}
        unused = {place.fingerprint: place for place in places if place.fingerprint not in staying}
        if unused:  # first, so that a kill leaves no transcript that the catalogue does not know of
            self.drop_tracks(list(unused))
        if going:
            self.catalogue.remove(going)
        return list(unused.values())

    def drop_tracks(self, contents: Sequence[str]) -> None:
        """And all that was derived from them."""
        remove_videos(self.derived, contents)
        for tracks, content in product(self.every_tracks(), contents):
            tracks.remove(content)
        for content in contents:
            for index in self.derived.glob(f"*/{content}.npz"):  # the first release kept one for each video
                index.unlink(missing_ok=True)
        for channel in (SPEECH, SCREEN):
            WordIndex(self.word_index_file(channel)).prune(self.tracks(channel).stamps())
        self.recordings.remove(contents)
