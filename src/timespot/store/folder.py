"""A library folder: where each part lies, and the manifest that binds it to its encoder."""

import hashlib
import logging
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import cache
from pathlib import Path

import platformdirs

from timespot.core.errors import TimespotError
from timespot.core.files import PathLike, as_path, make_private, read_versioned, write_json
from timespot.core.rows import kept_stride
from timespot.core.spans import PICTURE
from timespot.core.words import Utterance, utterances_in
from timespot.models.encoder.registry import check_same_encoder, encoder_record
from timespot.store import backup
from timespot.store.catalogue import Catalogue
from timespot.store.collections import Collections
from timespot.store.derived.cache import Cache
from timespot.store.derived.replies import Replies
from timespot.store.derived.vectors import KeysOf, VectorIndex
from timespot.store.identities import Identities, Identity
from timespot.store.migration import migrate
from timespot.store.notes import Notes
from timespot.store.pictures import Pictures
from timespot.store.recordings import Recordings
from timespot.store.settings import Settings
from timespot.store.step_lists import StepLists
from timespot.store.tracks import Tracks, is_writable, locked
from timespot.store.trash import Trash
from timespot.store.videos import Videos

log = logging.getLogger(__name__)

FORMAT_VERSION = 2
QUICK = "quick"
"""The track of a video's coarse picture rows, until it is ready."""
_MANIFEST = "library.json"
_RESTORING = "run timespot index, with the same --encoder and --stride as at first, if any. Nothing is encoded again."


class LibraryFolder:
    """Nothing is created until something is written."""

    def __init__(self, path: PathLike | None) -> None:
        chosen = path or os.environ.get("TIMESPOT_LIBRARY") or platformdirs.user_data_path("timespot") / "library"
        self.path = as_path(chosen).expanduser().absolute()
        if self.path.is_file():
            raise TimespotError(f"{self.path} is a file. A library is a folder.")
        self._manifest: dict = {}
        self._read_manifest()  # a newer or damaged one is refused before anything is changed
        self.models = self.path / "models"
        self.first_backup = self.path / "backups" / "before-format-2.zip"
        self.derived = self.path / "search"
        """What can be made again from the rest."""
        self.catalogue = Catalogue(self.path)
        self.identities = Identities(self.path)
        self.notes = Notes(self.path, self.catalogue, self.identities)
        self.collections = Collections(self.path)
        self.step_lists = StepLists(self.path)
        self.trash = Trash(self.path)
        self.recordings = Recordings(self.path, self.catalogue)
        self.pictures = Pictures(self.tracks(PICTURE), self.tracks(QUICK), self.derived / "rows", lambda: self.stride)
        self.replies = Replies(self.derived / "judged", self._has_any_track)
        self.videos = Videos(self)
        self._warn_once = cache(log.warning)
        migrate(self.path, lambda: backup.write(self.first_backup, backup.take(self)))

    def _read_manifest(self) -> dict:
        """It is written once, but for an encoder that has an identity and so may move."""
        if (not self._manifest or "identity" in self._manifest) and (file := self.path / _MANIFEST).exists():
            remedy = f"Delete it, and then {_RESTORING}"
            manifest = read_versioned(file, FORMAT_VERSION, remedy)
            if not isinstance(manifest.get("encoder"), str) or not isinstance(manifest.get("stride"), int | float):
                raise TimespotError(f"{file} is damaged.", remedy, kind="damaged-library", path=file)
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
            file, remedy = self.path / _MANIFEST, f"To write it again, {_RESTORING}"
            raise TimespotError(f"{file} is missing.", remedy, kind="damaged-library", path=file)
        return self._read_manifest().get("encoder")

    @property
    def stride(self) -> float:
        """Seconds per row of the picture track."""
        return (self._manifest or self._read_manifest()).get("stride", 1.0)  # it never changes

    def check_encoder(self, encoder: str | None) -> None:
        """It must be the library's own, with the same weights as then; or a copy of those."""
        if encoder and self.encoder:
            self._check(encoder_record(encoder) if "identity" in self._manifest else {"encoder": encoder})

    def _check(self, record: Mapping[str, str]) -> None:
        check_same_encoder(self._read_manifest(), record, f"The library {self.path}", "Use another --library.")

    def use_encoder(self, encoder: str) -> None:
        """From now on, if it is the library's own encoder in another place."""
        self.check_encoder(encoder)
        if self.encoder not in (None, encoder):
            with self.locked():
                write_json(self.path / _MANIFEST, self._read_manifest() | {"encoder": encoder})

    def start(self, encoder: str, stride: float, identity: str | None = None) -> None:
        """Bind a new library to its encoder and stride. Features from elsewhere bring their encoder's `identity`."""
        record = {"encoder": encoder, "identity": identity} if identity else encoder_record(encoder)
        if not self._read_manifest():
            with self.locked():
                if not self._read_manifest():
                    write_json(self.path / _MANIFEST, {"format_version": FORMAT_VERSION, **record, "stride": stride})
        self._check(record)
        kept_stride(self.stride, stride, f"The library {self.path}")

    def locked(self) -> AbstractContextManager[None]:
        """Held briefly, to create or change the files at the top of the folder."""
        make_private(self.path)
        return locked(self.path / ".lock")

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Held to store anything of a video's words or pictures, having seen that it is still wanted; and to forget."""
        if is_lockable := self.path.exists() and is_writable(self.path):
            make_private(self.path)
        with locked(self.path / "tracks" / ".lock") if is_lockable else nullcontext():
            yield

    @property
    def settings(self) -> Settings:
        return Settings.read(self.path / "settings.json")

    def change_settings(self, change: Callable[[Settings], Settings]) -> None:
        """Another process's change is not lost."""
        if change(settings := self.settings) != settings:
            with self.locked():
                change(self.settings).write(self.path / "settings.json")

    def known_videos(self) -> dict[str, Identity]:
        """By content, all that it has met. One that is in the catalogue has the path that it has there."""
        videos = self.identities.all()
        for entry in reversed(self.catalogue.every_place()):
            content = entry.fingerprint
            videos[content] = replace(videos.get(content) or Identity(content), path=entry.path)
        return videos

    def tracks(self, channel: str) -> Tracks:
        if channel == PICTURE:
            return Tracks(self.path / "features", self.path / "unfinished")
        return Tracks.of(self.path, channel)

    def channels(self) -> list[str]:
        """Those that may have tracks here."""
        return [PICTURE, *(folder.name for folder in self.path.glob("tracks/*/"))]

    def every_tracks(self) -> list[Tracks]:
        return list(map(self.tracks, self.channels()))

    def contents(self) -> set[str]:
        """The fingerprints of the videos that have any finished track."""
        return {content for tracks in self.every_tracks() for content in tracks.stamps()}

    def utterances(self, channel: str, content: str, *, every_version: bool = False) -> list[Utterance]:
        """Of a track of words; none if it is missing or damaged."""
        if (rows := self.tracks(channel).mapped(content)) is None and content in self.tracks(channel).stamps():
            for place in self.catalogue.places_of(content)[:1]:
                self._warn_once("The %s track of %s is damaged, and is left out. Index it again.", channel, place.path)
        return [] if rows is None else utterances_in(rows, every_version=every_version)

    def word_index_file(self, channel: str) -> Path:
        return self.derived / f"{channel}-words.npy"

    def vector_index(self, identity: str, keys_of: KeysOf) -> VectorIndex:
        """That of the model with this identity."""
        folder = self.derived / hashlib.sha256(identity.encode()).hexdigest()[:16]
        return VectorIndex(folder, keys_of, self._has_any_track)

    def _has_any_track(self, content: str) -> bool:
        return any(tracks.has(content) for tracks in self.every_tracks())

    def vector_index_folders(self) -> list[Path]:
        return list(self.derived.glob("[0-9a-f]" * 16))

    def prune_derived(self) -> None:
        """Delete the keys, added rows and judges' replies of the tracks that are gone."""
        self.replies.keep_only(self.contents())
        self.pictures.drop_spent()
        for index in self.vector_index_folders():
            Cache(index).keep_only(self.contents())
