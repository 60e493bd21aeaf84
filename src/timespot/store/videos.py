"""Which of a library's videos can be searched, and which of them a typed name means."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from timespot.core.errors import TimespotError
from timespot.core.files import PathLike, as_path
from timespot.core.spans import SCREEN, SPEECH
from timespot.media.discovery.names import UnclearName, VideoNames
from timespot.store.catalogue import Entry, at_hand, by_content
from timespot.store.settings import is_under

if TYPE_CHECKING:
    from timespot.store.folder import LibraryFolder


class Videos:
    def __init__(self, folder: "LibraryFolder") -> None:
        self._folder = folder

    def entries(self) -> list[Entry]:
        """The catalogue's, with the coarse ones marked."""
        coarse, entries = self._folder.pictures.coarse_contents(), self._folder.catalogue.entries()
        return [replace(e, coarse=True) if e.fingerprint in coarse and not e.ready else e for e in entries]

    def pictured(self) -> list[Entry]:
        """The places of the videos whose picture can be searched."""
        return [entry for entry in self.entries() if entry.has_picture]

    def searchable(self) -> list[Entry]:
        """Those, and the files that have only words, such as recordings of sound."""
        worded = self._worded()
        return [entry for entry in self.entries() if entry.has_picture or entry.fingerprint in worded]

    def check_takes_notes(self, video: Entry) -> None:
        is_pictured = video.ready or video.fingerprint in self._folder.pictures.coarse_contents()
        if not is_pictured and video.fingerprint in self._worded():
            raise TimespotError(f"A note is about the picture, and only the words of {video.path} are indexed.")

    def _worded(self) -> set[str]:
        """A damaged track counts, so that a search names it."""
        return {content for channel in (SPEECH, SCREEN) for content in self._folder.tracks(channel).stamps()}

    def named(self, name: PathLike) -> Entry:
        """The one video that a typed name means. If the file is missing there, a copy stands in."""
        entries = self.entries()
        return at_hand(self._places(as_path(name), entries), entries)[0]

    def scope(self, name: PathLike, entries: Sequence[Entry]) -> list[Entry]:
        """Those of `entries` that a typed name means: all under a folder and its links, or else places of one video."""
        path = os.path.realpath(as_path(name))
        if own := [entry for entry in entries if entry.path == path]:
            return own
        reached = self._folder.settings.reach([path])
        return [entry for entry in entries if is_under(entry.path, reached)] or self._places(name, entries)

    def _places(self, name: PathLike, entries: Sequence[Entry]) -> list[Entry]:
        names = VideoNames((entry.path for entry in entries), f"the library {self._folder.path}")
        paths = set(names.matches(name))
        if len(by_content(named := [entry for entry in entries if entry.path in paths])) > 1:
            names.one(name)  # refuses a name that fits several paths
        is_elsewhere = os.path.isfile(name) and (typed := os.path.realpath(name)) not in paths
        if is_elsewhere and not replace(named[0], path=typed, modified=0).is_there():
            raise UnclearName(f"{typed} is not in the library. Index it; or write {named[0].path}, if that is meant.")
        return named
