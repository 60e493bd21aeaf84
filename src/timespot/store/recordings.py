"""When each video was recorded. What is stored is its tags, by content; they are interpreted at each reading."""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from timespot.core.clock import Recorded
from timespot.core.errors import TimespotError
from timespot.media.decode.probe import tagged_file
from timespot.media.metadata.recording_time import recording_time
from timespot.media.metadata.tags import TaggedFile, Tags, are_tags
from timespot.store.catalogue import Catalogue, Entry
from timespot.store.database import Database

log = logging.getLogger(__name__)

_SCHEMA = "CREATE TABLE tags (fingerprint TEXT PRIMARY KEY, tags TEXT NOT NULL) WITHOUT ROWID"
_AMONG = "fingerprint IN (SELECT value FROM json_each(?))"


class Recordings:
    """Tags that are not stored are read from the files that are there. A fault of the database is only reported."""

    def __init__(self, folder: Path, catalogue: Catalogue) -> None:
        remedy = "Delete it; recording times are then read from the videos again."
        self._database, self._catalogue = Database(folder / "recordings.sqlite", _SCHEMA, remedy), catalogue
        self._warn_once = cache(log.warning)

    def times(self, entries: Sequence[Entry]) -> dict[str, Recorded]:
        """By path, for those that have one."""
        files = self._tagged(entries)

        @cache
        def find(path: Path) -> TaggedFile | None:
            if str(path) not in files and (entry := self._catalogue.by_path(str(path))):
                return self._tagged([entry])[entry.path]
            return files.get(str(path)) or tagged_file(path)

        return {path: recorded for path, file in files.items() if (recorded := recording_time(file, find))}

    def timecodes(self, entries: Sequence[Entry]) -> dict[str, str]:
        """The timecode of the first frame, by path, for those that have one."""
        tags = self._tags(entries)
        return {entry.path: code for entry in entries if (code := tags.get(entry.fingerprint, {}).get("timecode"))}

    def save(self, tags: Mapping[str, Tags]) -> None:
        """By content."""
        stored = self._stored(list(tags))
        if rows := [(content, json.dumps(each)) for content, each in tags.items() if stored.get(content) != each]:
            with self._reported(), self._database.transaction() as connection:
                connection.executemany("INSERT OR REPLACE INTO tags VALUES (?, ?)", rows)

    def fill_in(self) -> None:
        """Store the tags that are missing."""
        self.save(self._tags(self._catalogue.entries()))

    def remove(self, contents: Sequence[str]) -> None:
        if self._database.path.exists():
            with self._reported(), self._database.transaction() as connection:
                connection.execute(f"DELETE FROM tags WHERE {_AMONG}", [json.dumps(contents)])

    def _tagged(self, entries: Sequence[Entry]) -> dict[str, TaggedFile]:
        tags = self._tags(entries)
        return {e.path: TaggedFile(Path(e.path), e.duration, tags.get(e.fingerprint, {})) for e in entries}

    def _tags(self, entries: Sequence[Entry]) -> dict[str, Tags]:
        known = self._stored([entry.fingerprint for entry in entries])
        for entry in entries:
            if entry.fingerprint not in known and (file := tagged_file(Path(entry.path))) and entry.is_there():
                known[entry.fingerprint] = file.tags
        return known

    def _stored(self, contents: Sequence[str]) -> dict[str, Tags]:
        """A damaged row is left out, and so is read from its file again."""
        stored = {}
        with self._reported():
            for content, text in self._database.read(f"SELECT * FROM tags WHERE {_AMONG}", json.dumps(contents)):
                with suppress(ValueError):
                    if are_tags(tags := json.loads(text)):
                        stored[content] = tags
        return stored

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except TimespotError as error:
            self._warn_once("%s", str(error))
