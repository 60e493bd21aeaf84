"""Bringing a library of format 1, from timespot 0.1.0 or 0.2.0, to format 2. No other module knows of format 1.

In format 2 the catalogue always has its table `former`, and the vector indexes are files of another kind. Those
releases refuse it, as they must: their `forget` would leave a video's keys in the new indexes.

Each step is whole or not done, and may be done again, so a killed migration is finished by the next opening.
"""

import logging
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock

from timespot.core.errors import TimespotError
from timespot.core.files import read_json, replacing, write_bytes, write_json
from timespot.store.database import connect
from timespot.store.tracks import is_writable

log = logging.getLogger(__name__)

_BACKUP = "before-upgrade"
_MANIFEST, _CATALOGUE = "library.json", "catalogue.sqlite"
_COPIED = _MANIFEST, _CATALOGUE, "notes.sqlite", "collections.sqlite", "settings.json"
_OLD_INDEXES = "[0-9a-f]" * 16, "*-words-*.sqlite*"
_PATIENCE = 5.0  # seconds that another process may hold the lock, after which the library is read as it is
_FORMER = """TABLE IF NOT EXISTS former (
    id INTEGER NOT NULL, path TEXT NOT NULL, fingerprint TEXT NOT NULL,
    duration REAL NOT NULL, size INTEGER NOT NULL, modified INTEGER NOT NULL, ready INTEGER NOT NULL,
    PRIMARY KEY (fingerprint, path)
)"""


def migrate(library: Path) -> None:
    """Does nothing to a library that is new or read-only."""
    manifest, catalogue = library / _MANIFEST, library / _CATALOGUE
    is_old = 1 in (_version(manifest), _version(catalogue))
    if not is_old or not all(is_writable(path) for path in (library, manifest, catalogue) if path.exists()):
        return
    try:
        with FileLock(library / ".lock", timeout=_PATIENCE):
            if _version(manifest) == 1 or (not manifest.exists() and _version(catalogue) == 1):
                _back_up(library)
                _delete_indexes(library / "search")
            if _version(manifest) == 1:
                write_json(manifest, read_json(manifest) | {"format_version": 2})
            if _version(catalogue) == 1:
                with closing(connect(catalogue)) as connection:
                    connection.executescript(f"BEGIN IMMEDIATE; CREATE {_FORMER}; PRAGMA user_version = 2; COMMIT")
                log.info("Upgraded %s. It is searched more slowly until it is next indexed.", library)
    except (TimespotError, OSError, sqlite3.Error) as error:
        log.warning("The library %s cannot be upgraded now, so it can only be searched: %s", library, error)


def adapt_catalogue(connection: sqlite3.Connection) -> None:
    """For a library that could not be migrated. A temporary table is no part of the file."""
    if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'former'").fetchone():
        connection.executescript(f"PRAGMA temp_store = MEMORY; CREATE TEMP {_FORMER}")


def drop_old_catalogue(library: Path) -> None:
    """When a video is forgotten, since the copy has its path."""
    (library / _BACKUP / _CATALOGUE).unlink(missing_ok=True)


def _version(file: Path) -> object:
    """None if it is missing or damaged, which is for its reader to tell."""
    with suppress(TimespotError, sqlite3.Error):
        if file.suffix == ".json":
            return read_json(file).get("format_version")
        with closing(connect(file)) as connection:
            return connection.execute("PRAGMA user_version").fetchone()[0]
    return None


def _back_up(library: Path) -> None:
    """A database is copied by SQLite, since another process may be writing to it."""
    for file in (library / name for name in _COPIED if _version(library / name)):
        copy = library / _BACKUP / file.name
        if file.suffix == ".json":
            write_bytes(copy, file.read_bytes())
        else:
            with replacing(copy) as draft, closing(connect(file)) as source, closing(sqlite3.connect(draft)) as target:
                source.backup(target)


def _delete_indexes(derived: Path) -> None:
    for index in [path for pattern in _OLD_INDEXES for path in derived.glob(pattern)]:
        if index.is_dir():
            shutil.rmtree(index)
        else:
            index.unlink()
