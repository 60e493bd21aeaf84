"""The parts of a library folder, for the code that works on them."""

import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import platformdirs
from filelock import FileLock

from timespot.common.errors import TimespotError, check_version
from timespot.common.files import PathLike, read_json, write_json
from timespot.library.catalogue import Catalogue, Entry
from timespot.library.database import FORMAT_VERSION
from timespot.library.notes import Notes
from timespot.library.storage import Storage
from timespot.timeline.rows import Features


class Damaged(TimespotError):
    """One video's features are unusable."""


class Folder:
    """Nothing is created until something is written."""

    def __init__(self, path: PathLike | None) -> None:
        chosen = path or os.environ.get("TIMESPOT_LIBRARY") or platformdirs.user_data_path("timespot") / "library"
        self.path = Path(chosen).expanduser().absolute()
        if self.path.is_file():
            raise TimespotError(f"{self.path} is a file. A library is a folder.")
        self.catalogue, self.storage, self.notes = Catalogue(self.path), Storage(self.path), Notes(self.path)
        self._manifest: tuple[str, float] | None = None
        self._read_manifest()

    def _read_manifest(self) -> tuple[str, float] | None:
        file = self.path / "library.json"
        if self._manifest is None and (file.exists() or (self.path / "catalogue.sqlite").exists()):
            manifest = read_json(file)
            check_version(manifest.get("format_version"), FORMAT_VERSION, file)
            if not isinstance(manifest.get("encoder"), str) or not isinstance(manifest.get("stride"), int | float):
                raise TimespotError(f"{file} is damaged: it should name an encoder and a stride.")
            self._manifest = manifest["encoder"], manifest["stride"]
        return self._manifest

    @property
    def encoder(self) -> str | None:
        """None until the first video is indexed."""
        manifest = self._read_manifest()
        return manifest[0] if manifest else None

    @property
    def stride(self) -> float:
        manifest = self._read_manifest()
        return manifest[1] if manifest else 1.0

    def check_encoder(self, encoder: str) -> None:
        if self.encoder not in (None, encoder):
            raise TimespotError(
                f"The library {self.path} holds features of {self.encoder}, not {encoder}. Use another --library."
            )

    def start(self, encoder: str, stride: float) -> None:
        """Bind a new library to its encoder."""
        if self.encoder is None:
            try:
                self.path.mkdir(parents=True, exist_ok=True)
                with FileLock(self.path / ".lock"):
                    if self.encoder is None:
                        manifest = {"format_version": FORMAT_VERSION, "encoder": encoder, "stride": stride}
                        write_json(self.path / "library.json", manifest)
            except OSError as error:
                raise TimespotError(f"Cannot create the library {self.path}: {error.strerror}.") from error
        self.check_encoder(encoder)

    def ready(self) -> list[Entry]:
        return [entry for entry in self.catalogue.entries() if entry.ready]

    def features(self, entry: Entry) -> Features:
        rows = self.storage.rows(entry.fingerprint)
        if rows is None:
            raise Damaged(f"The stored features of {entry.path} are damaged or missing. Index it again.")
        return Features(rows, self.stride, entry.duration)


def named(entries: Sequence[Entry], name: PathLike) -> list[Entry]:
    """The entries at a path or under it; failing that, those whose path ends so, with or without its suffix."""
    path = Path(os.path.realpath(name))
    if found := [entry for entry in entries if Path(entry.path).is_relative_to(path)]:
        return found
    return by_ending(entries, str(name)) if not Path(name).is_absolute() else []


def by_ending(entries: Sequence[Entry], name: str) -> list[Entry]:
    """Those whose path ends in `name`, with or without its suffix. Case counts only where it tells them apart."""
    for fold in (str, str.casefold):
        ending = "/" + fold(_portable(name)).removeprefix("./").lstrip("/")
        paths = ((entry, fold("/" + _portable(entry.path))) for entry in entries)
        if found := [
            entry for entry, path in paths if path.endswith(ending) or path.rpartition(".")[0].endswith(ending)
        ]:
            return found
    return []


def _portable(path: str) -> str:
    return unicodedata.normalize("NFC", path.replace("\\", "/"))
